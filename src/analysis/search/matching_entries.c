/* Finds the index entries that have a match. After one match, the rest of an entry is skipped. */
#include "search_plan.h"

struct visit {
    const struct snapshot *snapshot;
    struct matcher *matcher;
    struct progress_cb progress;
    void (*on_match)(void *context, const struct index_entry *entry);
    void *context;
};

/* Reports the index entry of a match, and returns the record from which to go on. */
static uint64_t report_entry(const struct visit *visit, const struct decoded_record *decoded)
{
    struct index_entry entry = { .time = decoded->record.timestamp,
                                 .tid = decoded->record.tid,
                                 .cpu = decoded->record.cpu,
                                 .stream = decoded->stream };
    uint64_t last = decoded->record.number;
    const struct snapshot_stream *stream = &visit->snapshot->streams[decoded->stream];
    if (!trace_has(visit->snapshot->trace, CAP_RECORD_TIMES) && stream->summary.entry_count > 0) {
        uint64_t row = stream_find_entry(stream, last);
        entry = index_entry_at(stream->entries, row);
        last = max_u64(last, stream_entry_records(stream, row).last);
    }
    visit->on_match(visit->context, &entry);
    return last + 1;
}

static enum search_end find_in_range(const struct visit *visit, struct reader *reader,
                                     const struct record_range *range)
{
    struct decoded_record decoded = { .stream = range->stream };
    for (uint64_t next = range->records.first; next <= range->records.last;
         next = report_entry(visit, &decoded)) {
        bool is_there = reader_tell(reader) + 1 == next;
        if (!progress_report(visit->progress, next, range->records.last) ||
            (!is_there &&
             !reader_seek(reader, (struct seek_target){ SEEK_RECORD, next }, visit->progress)))
            return SEARCH_CANCELLED;
        enum search_end end =
            find_until(reader, visit->matcher, range->records.last, visit->progress, &decoded);
        if (end != SEARCH_SATISFIED)
            return end;
    }
    return SEARCH_EXHAUSTED;
}

enum search_end search_entries(const struct snapshot *snapshot, const struct record_filter *filter,
                               struct progress_cb progress,
                               void (*on_match)(void *context, const struct index_entry *entry),
                               void *context)
{
    struct readers *readers = readers_new(snapshot->trace, 0);
    struct search_plan plan = {
        .trace = snapshot->trace,
        .filter = filter,
        .snapshot = snapshot,
        .crosses_streams = true,
        .readers = readers,
        .progress = progress,
    };
    if (schedule_order_applies(&plan) && !search_plan_load_turns(&plan)) {
        readers_free(readers);
        return SEARCH_CANCELLED;
    }
    struct visit visit = { snapshot, matcher_new(filter, snapshot->trace), progress, on_match,
                           context };
    struct location start = location_nowhere();
    enum search_end end = SEARCH_EXHAUSTED;
    struct record_range range;
    for (bool has_range = search_plan_first_range(&plan, &start, false, &range); has_range;
         has_range = end == SEARCH_EXHAUSTED && search_plan_next_range(&plan, false, &range))
        end = find_in_range(&visit, readers_get_or_add(readers, range.stream), &range);
    matcher_free(visit.matcher);
    readers_free(readers);
    return range.is_cancelled ? SEARCH_CANCELLED : end;
}
