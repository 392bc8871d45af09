/* Arranges the slices of a replay's cores for its survey. Private to src/store. */
#ifndef WEFT_STORE_TURNS_H
#define WEFT_STORE_TURNS_H

#include "weft/survey.h"

/* Puts the cores on one time axis, and sets each slice's `turn_time` to the rank of its turn. The
 * survey's slices must still be stream by stream. Each stream gets a copy of its own. */
void turns_arrange(struct survey *survey);

#endif
