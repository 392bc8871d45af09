/* Steps through the ranges of records that a search plan visits. */
#pragma once

#include "weft/analysis/search.h"

/* Consecutive records of one stream. */
struct record_range {
    uint32_t stream;
    struct interval records;
    uint64_t turn;
    bool is_cancelled; /* the search for the range was cancelled */
};

/* Finds the range that starts at a record (going backwards, that ends before it), or else the
 * nearest range in that direction. Returns false if there is none. */
bool search_plan_first_range(const struct search_plan *plan, const struct location *from,
                             bool is_backwards, struct record_range *range);
bool search_plan_next_range(const struct search_plan *plan, bool is_backwards,
                            struct record_range *range);

/* Returns true if a row of a stream's index entries has the filter's thread, cpu and time. */
bool search_plan_wants_entry(const struct search_plan *plan, uint32_t stream, uint64_t row);

/* Trims a range to its first and last wanted index entry. Returns false if it has none. */
bool search_plan_trim(const struct search_plan *plan, struct record_range *range);

/* These step through the runs of the filter's schedule instead of through index entries. */
bool schedule_order_applies(const struct search_plan *plan);
struct table *schedule_order_turns(const struct record_filter *filter, struct progress_cb progress);
bool schedule_order_first_range(const struct search_plan *plan, const struct location *from,
                                bool is_backwards, struct record_range *range);
bool schedule_order_take_turn(const struct search_plan *plan, bool is_backwards,
                              struct record_range *range);

/* Sets the plan's turns, which its readers cache. Returns false if cancelled. */
bool search_plan_load_turns(struct search_plan *plan);

/* Reads on to the next match, up to record `last`. Returns SEARCH_SATISFIED if there is one. */
enum search_end find_until(struct reader *reader, struct matcher *matcher, uint64_t last,
                           struct progress_cb progress, struct decoded_record *decoded);
