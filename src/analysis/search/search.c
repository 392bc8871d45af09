/* The hits near a place. */
#include <stdlib.h>

#include "find_next.h"
#include "search_plan.h"

enum {
    FIRST_STRETCH = 2048
};

/* Adds hits until there are `most`. With `keeps_last` it goes on, and each replaces the oldest. */
static enum search_end find_in_range(const struct search *search, struct matcher *matcher,
                                     const struct record_range *range, size_t most, bool keeps_last,
                                     struct decoded_records *decoded_records, size_t *total)
{
    struct reader *reader = readers_get_or_add(search->readers, range->stream);
    struct decoded_record decoded = { .stream = range->stream };
    if (!reader_seek(reader, (struct seek_target){ SEEK_RECORD, range->records.first },
                     search->progress))
        return SEARCH_CALLED_OFF;
    enum search_end end = SEARCH_SATISFIED;
    while (most > 0 && (keeps_last || decoded_records->count < most) &&
           (end = find_until(reader, matcher, range->records.last, search->progress, &decoded)) ==
               SEARCH_SATISFIED) {
        if (decoded_records->count < most)
            VECTOR_PUSH(decoded_records, decoded);
        else
            decoded_records->items[*total % most] = decoded;
        ++*total;
    }
    const char *problem = reader_problem(reader);
    if (problem && search->problem && !*search->problem->text)
        *search->problem = str512_printf("%s", problem);
    return end;
}

/* Records can only be read forwards, so it reads ever longer stretches, ever further back. */
static enum search_end find_backwards(const struct search *search, struct matcher *matcher,
                                      struct record_range range, size_t most,
                                      struct decoded_records *decoded_records)
{
    uint64_t first = range.records.first;
    enum search_end end = SEARCH_EXHAUSTED;
    for (uint64_t stretch = FIRST_STRETCH;
         range.records.last >= first && decoded_records->count < most && end == SEARCH_EXHAUSTED;
         stretch = sat_mul(stretch, 4)) {
        struct decoded_records ring = { 0 };
        size_t total = 0;
        range.records.first = max_u64(first, sat_sub(range.records.last, stretch));
        end = find_in_range(search, matcher, &range, most - decoded_records->count, true, &ring,
                            &total);
        for (size_t i = 1; i <= ring.count && end == SEARCH_EXHAUSTED; i++)
            VECTOR_PUSH(decoded_records, ring.items[(total - i) % ring.count]);
        free(ring.items);
        range.records.last = range.records.first - 1;
    }
    return end == SEARCH_EXHAUSTED && decoded_records->count == most ? SEARCH_SATISFIED : end;
}

/* What follows a record in a course may be of another stream, so only its leg can tell. */
static bool first_range(const struct search *search, const struct search_plan *plan,
                        struct record_range *range)
{
    if (!search_plan_first_range(plan, &search->from, search->step < 0, range))
        return false;
    if (search->step > 0 && range->stream == search->from.stream &&
        range->records.first == search->from.record)
        range->records.first++;
    return range->records.first <= range->records.last ||
           search_plan_next_range(plan, false, range);
}

enum search_end search_near(const struct search *search, struct decoded_records *decoded_records)
{
    struct search_plan plan = search->plan;
    plan.readers = search->readers;
    plan.progress = search->progress;
    if (plan.snapshot && search_plan_has_turns(plan.filter, plan.trace)) {
        plan.turns = readers_turns(search->readers, &plan, search->progress);
        if (!plan.turns)
            return SEARCH_CALLED_OFF;
    }
    struct matcher *matcher = matcher_new(plan.filter, plan.trace);
    size_t most = decoded_records->count + search->wanted;
    enum search_end end = SEARCH_EXHAUSTED;
    struct record_range range;
    for (bool has_range = first_range(search, &plan, &range); has_range;
         has_range =
             end == SEARCH_EXHAUSTED && search_plan_next_range(&plan, search->step < 0, &range))
        end = search->step < 0 ? find_backwards(search, matcher, range, most, decoded_records)
                               : find_in_range(search, matcher, &range, most, false,
                                               decoded_records, &(size_t){ 0 });
    matcher_free(matcher);
    return range.is_called_off ? SEARCH_CALLED_OFF : end;
}
