/* The state of reading perf stat's reports. perf_stat.c finds their titles and footers, and body.c
 * adds the rows between those. */
#ifndef WEFT_REPORTS_PERF_STAT_READER_H
#define WEFT_REPORTS_PERF_STAT_READER_H

#include <string.h>

#include "../unwrap.h"
#include "rows.h"
#include "runs.h"
#include "verbose.h"

enum form {
    FORM_TITLE,
    FORM_FOOTER,
    FORM_GROUPS,
    FORM_METRIC,
    FORM_CPUID,
    FORM_RAW,
    FORM_RUN,
    FORM_OPEN,
    FORM_SPLIT,
    FORM_QUIET,
    FORM_INVOCATION,
    FORM_STARTED,
    FORM_WATCHDOG,
    FORM_PMU_ADVICE,
    FORM_RUN_TIME,
    FORM_COUNT,
};

enum tail {
    TAIL_GROUP,  /* the metrics of a group that has no rows, such as TopdownL1 */
    TAIL_MARKED, /* a metric or a percentage on a line of its own */
    TAIL_WORDS,  /* the rest of a metric's name */
    TAIL_OF_FOOTER,
    TAIL_OF_CSV,     /* a row's time and share */
    TAIL_OF_METRICS, /* a line of --metric-only in CSV */
    TAIL_OF_FILE,    /* what a cut leaves of a title or a footer */
    TAIL_COUNT,
};

struct stat_reader {
    struct report_builder *builder;
    struct pattern *patterns[FORM_COUNT];
    struct wrap_patterns *wraps;
    struct pattern *tails[TAIL_COUNT];
    struct row_parser *rows;
    struct preamble next_preamble; /* collected for the next report */
    struct preamble preamble;

    /* These are findings only if the file has a report of perf stat. */
    VECTOR(uint64_t) malformed_lines;
    VECTOR(size_t) unread_lines; /* by index */

    size_t index;     /* of the line that is being read */
    size_t block_end; /* of the adjacent rows that have been looked at in advance */
    bool block_is_perf_stat;
    char *metric_heading; /* of the table of metrics that is being read, or NULL */

    struct measurement *measurement; /* the latest, until it is closed */
    enum row_form form;              /* of its rows */
    struct row_gaps gaps;
    bool has_title;
    bool is_past_row; /* further metrics and percentages are not that row's */
    bool has_break;   /* another line has come since its latest row */
    bool has_heading; /* the heading of intervals has come since then */
    unsigned blanks;  /* blank lines since its latest row */
};

static inline bool has_footer(const struct stat_reader *reader)
{
    return reader->measurement->elapsed_ns != UNKNOWN;
}

static inline bool has_intervals(const struct measurement *measurement)
{
    return measurement->values.count > 0 && measurement->values.items[0].interval_ns != UNKNOWN;
}

static inline bool is_interval_heading(const char *text)
{
    return *text_skip_blanks(text) == '#' && text_starts_with(text + strspn(text, "# "), "time ");
}

/* Begins a measurement, and closes the one that is open. */
void stat_open_report(struct stat_reader *reader, uint64_t line, bool has_title);

/* Adds a row to the measurement that is open. */
void stat_add_row(struct stat_reader *reader, struct row *row);

/* These parse one line, and return false if it is not of their kind. */
bool stat_parse_rows(struct stat_reader *reader, const char *text, uint64_t line);
bool stat_parse_tail(struct stat_reader *reader, const char *text, uint64_t line);
bool stat_parse_metric_table(struct stat_reader *reader, const char *text, uint64_t line);

#endif
