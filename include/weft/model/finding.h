/* The table of checks, and what they find. */
#ifndef WEFT_MODEL_FINDING_H
#define WEFT_MODEL_FINDING_H

#include <stdbool.h>
#include <stdint.h>

#include "weft/base/memory.h"
#include "weft/base/text.h"
#include "weft/model/location.h"

/* In the order in which findings are listed. */
enum severity {
    SEVERITY_ERROR,   /* the data breaks a rule of its format, or contradicts itself */
    SEVERITY_WARNING, /* the data is legal but will mislead */
    SEVERITY_NOTE,    /* looks odd and is normal */
    SEVERITY_COUNT,
};

enum check {
#define CHECK(name, ...) CHECK_##name,
#include "weft/model/checks.def"
#undef CHECK
    CHECK_COUNT,
};

/* What a check looks at. */
enum check_input {
    FOR_RECORDS = 1 << 0,        /* of a drmemtrace */
    FOR_SCHEDULE_FILES = 1 << 1, /* against their trace */
    FOR_RECORD_FILES = 1 << 2,   /* a -record_file, likewise */
    FOR_CAPTURES = 1 << 3,
    FOR_PIN_TRACES = 1 << 4,
    FOR_REPORTS = 1 << 5,
    FOR_ANY = (1 << 6) - 1,

    /* DynamoRIO's checker leaves it out on Windows. No bit of a trace names its system. */
    ONLY_ON_UNIX = 1 << 6,
};

#define UPSTREAM_CHECKER "DynamoRIO"

struct check_entry {
    const char *id;
    enum severity severity; /* its worst */
    unsigned inputs;        /* of enum check_input */
    const char *meaning;
    const char *causes;
    const char *upstream; /* part of UPSTREAM_CHECKER's message for the same fault, or NULL */
};

const struct check_entry *check_entry(enum check check);

/* CHECK_COUNT if there is none with this id. */
enum check check_with_id(const char *id);

/* True for the checks that say that data is lost, left out, suspect or there twice. */
bool check_is_damage(enum check check);

/* True for those of them that say only that a run has windows which were not opened. */
bool check_tells_of_other_windows(enum check check);

/* True for the checks that fail where a stretch of a thread's records is gone. */
bool check_shows_loss(enum check check);

const char *severity_name(enum severity severity);

struct finding {
    enum check check;
    enum severity severity;
    struct location location;
    struct location other; /* what it contradicts, or nowhere */
    uint64_t count;        /* itself and its repeats */
    uint64_t consequences; /* other findings that only follow from it */
    uint64_t not_before;   /* the time of its thread's earlier findings, which a setback hides */
    char *message;
    char contradicts[128]; /* the other record or schedule entry, in words; or empty */
};

/* Zeroed, it is empty. It owns the messages. */
struct findings {
    struct finding *items;
    size_t count;
    size_t capacity;
};

/* A finding of the check's own severity, with no message yet. */
struct finding finding_at(enum check check, struct location location);

void finding_contradicts(struct finding *finding, struct location other, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* "(the first of 3) (with 2 consequences)", each part after `gap`; empty if it stands alone. */
struct str512 finding_folded_text(const struct finding *finding, const char *gap);

void findings_add(struct findings *findings, struct finding finding, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Counts a finding under the first of its check and severity from index `from` on, if there is one.
 * Else it adds it. This is what keeps a million faults from filling memory. */
void findings_fold(struct findings *findings, size_t from, struct finding finding,
                   const char *format, ...) PRINTF_LIKE(4, 5);

void findings_copy(struct findings *to, const struct findings *from);
void findings_truncate(struct findings *findings, size_t count);
void findings_clear(struct findings *findings);

/* By severity, time, tid and record. The first violation is then the first item. */
void findings_sort(struct findings *findings);

size_t findings_with_severity(const struct findings *findings, enum severity severity);

/* What all checks have found in one trace. */
struct check_results {
    struct findings findings;         /* sorted: the first violation is first */
    const char *skipped[CHECK_COUNT]; /* why a check does not apply, or NULL */
};

static inline void check_results_clear(struct check_results *results)
{
    findings_clear(&results->findings);
}

#endif
