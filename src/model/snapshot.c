/* Building a snapshot. snapshot_query.c answers questions about one. */
#include "weft/model/snapshot.h"

#include <stdlib.h>

#include "snapshot_order.h"
#include "turns.h"
#include "weft/base/map.h"
#include "weft/base/path.h"
#include "weft/model/format.h"
#include "weft/model/turn_chain.h"

static int by_tid(const void *left, const void *right)
{
    const struct thread *a = left;
    const struct thread *b = right;
    ORDER_BY(a->tid, b->tid);
    return 0;
}

static void note_time(uint64_t *start, uint64_t *end, uint64_t time)
{
    if (time == UNKNOWN)
        return;
    *start = min_u64(*start, time);
    *end = *end == UNKNOWN ? time : max_u64(*end, time);
}

static void add_to_totals(struct snapshot *snapshot, const struct summary *summary)
{
    snapshot->complete &= summary->done;
    snapshot->damaged |= summary->damaged;
    snapshot->records = sat_add(snapshot->records, summary->records);
    snapshot->instructions = summary->instructions == UNKNOWN
                                 ? UNKNOWN
                                 : sat_add(snapshot->instructions, summary->instructions);
    for (size_t i = 0; summary->counts && i < snapshot->trace->format->counter_count; i++)
        snapshot->counts[i] += summary->counts[i];
}

struct cpu_roll {
    struct map admitted;
    struct finding refusal; /* its count is that of the markers which name further cpus */
};

/* Lanes, statistics and diffs keep something for each cpu, and so this bounds them all. */
static bool admit_cpu(struct cpu_roll *roll, int64_t cpu)
{
    if (cpu == NO_ID)
        return true;
    if (roll->admitted.count == MAX_CPUS)
        return map_find(&roll->admitted, (uint64_t)cpu) != NULL;
    map_get_or_add(&roll->admitted, (uint64_t)cpu, NULL);
    return true;
}

static void refuse_cpu(struct snapshot *snapshot, struct cpu_roll *roll, struct index_entry *entry)
{
    if (roll->refusal.count++ == 0)
        roll->refusal = finding_at(CHECK_PAST_LIMIT, index_entry_location(entry));
    snapshot->streams[entry->stream].summary.doubtful = snapshot->damaged = true;
    entry->cpu = NO_ID;
}

static void read_stream(struct snapshot *snapshot, struct index *index, uint32_t number,
                        bool takes_entries, struct cpu_roll *roll)
{
    const struct stream *stream = &snapshot->trace->streams.items[number];
    struct snapshot_stream *part = &snapshot->streams[number];
    part->entries = index_read(index, number, &part->summary, &snapshot->findings);
    part->cpu = NO_ID;
    add_to_totals(snapshot, &part->summary);
    note_time(&snapshot->start_time, &snapshot->end_time, stream->time);
    admit_cpu(roll, stream->cpu);

    for (uint64_t i = 0; takes_entries && i < part->summary.entry_count; i++) {
        struct index_entry entry = index_entry_at(part->entries, i);
        if (entry.tid == NO_ID)
            continue;
        if (entry.flags & INDEX_ENTRY_MARKER && entry.cpu != NO_ID) {
            snapshot->cpus_are_cores &= entry.cpu == stream->id;
            if (!admit_cpu(roll, entry.cpu))
                refuse_cpu(snapshot, roll, &entry);
        }
        part->has_work = true;
        table_append(snapshot->entries, &entry);
    }
}

static void read_streams(struct snapshot *snapshot, struct index *index, bool takes_entries)
{
    const struct trace *trace = snapshot->trace;
    /* Taken by tid, a thread-sharded trace's index entries need no sorting. */
    VECTOR(struct thread) order = { 0 };
    for (uint32_t i = 0; i < trace->streams.count; i++)
        VECTOR_PUSH(&order, (struct thread){ .tid = trace->streams.items[i].id, .stream = i });
    VECTOR_SORT(&order, by_tid);

    struct cpu_roll roll = { .admitted.value_size = 1 };
    for (size_t i = 0; i < order.count; i++)
        read_stream(snapshot, index, order.items[i].stream, takes_entries, &roll);
    if (roll.refusal.count > 0)
        findings_add(&snapshot->findings, roll.refusal, "%s: %s; any further cpu counts as unknown",
                     path_name(trace->path), limit_passed(MAX_CPUS, "cpus").text);
    for (size_t i = 0; i < roll.admitted.count; i++)
        VECTOR_PUSH(&snapshot->recorded_cpus, (int64_t)roll.admitted.keys[i]);
    VECTOR_SORT(&snapshot->recorded_cpus, compare_ids);
    map_clear(&roll.admitted);
    free(order.items);
}

static void map_own_cores(struct snapshot *snapshot)
{
    size_t count = snapshot->trace->streams.count;
    int64_t *cpus = memory_zeroed(count, sizeof *cpus);
    snapshot_map_cores(snapshot, snapshot, (struct cpu_list){ 0 }, cpus);
    for (size_t i = 0; i < count; i++)
        snapshot->streams[i].cpu = cpus[i];
    free(cpus);
}

static struct thread new_thread(const struct snapshot *snapshot, int64_t tid, uint32_t stream,
                                uint64_t first)
{
    const struct stream *head = &snapshot->trace->streams.items[stream];
    bool is_own_stream = snapshot->trace->sharding == BY_THREAD;
    return (struct thread){
        .tid = tid,
        .pid = head->tid == tid ? head->pid : NO_ID,
        .stream = stream,
        .first = first,
        .end = first,
        .first_unnumbered = UNKNOWN,
        .instructions = trace_has_instructions(snapshot->trace) ? 0 : UNKNOWN,
        .start_time = UNKNOWN,
        .end_time = UNKNOWN,
        .done = is_own_stream ? snapshot->streams[stream].summary.done : snapshot->complete,
    };
}

/* The thread's own instructions before an index entry. Its stream's count also covers holes. */
static uint64_t own_start(const struct snapshot *snapshot, const struct thread *thread,
                          const struct index_entry *entry)
{
    enum sharding sharding = snapshot->trace->sharding;
    bool is_own_stream = sharding == BY_THREAD && entry->stream == thread->stream &&
                         !snapshot->streams[entry->stream].summary.mixed;
    return !trace_has_instructions(snapshot->trace) || is_own_stream ? entry->instruction
                                                                     : thread->instructions;
}

static void add_entry(struct snapshot *snapshot, struct thread *thread, struct index_entry *entry,
                      const struct index_entry *previous)
{
    entry->start = own_start(snapshot, thread, entry);
    if (previous && !(entry->flags & INDEX_ENTRY_MARKER))
        entry->cpu = previous->cpu;
    int64_t cpu = snapshot_cpu_of(snapshot, entry);
    int64_t cpu_before = previous ? snapshot_cpu_of(snapshot, previous) : NO_ID;
    if (cpu != cpu_before && cpu != NO_ID && cpu_before != NO_ID) {
        entry->flags |= INDEX_ENTRY_MIGRATION;
        thread->migrations++;
    }
    if (entry->length != UNKNOWN)
        thread->instructions = entry->start + entry->length;
    thread->markers += (entry->flags & INDEX_ENTRY_MARKER) != 0;
    thread->ambiguous |= snapshot->trace->sharding == BY_THREAD && entry->stream != thread->stream;
    thread->doubtful |= snapshot->streams[entry->stream].summary.doubtful || thread->ambiguous;
    thread->goes_back |= previous && previous->time != UNKNOWN &&
                         (entry->time < previous->time || entry->time == UNKNOWN);
    if (entry->flags & INDEX_ENTRY_NEW_WINDOW)
        table_append(snapshot->window_starts, &thread->end);
    thread->end++;
    note_time(&thread->start_time, &thread->end_time, entry->time);
    note_time(&snapshot->start_time, &snapshot->end_time, entry->time);
    if (snapshot->has_simulated_clock) {
        note_time(&thread->start_time, &thread->end_time, entry->end_time);
        note_time(&snapshot->start_time, &snapshot->end_time, entry->end_time);
    }
}

/* Completes the index entries of the thread that starts at a row. From `end_record` on, its tid is
 * another thread's. */
static struct thread follow_thread(struct snapshot *snapshot, uint64_t first, uint64_t end_record)
{
    struct index_entry entry = index_entry_at(snapshot->entries, first);
    struct index_entry previous;
    struct thread thread = new_thread(snapshot, entry.tid, entry.stream, first);
    struct map cpus = { .value_size = 1 };
    for (bool more = true; more;) {
        uint64_t row = thread.end;
        struct index_entry next = { .tid = NO_ID };
        if (row + 1 < table_count(snapshot->entries))
            next = index_entry_at(snapshot->entries, row + 1);
        more = next.tid == thread.tid && next.record < end_record;
        /* A simulator's cores each keep their own time. */
        bool same_clock = !snapshot->cpus_are_cores || !(next.flags & INDEX_ENTRY_TURN);
        if (!trace_is_capture(snapshot->trace) && !snapshot->has_simulated_clock)
            entry.end_time = more && same_clock ? next.time : UNKNOWN;
        add_entry(snapshot, &thread, &entry, row > first ? &previous : NULL);
        if (snapshot_cpu_of(snapshot, &entry) != NO_ID)
            map_get_or_add(&cpus, (uint64_t)snapshot_cpu_of(snapshot, &entry), NULL);
        table_write(snapshot->entries, row, 1, &entry);
        previous = entry;
        entry = next;
    }
    thread.cpu_count = cpus.count;
    map_clear(&cpus);
    return thread;
}

/* Before the scan reaches a stream, its header already names a thread. */
static void add_unscanned_threads(struct snapshot *snapshot)
{
    struct map known = { .value_size = 1 };
    for (size_t i = 0; i < snapshot->threads.count; i++)
        map_get_or_add(&known, (uint64_t)snapshot->threads.items[i].tid, NULL);
    for (uint32_t i = 0; i < snapshot->trace->streams.count; i++) {
        const struct stream *stream = &snapshot->trace->streams.items[i];
        bool added = false;
        if (stream->tid != NO_ID)
            map_get_or_add(&known, (uint64_t)stream->tid, &added);
        if (!added)
            continue;
        struct thread thread = new_thread(snapshot, stream->tid, i, 0);
        thread.start_time = thread.end_time = stream->time - snapshot->streams[i].clock_shift;
        thread.doubtful = snapshot->streams[i].summary.doubtful;
        VECTOR_PUSH(&snapshot->threads, thread);
    }
    VECTOR_SORT(&snapshot->threads, by_tid);
    map_clear(&known);
}

static void follow_threads(struct snapshot *snapshot)
{
    for (uint64_t row = 0; row < table_count(snapshot->entries);) {
        struct thread thread = follow_thread(snapshot, row, UNKNOWN);
        if (snapshot->trace->sharding == BY_CORE)
            thread.first_unnumbered = turn_chain_find_break(snapshot, &thread);
        VECTOR_PUSH(&snapshot->threads, thread);
        row = thread.end;
    }
    add_unscanned_threads(snapshot);
}

/* The thread of a row of the census, whose index entries start at `*row` if it has any. */
static struct thread follow_task(struct snapshot *snapshot, uint64_t number, uint64_t *row)
{
    const struct table *tasks = snapshot->census.tasks;
    struct task task = task_at(tasks, number);
    struct task next = number + 1 < table_count(tasks) ? task_at(tasks, number + 1) : task;
    uint64_t end_record =
        next.tid == task.tid && next.first_record > task.first_record ? next.first_record : UNKNOWN;
    struct index_entry entry = { .tid = NO_ID };
    while (*row < table_count(snapshot->entries) &&
           (entry = index_entry_at(snapshot->entries, *row)).tid < task.tid)
        ++*row;
    struct thread thread = entry.tid == task.tid && entry.record < end_record
                               ? follow_thread(snapshot, *row, end_record)
                               : new_thread(snapshot, task.tid, 0, *row);
    *row = thread.end;
    thread.pid = task.pid;
    thread.migrations = task.migrations;
    thread.cpu_count = task.cpu_count;
    thread.start_time = task.first_time;
    thread.end_time = task.last_time;
    return thread;
}

/* A census has every thread that the index entries have, and those that never ran too. */
static void adopt_census(struct snapshot *snapshot)
{
    const struct census *census = &snapshot->census;
    for (uint64_t number = 0, row = 0; number < table_count(census->tasks); number++) {
        struct thread thread = follow_task(snapshot, number, &row);
        VECTOR_PUSH(&snapshot->threads, thread);
    }
    snapshot->recorded_cpus.count = 0;
    for (size_t i = 0; i < census->cpus.count; i++)
        VECTOR_PUSH(&snapshot->recorded_cpus, census->cpus.items[i].cpu);
    snapshot->start_time = census->totals.first_time;
    snapshot->end_time = census->totals.last_time;
}

static void forget_unplaced(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        struct thread *thread = &snapshot->threads.items[i];
        if (thread->cpu_count == 0)
            thread->cpu_count = thread->migrations = UNKNOWN;
    }
}

/* A capture's threads have no streams of their own, for which memory would be set aside. */
static uint64_t reserved_bytes(const struct snapshot *snapshot)
{
    return table_count(snapshot->census.tasks) * sizeof(struct thread);
}

struct snapshot *snapshot_take(const struct trace *trace, struct index *index,
                               enum snapshot_depth depth)
{
    struct snapshot *snapshot = memory_zeroed(1, sizeof *snapshot);
    snapshot->trace = trace;
    snapshot->complete = true;
    snapshot->cpus_are_cores = trace->sharding == BY_CORE;
    snapshot->start_time = snapshot->end_time = UNKNOWN;
    snapshot->entries = table_new(index_pager(index), sizeof(struct index_entry));
    snapshot->window_starts = table_new(index_pager(index), sizeof(uint64_t));
    snapshot->streams = memory_zeroed(trace->streams.count, sizeof *snapshot->streams);
    findings_copy(&snapshot->findings, &trace->findings);
    snapshot->damaged = findings_with_severity(&trace->findings, SEVERITY_ERROR) > 0;

    read_streams(snapshot, index, depth == SNAPSHOT_WHOLE || !trace_is_capture(trace));
    if (trace->sharding == BY_CORE) {
        map_own_cores(snapshot);
        turns_arrange(snapshot);
    }
    table_sort(snapshot->entries, index_entry_compare_by_thread);
    snapshot->census = index_read_census(index);
    pager_reserve(index_pager(index), reserved_bytes(snapshot));
    if (trace_is_capture(trace))
        adopt_census(snapshot);
    else
        follow_threads(snapshot);
    forget_unplaced(snapshot);
    if (!trace_has_instructions(trace) && !trace_is_flat(trace))
        snapshot->instructions = UNKNOWN;
    if (snapshot->complete && trace->format->correct_totals)
        trace->format->correct_totals(trace, snapshot->counts);
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    pager_release(table_pager(snapshot->entries), reserved_bytes(snapshot));
    table_free(snapshot->entries);
    table_free(snapshot->window_starts);
    for (size_t i = 0; i < snapshot->trace->streams.count; i++)
        table_free(snapshot->streams[i].own_entries);
    findings_clear(&snapshot->findings);
    census_clear(&snapshot->census);
    free(snapshot->threads.items);
    free(snapshot->recorded_cpus.items);
    free(snapshot->streams);
    free(snapshot);
}
