/* Follows the scheduler through a capture's events: who ran where, who waited, and what is amiss.
 */
#ifndef WEFT_KERNEL_SCHED_TRACKER_H
#define WEFT_KERNEL_SCHED_TRACKER_H

#include "capture.h"

/* It adds an index entry to the index for each run, the idle task's too, and a row for each delay.
 */
struct sched_tracker *sched_tracker_new(const struct trace *trace, struct index *index);
void sched_tracker_free(struct sched_tracker *tracker);

void sched_tracker_take(struct sched_tracker *tracker, const struct kernel_event *event);

/* Which limit the events have passed, and where; or NULL. It should then be given no more. */
const char *sched_tracker_excess(const struct sched_tracker *tracker);

uint64_t sched_tracker_thread_count(const struct sched_tracker *tracker);

/* Closes what is still open, and judges the delays by what only the whole capture shows. */
void sched_tracker_end(struct sched_tracker *tracker, const struct event_sink *sink);

/* Returns the tables as they are so far. The caller clears them. */
struct scan_tables sched_tracker_tables(struct sched_tracker *tracker,
                                        const struct event_sink *sink);

/* Adds to the findings, sets the counts, and returns the number of records. */
uint64_t sched_tracker_results(const struct sched_tracker *tracker,
                               const struct scan_tables *tables, bool done,
                               struct findings *findings, uint64_t *counts);

#endif
