/* The schedule that a schedule file gives, and what a replay would make of it. */
#include "weft/schedule.h"

static void list_runs(struct schedule *schedule, const struct claim *claim,
                      const struct clock *clock)
{
    struct entry before = { .tid = NO_ID, .timestamp = UNKNOWN };
    uint64_t time = UNKNOWN;
    for (uint64_t i = 0; i < table_count(claim->entries); i++) {
        struct entry entry = entry_at(claim->entries, i);
        bool repeats = entry.number > 1 && entry.tid == before.tid && entry.start == before.start;
        time = clock_time(clock, entry.timestamp, entry.number > 1 ? time : UNKNOWN);
        struct run run = {
            .tid = entry.tid,
            .cpu = entry.cpu,
            .start = entry.start,
            .time = time,
            .order = entry.number,
            .slice = UNKNOWN,
            .filed_cpu = entry.cpu,
            .flags = repeats ? RUN_DUPLICATE : 0,
        };
        table_append(schedule->runs, &run);
        before = entry;
    }
    table_sort(schedule->runs, run_compare);
}

struct schedule *schedule_from_claim(const struct claim *claim, const struct survey *survey)
{
    struct schedule *schedule =
        schedule_new(ACCOUNT_CLAIM, claim->name, table_pager(claim->entries));
    struct clock plain = { 0 };
    list_runs(schedule, claim, survey ? &survey->trace->clock : &plain);

    struct run next = { .tid = NO_ID };
    for (uint64_t i = table_count(schedule->runs); i-- > 0;) {
        struct run run = run_at(schedule->runs, i);
        const struct thread *thread = survey ? survey_thread(survey, run.tid) : NULL;
        uint64_t end = thread && thread->done ? thread->instructions : UNKNOWN;
        if (next.tid == run.tid && i + 1 < table_count(schedule->runs))
            end = lesser(end, next.start);
        run.length = end == UNKNOWN ? UNKNOWN : capped_difference(end, run.start);
        table_write(schedule->runs, i, 1, &run);
        next = run;
    }
    return schedule;
}

/* A segment begins with instruction `start`, which by the markers is the last of the one before. */
struct run schedule_deliverer(const struct schedule *claimed, int64_t tid, uint64_t ordinal)
{
    for (uint64_t i = schedule_seek(claimed, tid, capped_sum(ordinal, 1)); i-- > 0;) {
        struct run run = run_at(claimed->runs, i);
        if (run.tid != tid)
            break;
        if (!(run.flags & RUN_DUPLICATE))
            return run;
    }
    return (struct run){ .tid = tid, .cpu = NO_ID };
}

/* A segment delivers all that follows instruction `start`, markers included, and of the segments
 * with one start only the last is kept. So a marker goes to the last entry that is not after it. */
static void predict_thread(const struct schedule *claimed, const struct survey *survey,
                           const struct thread *thread, struct table *predicted)
{
    uint64_t next = schedule_seek(claimed, thread->tid, 0);
    int64_t cpu = NO_ID;
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct slice slice = slice_at(survey->slices, row);
        for (; next < table_count(claimed->runs); next++) {
            struct run run = run_at(claimed->runs, next);
            if (run.tid != thread->tid || run.start > slice.start)
                break;
            cpu = run.flags & RUN_DUPLICATE ? cpu : run.cpu;
        }
        struct foreign foreign = { slice.tid, slice.start, slice.cpu, cpu, slice.time, row, 0 };
        if (slice.flags & SLICE_MARKER && slice.cpu != NO_ID && cpu != NO_ID && cpu != slice.cpu)
            table_append(predicted, &foreign);
    }
}

struct table *schedule_predict_foreign(const struct schedule *claimed, const struct survey *survey)
{
    struct table *predicted = table_new(table_pager(claimed->runs), sizeof(struct foreign));
    for (size_t i = 0; i < survey->threads.count; i++) {
        if (!survey->threads.items[i].ambiguous)
            predict_thread(claimed, survey, &survey->threads.items[i], predicted);
    }
    return predicted;
}

/* The marker that an entry stands for if its start has wrapped. False if it has not. */
static bool find_unwrapped(const struct survey *survey, const struct entry *entry,
                           struct slice *marker)
{
    const struct trace *trace = survey->trace;
    const struct thread *thread = survey_thread(survey, entry->tid);
    if (!thread || thread->instructions < trace->chunk_instructions)
        return false;
    uint64_t time = clock_time(&trace->clock, entry->timestamp,
                               thread->start_time + (thread->end_time - thread->start_time) / 2);
    bool found = false;
    for (uint64_t end = survey_find_time(survey, thread, time) + 1; end > thread->first; end--) {
        struct slice slice = slice_at(survey->slices, end - 1);
        if (slice.time != time)
            break;
        if (slice.flags & SLICE_MARKER && slice.cpu == entry->cpu &&
            slice.start % trace->chunk_instructions == entry->start) {
            *marker = slice;
            found = true;
        }
    }
    return found && marker->start != entry->start;
}

uint64_t claim_unwrap(struct claim *claim, const struct survey *survey, bool repair,
                      struct place *first)
{
    *first = place_nowhere();
    /* The fault wraps every entry, so one large start rules it out. */
    for (uint64_t i = 0; i < table_count(claim->entries); i++) {
        if (entry_at(claim->entries, i).start >= survey->trace->chunk_instructions)
            return 0;
    }
    uint64_t wrapped = 0;
    for (uint64_t i = 0; i < table_count(claim->entries); i++) {
        struct entry entry = entry_at(claim->entries, i);
        struct slice marker = { 0 };
        if (!find_unwrapped(survey, &entry, &marker))
            continue;
        wrapped++;
        if (marker.time < first->time)
            *first = slice_place(&marker);
        entry.start = marker.start;
        if (repair)
            table_write(claim->entries, i, 1, &entry);
    }
    return wrapped;
}
