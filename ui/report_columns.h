/* The report of --with, matched against the trace's threads for the Threads pane.
 *
 * There is none without that option, and every function but the first accepts NULL. */
#ifndef WEFT_UI_REPORT_COLUMNS_H
#define WEFT_UI_REPORT_COLUMNS_H

#include "timeline.h"
#include "weft/analysis/explain.h"

enum {
    REPORT_FIGURE_WIDTH = 10,
    REPORT_SAMPLES_WIDTH = 8,
};

struct report_columns *report_columns_new(void);
void report_columns_free(struct report_columns *columns);

/* Matches the report again if the snapshot has grown. Call it before each frame. */
void report_columns_refresh(struct report_columns *columns, const struct results *results,
                            struct status *status);

/* Returns the report's threads, or NULL if they are of another run than the trace's. */
const struct measurement *report_columns_measurement(const struct report_columns *columns);

/* Returns the cells that the report's columns take. */
int report_columns_width(const struct report_columns *columns);

/* True if the trace has the thread and the report lacks it. */
bool report_columns_is_missing(const struct report_columns *columns, int64_t tid);

/* Returns the first such thread, or NO_ID. */
int64_t report_columns_first_missing(const struct report_columns *columns);

/* Returns what the pane's title says of the report. */
struct str512 report_columns_detail(const struct report_columns *columns);

/* Shows when a missing thread ran, and why the report may lack it. Returns false if it is never
 * seen on a cpu. */
bool report_columns_show_missing(struct report_columns *columns, struct timeline *timeline,
                                 const struct thread_ref *thread);

#endif
