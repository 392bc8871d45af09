/* The rows under the timeline's lanes that mark a chain: one for each wait, and one for a busy
 * waker or for the thread that held the cpu longest. */
#pragma once

#include "../timeline.h"
#include "pane.h"

/* Returns how many there are, which is 0 unless the chain is marked. */
int chain_lane_count(const struct timeline *timeline);

/* Returns the name of a row's thread. */
struct str64 chain_lane_label(const struct timeline *timeline, int index);

/* Draws a row into a canvas that has the window's columns. */
void chain_lane_draw(const struct timeline *timeline, int index, const struct canvas *row);
