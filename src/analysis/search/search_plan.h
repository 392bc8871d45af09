/* Stepping along a course. Private to src/search. */
#ifndef WEFT_ANALYSIS_SEARCH_SEARCH_PLAN_H
#define WEFT_ANALYSIS_SEARCH_SEARCH_PLAN_H

#include "weft/analysis/search.h"

/* Records of one stream that follow each other. */
struct record_range {
    uint32_t stream;
    struct interval records;
    uint64_t turn;
    bool is_called_off; /* so that there is none */
};

/* The leg that starts at a record, or going backwards ends before it; else the nearest that way.
 * False if there is none. */
bool search_plan_first_range(const struct search_plan *plan, const struct location *from,
                             bool is_backwards, struct record_range *range);
bool search_plan_next_range(const struct search_plan *plan, bool is_backwards,
                            struct record_range *range);

/* Finds the index entry that holds a record, if the stream has any. Returns its last record. */
uint64_t search_plan_entry_around(const struct snapshot *snapshot, uint32_t stream, uint64_t record,
                                  struct index_entry *entry);

/* Trims a leg to its first and its last wanted index entry. False if it has none. */
bool search_plan_trim(const struct search_plan *plan, struct record_range *range);

/* The same steps through the runs that a filter brings. */
bool schedule_order_applies(const struct search_plan *plan);
struct table *schedule_order_turns(const struct record_filter *filter, struct progress_cb progress);
bool schedule_order_first_range(const struct search_plan *plan, const struct location *from,
                                bool is_backwards, struct record_range *range);
bool schedule_order_take_turn(const struct search_plan *plan, bool is_backwards,
                              struct record_range *range);

/* search_plan_turns or schedule_order_turns, kept from one search to the next. */
const struct table *readers_turns(struct readers *readers, const struct search_plan *plan,
                                  struct progress_cb progress);

#endif
