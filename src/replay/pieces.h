/* Cuts two schedules into pieces that each side puts on one cpu. Private to src/diff.
 *
 * Both list their runs by thread and ordinal, so it takes one pass, whatever they have in common.
 */
#ifndef WEFT_REPLAY_PIECES_H
#define WEFT_REPLAY_PIECES_H

#include "weft/replay/diff.h"

/* A thread's instructions (from, to], which lie within one run of each side that has them. */
struct piece {
    int64_t tid;
    uint64_t from, to;
    const struct run *runs[SIDE_COUNT]; /* NULL for a side that lacks them */
};

void pieces_visit(const struct diff *diff, void (*visit)(const struct piece *piece, void *context),
                  void *context);

/* False if a side does not know where it ran, or two files have its tid. */
bool piece_is_comparable(const struct diff *diff, const struct piece *piece);

#endif
