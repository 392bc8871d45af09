/* Splits the runs of perf stat that no title or footer separates, as when a shell loop has appended
 * CSV to one file, or a mail quotes the rows of two runs. */
#ifndef WEFT_REPORTS_PERF_STAT_RUNS_H
#define WEFT_REPORTS_PERF_STAT_RUNS_H

#include "../report_builder.h"

/* What stands between a row and the row before it. perf itself puts nothing there. */
enum row_gap {
    GAP_NONE,
    GAP_BLANK_LINE,
    GAP_TEXT,
};

struct row_gaps {
    enum row_gap *items; /* one for each value */
    size_t count, capacity;
};

/* Runs that are shorter than the interval of -I have one time each, which may rise as if they were
 * the intervals of one run. Returns true if `next` is of another run than the report's only
 * interval. */
bool stat_is_another_short_run(const struct measurement *measurement,
                               const struct counter_value *next, bool follows_heading);

/* Splits the builder's latest measurement into one for each run. The first keeps the title, and the
 * last gets the footer. */
void stat_split_runs(struct report_builder *builder, const struct row_gaps *gaps, bool has_title);

#endif
