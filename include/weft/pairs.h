/* Two different runs share no ordinals, so their threads are paired in the order of their creation,
 * and compared by their totals. */
#ifndef WEFT_PAIRS_H
#define WEFT_PAIRS_H

#include "weft/diff.h"

enum measure {
    MEASURE_INSTRUCTIONS,
    MEASURE_RUNNING_NS, /* between timestamps that have instructions between them */
    MEASURE_WAITING_NS, /* between those that have none */
    MEASURE_SWITCHES,   /* onto a cpu */
    MEASURE_MIGRATIONS,
    MEASURE_CPUS,
    MEASURE_COUNT,
};

struct totals {
    int64_t tid; /* NO_ID where a run has fewer threads */
    uint64_t start_time;
    uint64_t measures[MEASURE_COUNT];
};

struct pair {
    struct totals sides[SIDE_COUNT];
};

struct pairs {
    struct pair *items;
    size_t count;
    size_t capacity;
};

/* The caller frees `items`. */
struct pairs pairs_of(struct recording a, struct recording b);

const char *measure_key(enum measure measure);

/* A table of under 80 columns, with a row for each side of a pair. */
struct sentence pairs_heading(void);
struct sentence pairs_row(const struct pairs *pairs, size_t index, enum side side);

#endif
