/* A selected stretch of time, and the statistics of that or else of the whole trace. */
#ifndef WEFT_UI_RANGE_H
#define WEFT_UI_RANGE_H

#include "state.h"

/* Starts one at the cursor, or ends it there. */
void range_toggle(struct explorer *explorer);
void range_fit(struct explorer *explorer);

/* ANY_INTERVAL if there is none. */
struct interval range_times(const struct explorer *explorer);

/* Before each frame. */
void range_refresh(struct explorer *explorer);

/* Its duration and what happens in it, for the status line. */
struct str512 range_text(const struct explorer *explorer);

/* NULL until they are ready. */
const struct text_block *range_statistics(const struct explorer *explorer);

#endif
