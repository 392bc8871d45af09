/* A capture's records in order of time, by their numbers.
 *
 * An event's number is known only by merging all before it. An event table does that as far as it
 * is asked to. A shared table keeps the events in pages, so that they are merged once for all
 * readers on all threads. An unshared one keeps none, and starts over in order to go back. */
#pragma once

#include "capture.h"

TABLE_OF(kernel_event)

/* Returns a table of a capture's events. It opens no file yet. */
struct event_table *event_table_new(const struct capture *capture, bool is_shared);
void event_table_free(struct event_table *table);

/* Opens a table for one more reader. The first sets how much memory its pages may take. */
void event_table_open(struct event_table *table, uint64_t memory);

/* Merges until so many records have come, and sets `*count` to how many of them there are. Returns
 * false if that was cancelled. */
bool event_table_seek(struct event_table *table, uint64_t *count, struct progress_cb progress);

/* Reads the event after the first `count`, which event_table_seek or the latest read has reached.
 * Returns false at the end. */
bool event_table_read(struct event_table *table, uint64_t count, struct kernel_event *event);

/* Returns the first damage that merging has met, or NULL. */
const char *event_table_problem(struct event_table *table);

/* Returns the sink that holds the events' names, texts and chains. Its other members may be read
 * only once a seek has met the end. */
const struct event_sink *event_table_sink(const struct event_table *table);

/* What a shared table keeps, as tables of events that grow while it merges. */
struct merged_events {
    struct table *records;
    struct table *losses;  /* EVENT_LOST */
    struct table *off_cpu; /* EVENT_OFF_CPU */
};

const struct merged_events *event_table_merged(const struct event_table *table);

/* Reads an event's innermost frames, with their modules and offsets. A sample that has no chain
 * has the frame of its address. */
void event_table_chain(const struct event_table *table, const struct kernel_event *event,
                       size_t max_frames, struct chain *chain);
