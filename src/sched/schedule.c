#include "weft/schedule.h"

#include <stdlib.h>

struct schedule *schedule_new(enum account account, const char *name, struct pager *pager)
{
    struct schedule *schedule = memory_zeroed(1, sizeof *schedule);
    schedule->account = account;
    schedule->name = name;
    schedule->runs = table_new(pager, sizeof(struct run));
    if (account == ACCOUNT_REPLAY) {
        schedule->foreign = table_new(pager, sizeof(struct foreign));
        schedule->surplus = table_new(pager, sizeof(struct run));
    }
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    if (!schedule)
        return;
    table_free(schedule->runs);
    table_free(schedule->foreign);
    table_free(schedule->surplus);
    free(schedule->mapping.items);
    free(schedule);
}

static struct schedule *schedule_of_capture(const struct survey *survey)
{
    struct schedule *schedule =
        schedule_new(ACCOUNT_MARKERS, "switches", table_pager(survey->slices));
    for (uint64_t row = 0; row < table_count(survey->slices); row++) {
        struct slice slice = slice_at(survey->slices, row);
        table_append(schedule->runs, &(struct run){ slice.tid, slice.cpu, UNKNOWN, UNKNOWN,
                                                    slice.time, slice.record, row, NO_ID, 0 });
    }
    return schedule;
}

struct schedule *schedule_of(const struct survey *survey)
{
    const struct trace *trace = survey->trace;
    if (trace_is_capture(trace))
        return schedule_of_capture(survey);
    if (trace->sharding == BY_THREAD)
        return schedule_from_markers(survey);
    if (trace->sharding == BY_CORE)
        return schedule_from_replay(survey, survey, NULL);
    if (trace->sharding == BY_OUTPUT) {
        struct journal *journal = journal_load(trace, table_pager(survey->slices));
        struct schedule *schedule = schedule_from_journal(journal, survey);
        journal_free(journal);
        return schedule;
    }
    enum claim_kind kind = trace->claim_paths[CLAIM_BY_CPU] ? CLAIM_BY_CPU : CLAIM_SERIAL;
    struct claim *claim = claim_load(trace, kind, table_pager(survey->slices));
    struct schedule *schedule = schedule_from_claim(claim, NULL);
    claim_free(claim);
    return schedule;
}

char *schedule_mapping_text(const struct schedule *schedule)
{
    size_t size = (schedule->mapping.count + 1) * sizeof(struct word);
    char *text = memory_zeroed(size, 1);
    size_t length = (size_t)snprintf(text, size, "%sas traced, so stream=cpu is",
                                     schedule->as_traced ? "" : "not ");
    for (size_t i = 0; i < schedule->mapping.count; i++)
        length += (size_t)snprintf(text + length, size - length, " %s=%s",
                                   text_id(schedule->mapping.items[i].core).text,
                                   text_id(schedule->mapping.items[i].cpu).text);
    return text;
}

int run_compare(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->slice, b->slice);
    ORDER_BY(a->time, b->time);
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->order, b->order);
    return 0;
}

static bool starts_before(const void *row, const void *key)
{
    const struct run *run = row;
    const struct run *wanted = key;
    return run->tid != wanted->tid ? run->tid < wanted->tid : run->start < wanted->start;
}

uint64_t schedule_seek(const struct schedule *schedule, int64_t tid, uint64_t start)
{
    struct run wanted = { .tid = tid, .start = start };
    return table_search(schedule->runs, 0, table_count(schedule->runs), starts_before, &wanted);
}

bool schedule_find(const struct schedule *schedule, int64_t tid, uint64_t ordinal, struct run *run)
{
    uint64_t after = schedule_seek(schedule, tid, ordinal);
    if (after == 0)
        return false;
    *run = run_at(schedule->runs, after - 1);
    return run->tid == tid && ordinal - run->start <= run->length;
}

static bool starts_by_slice(const void *row, const void *slice)
{
    return ((const struct run *)row)->slice <= *(const uint64_t *)slice;
}

uint64_t schedule_run_of_slice(const struct schedule *schedule, uint64_t slice)
{
    return table_search(schedule->runs, 0, table_count(schedule->runs), starts_by_slice, &slice) -
           1;
}

bool schedule_starts_run(const struct schedule *schedule, int64_t tid, uint64_t start, int64_t cpu,
                         uint64_t time)
{
    for (uint64_t i = schedule_seek(schedule, tid, start); i < table_count(schedule->runs); i++) {
        struct run run = run_at(schedule->runs, i);
        if (run.tid != tid || run.start != start)
            break;
        if (run.cpu == cpu && (time == UNKNOWN || run.time == time))
            return true;
    }
    return false;
}

static int by_cpu(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->order, b->order);
    return run_compare(a, b);
}

struct table *schedule_by_cpu(const struct schedule *schedule)
{
    struct table *runs = table_new(table_pager(schedule->runs), sizeof(struct run));
    table_append_range(runs, schedule->runs, 0, table_count(schedule->runs));
    table_sort(runs, by_cpu);
    return runs;
}

static int by_extent(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->length > 0, b->length > 0);
    return run_compare(a, b);
}

void schedule_separate_repeats(struct schedule *schedule)
{
    table_sort(schedule->runs, by_extent);
    int64_t tid = NO_ID;
    uint64_t covered = 0;
    bool has_moved = false;
    for (uint64_t i = 0; i < table_count(schedule->runs); i++) {
        struct run run = run_at(schedule->runs, i);
        covered = run.tid == tid ? covered : 0;
        tid = run.tid;
        if (run.length == UNKNOWN)
            continue;
        uint64_t end = greater(covered, run.start + run.length);
        if (run.start < covered) {
            struct run repeat = run;
            repeat.length = lesser(run.length, covered - run.start);
            if (repeat.length > 0)
                table_append(schedule->surplus, &repeat);
            run.start = covered;
            run.length = end - covered;
            has_moved = true;
            table_write(schedule->runs, i, 1, &run);
        }
        covered = end;
    }
    if (has_moved)
        table_sort(schedule->runs, by_extent);
}
