/* Holds what perf stat says before its rows: with -v the groups and the raw counts, and with -vv
 * each event that it opens. A pasted command line names groups too. */
#ifndef WEFT_REPORTS_PERF_STAT_VERBOSE_H
#define WEFT_REPORTS_PERF_STAT_VERBOSE_H

#include "../report_builder.h"

struct raw_count {
    const char *event; /* NULL once a row has taken it */
    uint64_t count, enabled_ns, running_ns;
    uint64_t run;
};

struct opened {
    int64_t descriptor, leader;
};

/* The lines before one report. Zeroed, it is empty. */
struct preamble {
    const char *invocation, *cpu_model; /* or NULL */
    VECTOR(const char *) group_lists;
    VECTOR(const char *) split_leaders;
    VECTOR(const char *) metrics;
    VECTOR(struct raw_count) raw_counts;
    size_t first_unused;
    uint64_t run;

    VECTOR(struct opened) opens; /* for the first task and cpu */
    struct str64 first_target;
};

void preamble_clear(struct preamble *preamble);

/* Sets a row's times, and under -r the mean of all runs. */
void preamble_complete_row(struct preamble *preamble, const char *event, const char *unit,
                           struct counter_value *value);

/* Sets a measurement's metrics and groups, once it has all its rows. */
void preamble_find_groups(const struct preamble *preamble, struct report *report,
                          struct measurement *measurement);

#endif
