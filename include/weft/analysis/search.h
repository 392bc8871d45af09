/* Finding the records that pass a filter: near a place, or all of them. */
#ifndef WEFT_ANALYSIS_SEARCH_H
#define WEFT_ANALYSIS_SEARCH_H

#include "weft/model/format.h"
#include "weft/model/record_filter.h"
#include "weft/model/snapshot.h"

struct decoded_records {
    struct decoded_record *items;
    size_t count, capacity;
};

/* The order in which records are visited, and which are left out by where they are. */
struct search_plan {
    const struct trace *trace;
    const struct record_filter *filter;
    const struct snapshot *snapshot; /* complete; NULL will do if the filter needs none */
    bool crosses_streams;            /* else it keeps to the one that it starts in */
    const struct table *turns; /* or NULL. It visits only these index entries, in this order */

    /* Only if the filter has runs, which are then the turns: to find where each starts and ends. */
    struct readers *readers;
    struct progress_cb progress;
};

/* True if the filter names a cpu or a thread whose records lie in several streams. */
bool search_plan_has_turns(const struct record_filter *filter, const struct trace *trace);

enum search_end {
    SEARCH_SATISFIED,
    SEARCH_EXHAUSTED,
    SEARCH_CANCELLED,
    SEARCH_MATCH_LIMIT, /* a pattern takes too many steps */
};

struct search {
    struct search_plan plan;
    struct readers *readers;
    struct progress_cb progress;
    struct location from; /* a record; or nowhere, for an end */
    int step;             /* -1: back from before it. 0: from it on. 1: on from after it */
    size_t wanted;
    struct str512 *problem; /* gets the first damage that it meets; may be NULL */
};

/* Adds the nearest hits, the nearest first. Those that it has added hold even if it is cancelled.
 */
enum search_end search_near(const struct search *search, struct decoded_records *matches);

struct parallel_search {
    struct search_plan plan; /* without turns */
    struct location from;    /* to the end of its stream; if it has none, all streams */
    struct reader *reader;   /* that stands there already, or NULL */
    unsigned jobs;

    /* Both are called in the order of the records, by one thread at a time. False ends the sweep.
     */
    bool (*on_match)(void *context, const struct decoded_record *decoded);
    void (*on_problem)(void *context, const char *problem); /* may be NULL */
    void *context;
};

/* All hits, with the streams' parts shared out among threads. */
enum search_end search_all(const struct parallel_search *search);

/* The same from the start and on one thread, for a course that has turns and a snapshot. */
enum search_end search_all_turns(const struct parallel_search *search);

/* Hands `take` each index entry that has a hit. A record with a time of its own stands for one. The
 * snapshot is complete. */
enum search_end search_entries(const struct snapshot *snapshot, const struct record_filter *filter,
                               struct progress_cb progress,
                               void (*on_match)(void *context, const struct index_entry *entry),
                               void *context);

#endif
