/* Compares two reports row by row. Intervals are added up first, and those of a metric averaged.
 *
 * Threads are paired by tid in one run, and else by name and then in the order of their tids. */
#pragma once

#include "weft/analysis/diff_sides.h"
#include "weft/model/report.h"
#include "weft/model/trace.h"

struct report_diff_row {
    struct report_diff_side {
        const struct value_scope *scope; /* NULL if this side lacks the row */
        const struct counter *counter;
        struct counter_value counter_value;
        uint64_t intervals; /* the number of intervals that have a value */
        uint64_t hash;      /* of the value and the metric of each interval */
    } sides[2];
    enum equality equality;
    bool differs_in_metric;
};

/* A figure of the whole report that both sides have, such as its elapsed time. */
struct report_diff_total {
    const char *name, *key; /* for text, and for JSON */
    bool is_time;           /* in nanoseconds */
    uint64_t values[2];
};

enum {
    MAX_REPORT_DIFF_TOTALS = 7
};

/* The comparison of one measurement from each side. */
struct measurement_diff {
    const struct measurement *sides[2];
    struct side_names names;             /* the caller sets these, for text */
    size_t number;                       /* of the pair, from 1 */
    VECTOR(struct report_diff_row) rows; /* in A's order, then the rows that only B has */
    struct report_diff_total totals[MAX_REPORT_DIFF_TOTALS];
    size_t total_count;
    size_t figures, compared; /* rows and totals: all, and those with a result */
    size_t one_sided;         /* times and metrics that only one side has; not in `figures` */
    bool pairs_by_name;
    enum equality equality;
};

/* `is_partial` says for each side that rows may be missing from it. The result points into the
 * measurements. The caller frees `rows.items`. */
struct measurement_diff measurement_diff_of(const struct measurement *a,
                                            const struct measurement *b, const bool is_partial[2]);

struct report_diff {
    VECTOR(struct measurement_diff) pairs;
    size_t unmatched;                    /* how many more measurements one file has */
    size_t figures, compared, one_sided; /* summed over the pairs */
    bool is_partial;                     /* a side is cut, or has lines that are not read */
    enum equality equality;
};

/* Compares two reports. If `a` and `b` are the same, compares that report's measurements. */
struct report_diff report_diff_of(const struct trace *a, const struct trace *b);
void report_diff_clear(struct report_diff *diff);

struct str512 report_diff_verdict(const struct report_diff *diff);
