/* Chooses what the timeline's lanes stand for. A job lays them out. */
#ifndef WEFT_UI_GROUPING_H
#define WEFT_UI_GROUPING_H

#include "cursor.h"

/* Goes from the default lanes to threads, to NUMA nodes, and back. */
void grouping_cycle(struct results *results, struct cursor *cursor);

/* Takes the lanes once they are laid out. Call it before each frame. */
void grouping_refresh(struct results *results, struct cursor *cursor);

#endif
