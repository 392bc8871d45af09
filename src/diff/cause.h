/* Recognises the known reasons for a divergence. Private to src/diff. */
#ifndef WEFT_DIFF_CAUSE_H
#define WEFT_DIFF_CAUSE_H

#include "weft/diff.h"

/* A thread's instructions (from, to], which lie within one run of each side that has them. */
struct piece {
    int64_t tid;
    uint64_t from, to;
    const struct run *runs[SIDE_COUNT]; /* NULL for a side that lacks them */
};

/* True for the one instruction that DynamoRIO's replay takes along early at a switch. */
bool piece_is_shifted(const struct diff *diff, const struct piece *piece);

enum cause cause_of_placement(const struct diff *diff, const struct piece *piece);

#endif
