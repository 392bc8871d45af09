/* Compares the threads of two different runs by their totals, since the runs share no ordinals.
 * Threads are paired by name if they have names, and else by tid or in the order of creation. */
#ifndef WEFT_ANALYSIS_THREAD_DIFF_H
#define WEFT_ANALYSIS_THREAD_DIFF_H

#include "weft/analysis/equality.h"
#include "weft/formats/schedule.h"

enum {
    THREAD_NAME_BYTES = 48 /* a longer name is shortened, with a "…" */
};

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
    char name[THREAD_NAME_BYTES];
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
    bool are_by_name; /* if so, the pairs whose times changed most come first */
    bool are_by_tid;
    enum equality equality;
    unsigned compared_percent; /* of the switches: those of threads with run times on both sides */
};

/* These pair threads without names, and with names. The caller frees `rows`. */
struct thread_diff thread_diff_of(struct recording a, struct recording b);
struct thread_diff thread_diff_by_name(const struct snapshot *a, const struct snapshot *b);

/* Returns the result as a sentence. */
struct str512 thread_diff_verdict(const struct thread_diff *thread_diff);

/* Returns the totals for a side that lacks the thread. */
struct thread_totals thread_totals_none(void);

/* Returns the measure that changed most for its size; MEASURE_COUNT if none did, or a side lacks
 * the thread. */
enum measure thread_pair_most_changed(const struct thread_pair *pair);

#endif
