/* What a trace has, and the words for what it lacks.
 *
 * Panes and commands ask these, so that they need not know one kind of trace from another. */
#ifndef WEFT_MODEL_TRAITS_H
#define WEFT_MODEL_TRAITS_H

#include "weft/model/trace.h"

struct traits {
    bool has_schedule;        /* times and cpus */
    bool has_second_schedule; /* or may have, to compare the first with */
    bool has_switch_reasons;
    bool has_nodes;          /* a cpu's id may tell its NUMA node */
    bool has_tasks;          /* threads have names, and times of running and waiting */
    bool has_delays;         /* its gaps run from a wake-up or a preemption to a switch */
    bool has_timed_runs;     /* an index entry is a whole run, with an end of its own */
    bool has_timed_records;  /* each has its own time and cpu, and may concern two threads */
    bool has_tables;         /* it is a report of figures */
    bool has_shared_streams; /* threads take turns in them */

    const char *schedule_source; /* "markers", "switches" */
    const char *record_noun;     /* if its number of records is worth a headline; else NULL */
    const char *without_lanes;   /* sentences for a complete snapshot that has none */
    const char *without_gaps;
    const char *without_wakers;
    const char *how_to_check; /* NULL unless it can only be checked against another trace */
};

struct traits traits_of(const struct trace *trace);

#endif
