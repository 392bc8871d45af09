/* Writes a trace's schedule in the formats of other tools. */
#pragma once

#include "weft/model/record_filter.h"

struct export
{
    const struct snapshot *snapshot; /* must be complete, and have its runs */
    const struct table *logged_runs; /* a scheduler log's runs, to write instead; or NULL */
    const struct findings *findings;
    const struct record_filter *filter; /* only its thread, cpu and times apply */
    FILE *file;
};

/* Writes Chrome's trace event format, which Perfetto opens. */
void export_perfetto(const struct export *export);

/* Returns true if the filter passes an event that lasts from a location to `end_time`. */
static inline bool export_wants(const struct export *export, const struct location *location,
                                uint64_t end_time)
{
    const struct record_filter *filter = export->filter;
    return (filter->tid == NO_ID || filter->tid == location->tid) &&
           (filter->cpu == NO_ID || filter->cpu == location->cpu) &&
           location->time <= filter->times.last &&
           (end_time == UNKNOWN ? location->time : end_time) >= filter->times.first;
}
