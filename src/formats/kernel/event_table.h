/* A capture's records in order of time, for its readers.
 *
 * An event's number is known only by merging all before it. The table does that as far as it is
 * asked to. A shared table keeps the events in pages, so that they are merged once for all readers
 * on all threads. An unshared one keeps none, and starts over in order to go back. */
#ifndef WEFT_KERNEL_EVENT_TABLE_H
#define WEFT_KERNEL_EVENT_TABLE_H

#include "capture.h"

/* Returns a table that has opened no file yet. */
struct event_table *event_table_new(const struct capture *capture, bool is_shared);
void event_table_free(struct event_table *table);

/* Prepares a table for a further reader. The first sets how much memory its pages may take. */
void event_table_open(struct event_table *table, uint64_t memory);

/* Merges until so many records have come, and sets `*count` to how many of them there are. False
 * if that was cancelled. */
bool event_table_seek(struct event_table *table, uint64_t *count, struct progress_cb progress);

/* Reads the event after the first `count`, which event_table_seek or the latest read has reached.
 * False at the end. */
bool event_table_read(struct event_table *table, uint64_t count, struct kernel_event *event);

/* Returns the sink, of which a reader may use the names and texts of the events that it has read.
 */
const struct event_sink *event_table_sink(const struct event_table *table);

/* Returns the first damage that merging has met, or NULL. */
const char *event_table_problem(struct event_table *table);

#endif
