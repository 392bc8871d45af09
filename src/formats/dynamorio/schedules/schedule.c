#include "weft/formats/schedule.h"

#include <stdlib.h>

struct schedule *schedule_new(enum schedule_source source, const char *name, struct pager *pager)
{
    struct schedule *schedule = memory_zeroed(1, sizeof *schedule);
    schedule->source = source;
    schedule->name = name;
    schedule->runs = table_new(pager, sizeof(struct run));
    if (source == SCHEDULE_FROM_REPLAY) {
        schedule->foreign = table_new(pager, sizeof(struct foreign_marker));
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

static struct schedule *schedule_of_capture(const struct snapshot *snapshot)
{
    struct schedule *schedule =
        schedule_new(SCHEDULE_FROM_MARKERS, "switches", table_pager(snapshot->entries));
    for (uint64_t row = 0; row < table_count(snapshot->entries); row++) {
        struct index_entry entry = index_entry_at(snapshot->entries, row);
        table_append(schedule->runs, &(struct run){ entry.tid, entry.cpu, UNKNOWN, UNKNOWN,
                                                    entry.time, entry.record, row, NO_ID, 0 });
    }
    return schedule;
}

struct schedule *schedule_of(const struct snapshot *snapshot)
{
    const struct trace *trace = snapshot->trace;
    if (trace_is_capture(trace))
        return schedule_of_capture(snapshot);
    if (trace->sharding == BY_THREAD)
        return schedule_from_markers(snapshot);
    if (trace->sharding == BY_CORE)
        return schedule_from_replay(snapshot, snapshot, NULL);
    if (trace->sharding == BY_OUTPUT) {
        struct sched_log *sched_log = sched_log_load(trace, table_pager(snapshot->entries));
        struct schedule *schedule = schedule_from_sched_log(sched_log, snapshot);
        sched_log_free(sched_log);
        return schedule;
    }
    enum schedule_file_kind kind = trace->schedule_file_paths[SCHEDULE_FILE_BY_CPU]
                                       ? SCHEDULE_FILE_BY_CPU
                                       : SCHEDULE_FILE_SERIAL;
    struct schedule_file *schedule_file =
        schedule_file_load(trace, kind, table_pager(snapshot->entries));
    struct schedule *schedule = schedule_from_file(schedule_file, NULL);
    schedule_file_free(schedule_file);
    return schedule;
}

char *schedule_mapping_text(const struct schedule *schedule)
{
    size_t size = (schedule->mapping.count + 1) * sizeof(struct str64);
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
    ORDER_BY(a->entry, b->entry);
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

static bool starts_by_entry(const void *row, const void *entry)
{
    return ((const struct run *)row)->entry <= *(const uint64_t *)entry;
}

uint64_t schedule_run_of_entry(const struct schedule *schedule, uint64_t entry)
{
    return table_search(schedule->runs, 0, table_count(schedule->runs), starts_by_entry, &entry) -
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
        uint64_t end = max_u64(covered, run.start + run.length);
        if (run.start < covered) {
            struct run repeat = run;
            repeat.length = min_u64(run.length, covered - run.start);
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
