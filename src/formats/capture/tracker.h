/* Follows the scheduler through a capture's events: who ran where, who waited, and what is amiss.
 */
#ifndef WEFT_CAPTURE_TRACKER_H
#define WEFT_CAPTURE_TRACKER_H

#include "capture.h"

/* It adds a slice to the index for each run, the idle task's too, and a row for each delay. */
struct tracker *tracker_new(const struct clock *clock, const struct lexicon *lexicon,
                            struct index *index);
void tracker_free(struct tracker *tracker);

void tracker_take(struct tracker *tracker, const struct kernel_event *event);

/* Which limit the events have passed, and where; or NULL. It should then be given no more. */
const char *tracker_excess(const struct tracker *tracker);

uint64_t tracker_thread_count(const struct tracker *tracker);

/* Closes what is still open, and judges the delays by what only the whole capture shows. */
void tracker_end(struct tracker *tracker, const struct intake *intake);

/* The census so far. The caller clears it. */
struct census tracker_census(struct tracker *tracker, const struct intake *intake);

/* Adds to the findings, sets the counts, and returns the number of records. */
uint64_t tracker_results(const struct tracker *tracker, const struct census *census, bool done,
                         struct findings *findings, uint64_t *counts);

#endif
