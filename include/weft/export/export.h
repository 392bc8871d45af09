/* A trace's schedule for other tools. */
#ifndef WEFT_EXPORT_EXPORT_H
#define WEFT_EXPORT_EXPORT_H

#include "weft/model/record_filter.h"

struct export
{
    const struct snapshot *snapshot; /* complete, and with its runs */
    const struct table *logged_runs; /* a scheduler log's, in the place of those; or NULL */
    const struct findings *findings;
    const struct record_filter *filter; /* of which the thread, the cpu and the times count */
    FILE *file;
};

/* Chrome's trace event format. */
void export_perfetto(const struct export *export);

static inline bool export_wants(const struct export *export, const struct location *location,
                                uint64_t end_time)
{
    const struct record_filter *filter = export->filter;
    return (filter->tid == NO_ID || filter->tid == location->tid) &&
           (filter->cpu == NO_ID || filter->cpu == location->cpu) &&
           location->time <= filter->times.last &&
           (end_time == UNKNOWN ? location->time : end_time) >= filter->times.first;
}

#endif
