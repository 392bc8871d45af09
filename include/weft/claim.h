/* A schedule file: a list of claims that a thread came onto a cpu, to be checked against a trace.
 */
#ifndef WEFT_CLAIM_H
#define WEFT_CLAIM_H

#include <stdbool.h>
#include <stdint.h>

#include "weft/finding.h"
#include "weft/table.h"

enum claim_kind {
    CLAIM_BY_CPU, /* a list for each cpu */
    CLAIM_SERIAL, /* one list */
    CLAIM_KINDS,
};

struct entry {
    int64_t tid;
    int64_t cpu;
    uint64_t timestamp;
    uint64_t start;  /* the thread's instructions before it */
    int64_t list;    /* the cpu whose list it is in; NO_ID in a serial file */
    uint64_t number; /* within its list, from 1 */
};

TABLE_OF(entry)

struct claim {
    enum claim_kind kind;
    const char *name;       /* "cpu_schedule" */
    struct table *entries;  /* in the file's order */
    struct findings damage; /* why the entries may be incomplete */
};

struct trace;

/* NULL if the trace has no such file. */
struct claim *claim_load(const struct trace *trace, enum claim_kind kind, struct pager *pager);

/* The same for a file that is not among the trace's `claim_paths`. */
struct claim *claim_read(const struct trace *trace, enum claim_kind kind, const char *path,
                         struct pager *pager);

void claim_free(struct claim *claim);

const char *claim_name(enum claim_kind kind);

#endif
