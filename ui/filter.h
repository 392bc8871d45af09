/* The filter of the Records pane. It keeps the hits on both sides of the cursor. */
#ifndef WEFT_UI_FILTER_H
#define WEFT_UI_FILTER_H

#include "panes/pane.h"

/* An empty text removes it. */
void filter_set(struct explorer *explorer, const char *text);

/* To the cursor's cpu, or its thread; or back to all records. */
void filter_toggle_cpu(struct explorer *explorer);
void filter_toggle_thread(struct explorer *explorer);

/* Before each frame. */
void filter_refresh(struct explorer *explorer);

void filter_move(struct explorer *explorer, struct motion motion);

/* True if the cursor is on the hit that the filter's `next` names. */
bool filter_has_cursor(const struct explorer *explorer);

#endif
