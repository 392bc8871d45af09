/* Choosing what the timeline's lanes stand for. They are laid out in the background. */
#ifndef WEFT_UI_GROUPING_H
#define WEFT_UI_GROUPING_H

#include "state.h"

/* From the usual lanes to threads, to NUMA nodes, and back. */
void grouping_cycle(struct explorer *explorer);

/* Before each frame. */
void grouping_refresh(struct explorer *explorer);

#endif
