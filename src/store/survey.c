/* Building a survey. survey_query.c answers questions about one. */
#include "weft/survey.h"

#include <stdlib.h>

#include "survey_order.h"
#include "turns.h"
#include "weft/format.h"
#include "weft/map.h"
#include "weft/path.h"
#include "weft/turn_chain.h"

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
    *start = lesser(*start, time);
    *end = *end == UNKNOWN ? time : greater(*end, time);
}

static void add_to_totals(struct survey *survey, const struct summary *summary)
{
    survey->complete &= summary->done;
    survey->damaged |= summary->damaged;
    survey->records = capped_sum(survey->records, summary->records);
    survey->instructions = summary->instructions == UNKNOWN
                               ? UNKNOWN
                               : capped_sum(survey->instructions, summary->instructions);
    for (size_t i = 0; summary->counts && i < survey->trace->format->counter_count; i++)
        survey->counts[i] += summary->counts[i];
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
    map_obtain(&roll->admitted, (uint64_t)cpu, NULL);
    return true;
}

static void refuse_cpu(struct survey *survey, struct cpu_roll *roll, struct slice *slice)
{
    if (roll->refusal.count++ == 0)
        roll->refusal = finding_at(CHECK_PAST_LIMIT, slice_place(slice));
    survey->streams[slice->stream].summary.doubtful = survey->damaged = true;
    slice->cpu = NO_ID;
}

static void read_stream(struct survey *survey, struct index *index, uint32_t number,
                        bool takes_slices, struct cpu_roll *roll)
{
    const struct stream *stream = &survey->trace->streams.items[number];
    struct surveyed_stream *surveyed = &survey->streams[number];
    surveyed->slices = index_read(index, number, &surveyed->summary, &survey->findings);
    surveyed->cpu = NO_ID;
    add_to_totals(survey, &surveyed->summary);
    note_time(&survey->start_time, &survey->end_time, stream->time);
    admit_cpu(roll, stream->cpu);

    for (uint64_t i = 0; takes_slices && i < surveyed->summary.slice_count; i++) {
        struct slice slice = slice_at(surveyed->slices, i);
        if (slice.tid == NO_ID)
            continue;
        if (slice.flags & SLICE_MARKER && slice.cpu != NO_ID) {
            survey->cpus_are_cores &= slice.cpu == stream->id;
            if (!admit_cpu(roll, slice.cpu))
                refuse_cpu(survey, roll, &slice);
        }
        surveyed->has_work = true;
        table_append(survey->slices, &slice);
    }
}

static void read_streams(struct survey *survey, struct index *index, bool takes_slices)
{
    const struct trace *trace = survey->trace;
    /* Taken by tid, a thread-sharded trace's slices need no sorting. */
    VECTOR(struct thread) order = { 0 };
    for (uint32_t i = 0; i < trace->streams.count; i++)
        VECTOR_PUSH(&order, (struct thread){ .tid = trace->streams.items[i].id, .stream = i });
    VECTOR_SORT(&order, by_tid);

    struct cpu_roll roll = { .admitted.value_size = 1 };
    for (size_t i = 0; i < order.count; i++)
        read_stream(survey, index, order.items[i].stream, takes_slices, &roll);
    if (roll.refusal.count > 0)
        findings_add(&survey->findings, roll.refusal, "%s: %s; any further cpu counts as unknown",
                     path_name(trace->path), limit_passed(MAX_CPUS, "cpus").text);
    for (size_t i = 0; i < roll.admitted.count; i++)
        VECTOR_PUSH(&survey->recorded_cpus, (int64_t)roll.admitted.keys[i]);
    VECTOR_SORT(&survey->recorded_cpus, compare_ids);
    map_clear(&roll.admitted);
    free(order.items);
}

static void map_own_cores(struct survey *survey)
{
    size_t count = survey->trace->streams.count;
    int64_t *cpus = memory_zeroed(count, sizeof *cpus);
    survey_map_cores(survey, survey, (struct cpu_list){ 0 }, cpus);
    for (size_t i = 0; i < count; i++)
        survey->streams[i].cpu = cpus[i];
    free(cpus);
}

static struct thread new_thread(const struct survey *survey, int64_t tid, uint32_t stream,
                                uint64_t first)
{
    const struct stream *head = &survey->trace->streams.items[stream];
    bool is_own_stream = survey->trace->sharding == BY_THREAD;
    return (struct thread){
        .tid = tid,
        .pid = head->tid == tid ? head->pid : NO_ID,
        .stream = stream,
        .first = first,
        .end = first,
        .first_unnumbered = UNKNOWN,
        .instructions = trace_has_instructions(survey->trace) ? 0 : UNKNOWN,
        .start_time = UNKNOWN,
        .end_time = UNKNOWN,
        .done = is_own_stream ? survey->streams[stream].summary.done : survey->complete,
    };
}

/* The thread's own instructions before a slice. Its stream's count also covers holes. */
static uint64_t own_start(const struct survey *survey, const struct thread *thread,
                          const struct slice *slice)
{
    enum sharding sharding = survey->trace->sharding;
    bool is_own_stream = sharding == BY_THREAD && slice->stream == thread->stream &&
                         !survey->streams[slice->stream].summary.mixed;
    return !trace_has_instructions(survey->trace) || is_own_stream ? slice->instruction
                                                                   : thread->instructions;
}

static void add_slice(struct survey *survey, struct thread *thread, struct slice *slice,
                      const struct slice *previous)
{
    slice->start = own_start(survey, thread, slice);
    if (previous && !(slice->flags & SLICE_MARKER))
        slice->cpu = previous->cpu;
    int64_t cpu = survey_cpu_of(survey, slice);
    int64_t cpu_before = previous ? survey_cpu_of(survey, previous) : NO_ID;
    if (cpu != cpu_before && cpu != NO_ID && cpu_before != NO_ID) {
        slice->flags |= SLICE_MIGRATION;
        thread->migrations++;
    }
    if (slice->length != UNKNOWN)
        thread->instructions = slice->start + slice->length;
    thread->markers += (slice->flags & SLICE_MARKER) != 0;
    thread->ambiguous |= survey->trace->sharding == BY_THREAD && slice->stream != thread->stream;
    thread->doubtful |= survey->streams[slice->stream].summary.doubtful || thread->ambiguous;
    thread->goes_back |= previous && previous->time != UNKNOWN &&
                         (slice->time < previous->time || slice->time == UNKNOWN);
    if (slice->flags & SLICE_NEW_WINDOW)
        table_append(survey->window_starts, &thread->end);
    thread->end++;
    note_time(&thread->start_time, &thread->end_time, slice->time);
    note_time(&survey->start_time, &survey->end_time, slice->time);
    if (survey->has_simulated_clock) {
        note_time(&thread->start_time, &thread->end_time, slice->end_time);
        note_time(&survey->start_time, &survey->end_time, slice->end_time);
    }
}

/* Completes the slices of the thread that starts at a row. From `end_record` on, its tid is another
 * thread's. */
static struct thread follow_thread(struct survey *survey, uint64_t first, uint64_t end_record)
{
    struct slice slice = slice_at(survey->slices, first);
    struct slice previous;
    struct thread thread = new_thread(survey, slice.tid, slice.stream, first);
    struct map cpus = { .value_size = 1 };
    for (bool more = true; more;) {
        uint64_t row = thread.end;
        struct slice next = { .tid = NO_ID };
        if (row + 1 < table_count(survey->slices))
            next = slice_at(survey->slices, row + 1);
        more = next.tid == thread.tid && next.record < end_record;
        /* A simulator's cores each keep their own time. */
        bool same_clock = !survey->cpus_are_cores || !(next.flags & SLICE_TURN);
        if (!trace_is_capture(survey->trace) && !survey->has_simulated_clock)
            slice.end_time = more && same_clock ? next.time : UNKNOWN;
        add_slice(survey, &thread, &slice, row > first ? &previous : NULL);
        if (survey_cpu_of(survey, &slice) != NO_ID)
            map_obtain(&cpus, (uint64_t)survey_cpu_of(survey, &slice), NULL);
        table_write(survey->slices, row, 1, &slice);
        previous = slice;
        slice = next;
    }
    thread.cpu_count = cpus.count;
    map_clear(&cpus);
    return thread;
}

/* Before the scan reaches a stream, its header already names a thread. */
static void add_unscanned_threads(struct survey *survey)
{
    struct map known = { .value_size = 1 };
    for (size_t i = 0; i < survey->threads.count; i++)
        map_obtain(&known, (uint64_t)survey->threads.items[i].tid, NULL);
    for (uint32_t i = 0; i < survey->trace->streams.count; i++) {
        const struct stream *stream = &survey->trace->streams.items[i];
        bool added = false;
        if (stream->tid != NO_ID)
            map_obtain(&known, (uint64_t)stream->tid, &added);
        if (!added)
            continue;
        struct thread thread = new_thread(survey, stream->tid, i, 0);
        thread.start_time = thread.end_time = stream->time - survey->streams[i].clock_shift;
        thread.doubtful = survey->streams[i].summary.doubtful;
        VECTOR_PUSH(&survey->threads, thread);
    }
    VECTOR_SORT(&survey->threads, by_tid);
    map_clear(&known);
}

static void follow_threads(struct survey *survey)
{
    for (uint64_t row = 0; row < table_count(survey->slices);) {
        struct thread thread = follow_thread(survey, row, UNKNOWN);
        if (survey->trace->sharding == BY_CORE)
            thread.first_unnumbered = turn_chain_find_break(survey, &thread);
        VECTOR_PUSH(&survey->threads, thread);
        row = thread.end;
    }
    add_unscanned_threads(survey);
}

/* The thread of a row of the census, whose slices start at `*row` if it has any. */
static struct thread follow_task(struct survey *survey, uint64_t number, uint64_t *row)
{
    const struct table *tasks = survey->census.tasks;
    struct task task = task_at(tasks, number);
    struct task next = number + 1 < table_count(tasks) ? task_at(tasks, number + 1) : task;
    uint64_t end_record =
        next.tid == task.tid && next.first_record > task.first_record ? next.first_record : UNKNOWN;
    struct slice slice = { .tid = NO_ID };
    while (*row < table_count(survey->slices) &&
           (slice = slice_at(survey->slices, *row)).tid < task.tid)
        ++*row;
    struct thread thread = slice.tid == task.tid && slice.record < end_record
                               ? follow_thread(survey, *row, end_record)
                               : new_thread(survey, task.tid, 0, *row);
    *row = thread.end;
    thread.pid = task.pid;
    thread.migrations = task.migrations;
    thread.cpu_count = task.cpu_count;
    thread.start_time = task.first_time;
    thread.end_time = task.last_time;
    return thread;
}

/* A census has every thread that the slices have, and those that never ran too. */
static void adopt_census(struct survey *survey)
{
    const struct census *census = &survey->census;
    for (uint64_t number = 0, row = 0; number < table_count(census->tasks); number++) {
        struct thread thread = follow_task(survey, number, &row);
        VECTOR_PUSH(&survey->threads, thread);
    }
    survey->recorded_cpus.count = 0;
    for (size_t i = 0; i < census->cpus.count; i++)
        VECTOR_PUSH(&survey->recorded_cpus, census->cpus.items[i].cpu);
    survey->start_time = census->totals.first_time;
    survey->end_time = census->totals.last_time;
}

static void forget_unplaced(struct survey *survey)
{
    for (size_t i = 0; i < survey->threads.count; i++) {
        struct thread *thread = &survey->threads.items[i];
        if (thread->cpu_count == 0)
            thread->cpu_count = thread->migrations = UNKNOWN;
    }
}

/* A capture's threads have no streams of their own, for which memory would be set aside. */
static uint64_t reserved_bytes(const struct survey *survey)
{
    return table_count(survey->census.tasks) * sizeof(struct thread);
}

struct survey *survey_take(const struct trace *trace, struct index *index, enum survey_depth depth)
{
    struct survey *survey = memory_zeroed(1, sizeof *survey);
    survey->trace = trace;
    survey->complete = true;
    survey->cpus_are_cores = trace->sharding == BY_CORE;
    survey->start_time = survey->end_time = UNKNOWN;
    survey->slices = table_new(index_pager(index), sizeof(struct slice));
    survey->window_starts = table_new(index_pager(index), sizeof(uint64_t));
    survey->streams = memory_zeroed(trace->streams.count, sizeof *survey->streams);
    findings_copy(&survey->findings, &trace->findings);
    survey->damaged = findings_with_severity(&trace->findings, SEVERITY_ERROR) > 0;

    read_streams(survey, index, depth == SURVEY_WHOLE || !trace_is_capture(trace));
    if (trace->sharding == BY_CORE) {
        map_own_cores(survey);
        turns_arrange(survey);
    }
    table_sort(survey->slices, slice_compare_by_thread);
    survey->census = index_read_census(index);
    pager_reserve(index_pager(index), reserved_bytes(survey));
    if (trace_is_capture(trace))
        adopt_census(survey);
    else
        follow_threads(survey);
    forget_unplaced(survey);
    if (!trace_has_instructions(trace) && !trace_is_flat(trace))
        survey->instructions = UNKNOWN;
    if (survey->complete && trace->format->correct_totals)
        trace->format->correct_totals(trace, survey->counts);
    return survey;
}

void survey_free(struct survey *survey)
{
    if (!survey)
        return;
    pager_release(table_pager(survey->slices), reserved_bytes(survey));
    table_free(survey->slices);
    table_free(survey->window_starts);
    for (size_t i = 0; i < survey->trace->streams.count; i++)
        table_free(survey->streams[i].own_slices);
    findings_clear(&survey->findings);
    census_clear(&survey->census);
    free(survey->threads.items);
    free(survey->recorded_cpus.items);
    free(survey->streams);
    free(survey);
}
