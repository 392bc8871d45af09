/* One time axis for the cores of a replay. */
#ifndef WEFT_DYNAMORIO_CORE_CLOCKS_H
#define WEFT_DYNAMORIO_CORE_CLOCKS_H

#include "weft/model/snapshot.h"

/* Sets `has_simulated_clock` and each stream's `clock_shift`, from the index entries of the index.
 */
void core_clocks_detect(struct snapshot *snapshot);

/* A copy of a stream's index entries. With a simulated clock, each has its start and end on the
 * shared axis; otherwise its `end_time` is UNKNOWN. */
struct table *core_clocks_apply(const struct snapshot *snapshot, uint32_t stream);

#endif
