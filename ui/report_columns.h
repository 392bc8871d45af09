/* The report of --with in the Threads pane. Without one, all of this does nothing. */
#ifndef WEFT_UI_REPORT_COLUMNS_H
#define WEFT_UI_REPORT_COLUMNS_H

#include "state.h"

/* After a new analysis. */
void report_columns_refresh(struct explorer *explorer);
void report_columns_clear(struct report_columns *report_columns);

/* Of its columns. Those that draw them return the column after. */
int report_columns_width(const struct explorer *explorer);
int report_columns_draw_heading(const struct explorer *explorer, const struct canvas *row, int x);
int report_columns_draw_cells(const struct explorer *explorer, const struct canvas *row, int x,
                              int64_t tid);
struct str512 report_columns_detail(const struct explorer *explorer);

/* Shows when the cursor's thread ran, and why the report may lack it. False if it does not. */
bool report_columns_show_missing_thread(struct explorer *explorer);

#endif
