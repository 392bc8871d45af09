/* Arranges the index entries of a replay's cores for its snapshot. Private to src/store. */
#ifndef WEFT_MODEL_TURNS_H
#define WEFT_MODEL_TURNS_H

#include "weft/model/snapshot.h"

/* Puts the cores on one time axis, and sets each index entry's `turn_time` to the rank of its turn.
 * The snapshot's index entries must still be stream by stream. Each stream gets a copy of its own.
 */
void turns_arrange(struct snapshot *snapshot);

#endif
