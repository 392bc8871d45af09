/* Two different runs share no ordinals, so their threads are paired in the order of their creation,
 * and compared by their totals. Kernel captures have names to go by. */
#ifndef WEFT_PAIRS_H
#define WEFT_PAIRS_H

#include "weft/diff.h"
#include "weft/equality.h"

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

struct totals {
    int64_t tid; /* NO_ID where a run has fewer threads */
    char name[TASK_NAME_BYTES];
    uint64_t start_time;
    uint64_t measures[MEASURE_COUNT];
};

struct pair {
    struct totals sides[SIDE_COUNT];
};

TABLE_OF(totals)
TABLE_OF(pair)

struct pairs {
    struct table *rows;
    bool are_by_name; /* and those whose times changed most come first */
    bool are_by_tid;
    enum equality equality;
    unsigned compared_percent; /* of the switches: those of threads with run times on both sides */
};

/* The caller frees `rows`. */
struct pairs pairs_of(struct recording a, struct recording b);

struct pairs pairs_by_name(const struct survey *a, const struct survey *b);

/* What the pairs come to, in a sentence. */
struct sentence pairs_verdict(const struct pairs *pairs);

struct totals totals_of_nobody(void);

/* Relative to its size. MEASURE_COUNT if nothing has, or a side is missing. */
enum measure pair_most_changed(const struct pair *pair);

const char *measure_key(enum measure measure);

/* A table with a row for each side of a pair. */
struct sentence pairs_heading(const struct pairs *pairs);
struct sentence pairs_row(const struct pairs *pairs, uint64_t index, enum side side);

#endif
