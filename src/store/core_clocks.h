/* One time axis for the cores of a replay. Private to src/store. */
#ifndef WEFT_STORE_CORE_CLOCKS_H
#define WEFT_STORE_CORE_CLOCKS_H

#include "weft/survey.h"

/* Sets `has_simulated_clock` and each stream's `clock_shift`, from the slices of the index. */
void core_clocks_detect(struct survey *survey);

/* A copy of a stream's slices. With a simulated clock, each has its start and end on the shared
 * axis; otherwise its `end_time` is UNKNOWN. */
struct table *core_clocks_apply(const struct survey *survey, uint32_t stream);

#endif
