/* Joins the lines of a report that a mail has wrapped.
 *
 * Where a function takes `*index`, it starts at that line and moves it to the last that it uses. */
#pragma once

#include "report_builder.h"

enum {
    MAX_WRAPPED_LINES = 400
};

/* How perf stat -v begins a list of groups, as a regular expression. */
#define GROUPS_LEAD "^\\s*(?:adding|Parsing metric events)"

/* Returns a line of perf stat with the lines that continue it. The caller frees it. */
char *unwrap_perf_stat(const struct report_builder *builder, size_t *index);

/* Return the cells of the heading, or of a row of `wanted` cells, of a VTune CSV. */
struct names unwrap_csv_heading(const struct report_builder *builder, size_t *index,
                                const char *delimiter);
struct names unwrap_csv_row(const struct report_builder *builder, size_t *index,
                            const char *delimiter, size_t wanted);

/* The columns of an aligned table, as its rule of dashes shows them. */
struct text_columns {
    struct text_column {
        size_t start, width;
    } * items;
    size_t count, capacity;
};

/* Splits lines `first` to `last` into the cells of one row of an aligned table. Two blanks separate
 * cells. Returns false, and no cells, unless there is one for each column. */
bool unwrap_aligned_row(const struct report_builder *builder, size_t first, size_t last,
                        const struct text_columns *columns, struct names *cells);
