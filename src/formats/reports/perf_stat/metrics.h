/* Parses the metrics of perf stat that belong to no row: the table of --metric-only and --topdown,
 * and lines such as those of TopdownL1. Each becomes a row of its own. */
#ifndef WEFT_REPORTS_PERF_STAT_METRICS_H
#define WEFT_REPORTS_PERF_STAT_METRICS_H

#include "rows.h"

struct rows {
    struct row *items;
    size_t count, capacity;
};

/* Sets a row from a metric's text, such as "41.3 % tma_backend_bound". Returns false if it has no
 * value. */
bool metric_read(const char *text, struct row *row);

/* Adds a row for each value in a line of the table. If the line is anything else, or its values
 * cannot be matched with the names in the heading, it adds none. The caller frees the items. */
struct rows metric_table_read(struct row_parser *parser, const char *heading, const char *text,
                              uint64_t line);

#endif
