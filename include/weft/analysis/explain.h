/* Explains why measurements of one program disagree.
 *
 * The measurements of all files are *inputs*. A *discrepancy* is a disagreement between inputs, or
 * something that an input lacks. Each known cause has a rule, which gives a conclusion. */
#pragma once

#include "weft/model/report.h"
#include "weft/model/snapshot.h"

struct explain_input {
    struct str512 name; /* the file's name, with a line number if it has several inputs */
    const char *path;
    const struct measurement *measurement;
};

enum rule_verdict {
    VERDICT_CONFIRMED,
    VERDICT_CANNOT_TELL,
    VERDICT_EXCLUDED,
    VERDICT_COUNT,
};

struct conclusion {
    const char *cause;
    enum rule_verdict verdict;
    struct str512 evidence;
    char *next_step; /* a command that would settle the question */
};

struct discrepancy {
    const char *topic;
    struct str512 text;
    int64_t tid;
    VECTOR(struct conclusion) conclusions;
};

/* The result of `weft explain`. Zeroed, it is empty. */
struct explanation {
    VECTOR(struct explain_input) inputs;
    VECTOR(struct discrepancy) discrepancies;
    VECTOR(struct str512) caveats;
    uint64_t omitted;           /* discrepancies that were left out, past the limit */
    struct report traces;       /* the measurements made from snapshots */
    VECTOR(char *) name_blocks; /* thread names, in one block for each snapshot */
    struct pager *pager;        /* the snapshots' pager, whose budget covers the threads */
    uint64_t reserved_bytes;
};

/* These add an input. The report, the path and a snapshot's pager must outlive the explanation. The
 * snapshot itself need not. */
void explanation_add_report(struct explanation *explanation, const char *path,
                            const struct report *report);
void explanation_add_snapshot(struct explanation *explanation, const char *path,
                              const struct snapshot *snapshot);

/* Finds the discrepancies and applies the rules, once all inputs are added. */
void explanation_conclude(struct explanation *explanation);
void explanation_clear(struct explanation *explanation);

/* Prints the instructions, the threads and the counter groups of all inputs, side by side. */
void explanation_print_inputs(const struct explanation *explanation, struct text_block *block);

const char *verdict_name(enum rule_verdict verdict);

struct missing_threads {
    const struct measured_thread **items; /* by tid */
    size_t count, capacity;
};

/* Returns the threads of the same program and run that a thread list has and a report lacks. The
 * caller frees `items`. */
struct missing_threads missing_threads_of(const struct measurement *measurement,
                                          const struct measurement *thread_list);
