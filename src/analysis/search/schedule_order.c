/* Visits one cpu's records in a schedule's order. A run may start inside an index entry, so a
 * reader must find its first and last record. A marker goes with the instruction before it. */
#include "search_plan.h"

enum {
    RUNS_PER_UPDATE = 4096
};

bool schedule_order_applies(const struct search_plan *plan)
{
    return plan->filter->runs && plan->filter->scope.cpu != NO_ID && plan->snapshot &&
           trace_has(plan->trace, CAP_THREAD_STREAMS);
}

struct table *schedule_order_turns(const struct record_filter *filter, struct progress_cb progress)
{
    struct table *turns = table_new(table_pager(filter->runs), sizeof(struct run));
    for (uint64_t row = 0; row < table_count(filter->runs); row++) {
        struct run run = run_at(filter->runs, row);
        if (run.cpu == filter->scope.cpu && run.length > 0)
            table_append(turns, &run);
        if (row % RUNS_PER_UPDATE == 0 &&
            !progress_report(progress, row, table_count(filter->runs))) {
            table_free(turns);
            return NULL;
        }
    }
    table_sort(turns, run_compare_by_cpu);
    return turns;
}

/* Returns the range's reader, placed before a target; or NULL if cancelled. */
static struct reader *reader_before(const struct search_plan *plan, struct seek_target target,
                                    struct record_range *range)
{
    struct reader *reader = readers_get_or_add(plan->readers, range->stream);
    range->is_cancelled = range->is_cancelled || !reader_seek(reader, target, plan->progress);
    return range->is_cancelled ? NULL : reader;
}

/* Counts the records before the instruction that follows a thread's first `count`. */
static uint64_t records_up_to(const struct search_plan *plan, const struct thread_ref *thread,
                              uint64_t count, struct record_range *range)
{
    if (count == 0 || count >= thread->instructions)
        return count == 0 ? 0 : plan->snapshot->streams[range->stream].summary.records;
    struct location next = snapshot_instruction_location(plan->snapshot, thread, count + 1);
    const struct reader *reader =
        reader_before(plan, (struct seek_target){ SEEK_INSTRUCTION, next.instruction }, range);
    return reader ? reader_tell(reader) : 0;
}

static bool locate(const struct search_plan *plan, struct record_range *range)
{
    struct run run = run_at(plan->turns, range->turn);
    const struct thread_ref *thread = snapshot_thread(plan->snapshot, run.tid);
    if (!thread || run.start >= thread->instructions ||
        !scope_has_thread(&plan->filter->scope, run.tid, UNKNOWN))
        return false;
    range->stream = snapshot_instruction_location(plan->snapshot, thread, run.start + 1).stream;
    range->records.first = records_up_to(plan, thread, run.start, range) + 1;
    range->records.last = records_up_to(plan, thread, sat_add(run.start, run.length), range);
    return !range->is_cancelled && search_plan_trim(plan, range);
}

bool schedule_order_take_turn(const struct search_plan *plan, bool is_backwards,
                              struct record_range *range)
{
    for (; range->turn < table_count(plan->turns) && !range->is_cancelled;
         range->turn += is_backwards ? UNKNOWN : 1) {
        if (locate(plan, range))
            return true;
    }
    return false;
}

/* Returns the turn that holds a record, else its thread's next or last turn on this cpu, else the
 * very first turn. A location past a stream's end counts as the stream's last record. */
static uint64_t turn_near(const struct search_plan *plan, const struct location *from,
                          struct record_range *range)
{
    struct record record = { 0 };
    uint64_t number = min_u64(from->record, plan->snapshot->streams[from->stream].summary.records);
    struct reader *reader = reader_before(plan, (struct seek_target){ SEEK_RECORD, number }, range);
    if (!reader || !reader_next(reader, &record))
        return 0;
    struct location location = { from->stream, record.tid,         NO_ID,
                                 number,       record.instruction, UNKNOWN };
    uint64_t row = snapshot_find_location(plan->snapshot, &location);
    if (row == UNKNOWN)
        return 0;
    struct index_entry entry = index_entry_at(plan->snapshot->entries, row);
    uint64_t ordinal = entry.start + sat_sub(record.instruction, entry.instruction);
    uint64_t near = 0;
    for (uint64_t turn = 0; turn < table_count(plan->turns); turn++) {
        struct run run = run_at(plan->turns, turn);
        if (run.tid == entry.tid && sat_add(run.start, run.length) >= ordinal)
            return turn;
        near = run.tid == entry.tid ? turn : near;
    }
    return near;
}

bool schedule_order_first_range(const struct search_plan *plan, const struct location *from,
                                bool is_backwards, struct record_range *range)
{
    range->stream = from->stream;
    range->turn = turn_near(plan, from, range);
    if (range->is_cancelled || table_count(plan->turns) == 0)
        return false;
    if (locate(plan, range)) {
        struct interval *records = &range->records;
        uint64_t border = range->stream == from->stream ? from->record : records->first;
        if (is_backwards)
            records->last = min_u64(records->last, border - 1);
        else
            records->first = max_u64(records->first, border);
        if (records->first <= records->last)
            return true;
    }
    return search_plan_next_range(plan, is_backwards, range);
}
