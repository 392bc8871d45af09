/* Searches on one thread, forwards or backwards from a location. */
#include <stdlib.h>

#include "search_plan.h"

enum {
    RECORDS_PER_UPDATE = 1 << 18,
    FIRST_SPAN = 2048,
    BATCH_RECORDS = 256,
    READER_BYTES = 4 << 20,
};

static bool find_next(struct reader *reader, struct matcher *matcher, uint64_t last,
                      struct decoded_record *decoded)
{
    if (reader->ops->find_next) {
        bool is_found = reader->ops->find_next(reader, matcher, last, &decoded->record);
        if (is_found)
            reader_decode(reader, decoded);
        return is_found;
    }
    while (reader_tell(reader) < last && !matcher_hit_match_limit(matcher) &&
           reader_next(reader, &decoded->record)) {
        if (!matcher_passes_record(matcher, &decoded->record))
            continue;
        reader_decode(reader, decoded);
        if (matcher_passes_decoded(matcher, decoded))
            return true;
    }
    return false;
}

enum search_end find_until(struct reader *reader, struct matcher *matcher, uint64_t last,
                           struct progress_cb progress, struct decoded_record *decoded)
{
    uint64_t stride = reader->ops->find_next ? RECORDS_PER_UPDATE : RECORDS_PER_UPDATE / 32;
    for (uint64_t until = 0; until < last;) {
        until = min_u64(last, sat_add(reader_tell(reader), stride));
        if (find_next(reader, matcher, until, decoded))
            return decoded->record.number <= last ? SEARCH_SATISFIED : SEARCH_EXHAUSTED;
        if (matcher_hit_match_limit(matcher))
            return SEARCH_MATCH_LIMIT;
        if (!progress_report(progress, reader_tell(reader), last))
            return SEARCH_CANCELLED;
        if (reader_tell(reader) < until)
            break;
    }
    return SEARCH_EXHAUSTED;
}

/* Adds up to `most` matches. With `keeps_last` it continues, and keeps only the latest `most`. */
static enum search_end find_in_range(const struct search *search, struct matcher *matcher,
                                     const struct record_range *range, size_t most, bool keeps_last,
                                     struct decoded_records *matches, size_t *total)
{
    struct reader *reader = readers_get_or_add(search->readers, range->stream);
    struct decoded_record decoded = { .stream = range->stream };
    if (!reader_seek(reader, (struct seek_target){ SEEK_RECORD, range->records.first },
                     search->progress))
        return SEARCH_CANCELLED;
    enum search_end end = SEARCH_SATISFIED;
    while (most > 0 && (keeps_last || matches->count < most) &&
           (end = find_until(reader, matcher, range->records.last, search->progress, &decoded)) ==
               SEARCH_SATISFIED) {
        if (matches->count < most)
            VECTOR_PUSH(matches, decoded);
        else
            matches->items[*total % most] = decoded;
        ++*total;
    }
    const char *problem = reader_problem(reader);
    if (problem && search->problem && !*search->problem->text)
        *search->problem = str512_printf("%s", problem);
    return end;
}

/* Searches backwards by reading ever longer ranges forwards, each further back than the last. */
static enum search_end find_backwards(const struct search *search, struct matcher *matcher,
                                      struct record_range range, size_t most,
                                      struct decoded_records *matches)
{
    uint64_t first = range.records.first;
    enum search_end end = SEARCH_EXHAUSTED;
    for (uint64_t span = FIRST_SPAN;
         range.records.last >= first && matches->count < most && end == SEARCH_EXHAUSTED;
         span = sat_mul(span, 4)) {
        struct decoded_records ring = { 0 };
        size_t total = 0;
        range.records.first = max_u64(first, sat_sub(range.records.last, span));
        end = find_in_range(search, matcher, &range, most - matches->count, true, &ring, &total);
        for (size_t i = 1; i <= ring.count && end == SEARCH_EXHAUSTED; i++)
            VECTOR_PUSH(matches, ring.items[(total - i) % ring.count]);
        free(ring.items);
        range.records.last = range.records.first - 1;
    }
    return end == SEARCH_EXHAUSTED && matches->count == most ? SEARCH_SATISFIED : end;
}

/* Finds the first range, and skips the starting record if the search begins after it. */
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

struct collector {
    struct decoded_records *matches;
    size_t most;
};

static bool collect(void *context, const struct decoded_record *decoded,
                    const struct timed_range *range)
{
    const struct collector *collector = context;
    (void)range;
    VECTOR_PUSH(collector->matches, *decoded);
    return collector->matches->count < collector->most;
}

enum search_end search_near(const struct search *search, struct decoded_records *matches)
{
    struct search_plan plan = search->plan;
    plan.readers = search->readers;
    plan.progress = search->progress;
    size_t most = matches->count + search->wanted;
    if (plan.order && !schedule_order_applies(&plan))
        return search_by_time(&(struct time_search){
            plan, search->from, search->step, search->problem, .on_match = collect,
            .context = &(struct collector){ matches, most } });
    if (plan.snapshot && search_plan_has_turns(plan.filter, plan.trace) &&
        !search_plan_load_turns(&plan))
        return SEARCH_CANCELLED;
    struct matcher *matcher = matcher_new(plan.filter, plan.trace);
    enum search_end end = SEARCH_EXHAUSTED;
    struct record_range range;
    for (bool has_range = first_range(search, &plan, &range); has_range;
         has_range =
             end == SEARCH_EXHAUSTED && search_plan_next_range(&plan, search->step < 0, &range))
        end = search->step < 0
                  ? find_backwards(search, matcher, range, most, matches)
                  : find_in_range(search, matcher, &range, most, false, matches, &(size_t){ 0 });
    matcher_free(matcher);
    return range.is_cancelled ? SEARCH_CANCELLED : end;
}

enum search_end search_all_turns(const struct parallel_search *parallel)
{
    struct str512 problem = { "" };
    struct decoded_records matches = { 0 };
    struct search search = {
        .plan = parallel->plan,
        .readers = readers_new(parallel->plan.trace, READER_BYTES),
        .from = location_nowhere(),
        .wanted = BATCH_RECORDS,
        .problem = &problem,
    };
    enum search_end end = SEARCH_SATISFIED;
    for (bool wants_more = true; wants_more && end == SEARCH_SATISFIED; search.step = 1) {
        matches.count = 0;
        end = search_near(&search, &matches);
        for (size_t i = 0; i < matches.count && wants_more; i++) {
            wants_more = parallel->on_match(parallel->context, &matches.items[i]);
            search.from.stream = matches.items[i].stream;
            search.from.record = matches.items[i].record.number;
        }
    }
    if (*problem.text && parallel->on_problem)
        parallel->on_problem(parallel->context, problem.text);
    readers_free(search.readers);
    free(matches.items);
    return end;
}
