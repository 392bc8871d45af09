/* The report of --with in the Threads pane. Without one, all of this does nothing. */
#ifndef WEFT_UI_OVERLAY_H
#define WEFT_UI_OVERLAY_H

#include "state.h"

/* After a new analysis. */
void overlay_refresh(struct explorer *explorer);
void overlay_clear(struct overlay *overlay);

/* Of its columns. Those that draw them return the column after. */
int overlay_width(const struct explorer *explorer);
int overlay_draw_heading(const struct explorer *explorer, const struct canvas *row, int x);
int overlay_draw_cells(const struct explorer *explorer, const struct canvas *row, int x,
                       int64_t tid);
struct sentence overlay_detail(const struct explorer *explorer);

/* Shows when the cursor's thread ran, and why the report may lack it. False if it does not. */
bool overlay_show_absentee(struct explorer *explorer);

#endif
