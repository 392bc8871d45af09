/* Two different runs share no ordinals, so their threads are paired in the order of their creation,
 * and compared by their totals. Kernel captures have names to go by. */
#ifndef WEFT_ANALYSIS_THREAD_DIFF_H
#define WEFT_ANALYSIS_THREAD_DIFF_H

#include "weft/analysis/equality.h"
#include "weft/replay/diff.h"

enum measure {
    MEASURE_INSTRUCTIONS,
    MEASURE_RUNNING_NS, /* between timestamps that have instructions between them */
    MEASURE_WAITING_NS, /* between those that have none; in a capture, runnable */
    MEASURE_WORST_DELAY_NS,
    MEASURE_SWITCHES, /* onto a cpu */
    MEASURE_MIGRATIONS,
    MEASURE_CPUS,
    MEASURE_COUNT,
};

struct thread_totals {
    int64_t tid; /* NO_ID where a run has fewer threads */
    char name[TASK_NAME_BYTES];
    uint64_t start_time;
    uint64_t measures[MEASURE_COUNT];
};

struct thread_pair {
    struct thread_totals sides[SIDE_COUNT];
};

TABLE_OF(thread_totals)
TABLE_OF(thread_pair)

struct thread_diff {
    struct table *rows;
    bool are_by_name; /* and those whose times changed most come first */
    bool are_by_tid;
    enum equality equality;
    unsigned compared_percent; /* of the switches: those of threads with run times on both sides */
};

/* The caller frees `rows`. */
struct thread_diff thread_diff_of(struct recording a, struct recording b);

struct thread_diff thread_diff_by_name(const struct snapshot *a, const struct snapshot *b);

/* What the pairs come to, in a sentence. */
struct str512 thread_diff_verdict(const struct thread_diff *thread_diff);

struct thread_totals totals_of_nobody(void);

/* Relative to its size. MEASURE_COUNT if nothing has, or a side is missing. */
enum measure pair_most_changed(const struct thread_pair *pair);

const char *measure_key(enum measure measure);

/* A table with a row for each side of a pair. */
struct str512 thread_diff_heading(const struct thread_diff *thread_diff);
struct str512 thread_diff_row(const struct thread_diff *thread_diff, uint64_t index,
                              enum side side);

#endif
