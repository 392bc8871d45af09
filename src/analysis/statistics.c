#include "weft/analysis/statistics.h"

#include <stdlib.h>

#include "weft/base/map.h"

enum {
    ROWS_PER_UPDATE = 4096
};

/* A stint, as its cpu sees it. */
struct visit {
    int64_t cpu, tid;
    uint64_t order, row;
    bool is_voluntary;
    bool is_left; /* within the times */
    bool follows_idle, precedes_idle;
};

TABLE_OF(visit)

struct counting {
    const struct snapshot *snapshot;
    struct interval times;
    struct statistics *statistics;
    struct map cpus;    /* workloads */
    struct map seen_on; /* for each cpu, the latest thread */
    struct table *visits;
};

static void add_to(struct histogram *histogram, uint64_t value)
{
    if (value != UNKNOWN)
        histogram->bins[value ? 64 - __builtin_clzll(value) : 0]++;
}

static bool is_within(const struct counting *counting, const struct index_entry *entry)
{
    uint64_t end = trace_is_capture(counting->snapshot->trace) ? entry->end_time : entry->time;
    return interval_is_any(counting->times) ||
           (entry->time <= counting->times.last && end >= counting->times.first);
}

static bool is_record_before(const void *row, const void *record)
{
    return ((const struct index_entry *)row)->record < *(const uint64_t *)record;
}

/* Only a core's own stream shows where it was idle. */
static bool is_beside_idle(const struct snapshot *snapshot, uint64_t row, int step)
{
    if (snapshot->trace->sharding != BY_CORE)
        return false;
    struct index_entry entry = index_entry_at(snapshot->entries, row);
    const struct snapshot_stream *stream = &snapshot->streams[entry.stream];
    uint64_t count = stream->summary.entry_count;
    uint64_t beside =
        table_search(stream->entries, 0, count, is_record_before, &entry.record) + (uint64_t)step;
    return beside < count && index_entry_at(stream->entries, beside).tid == NO_ID;
}

/* Adds a stint's index entries to a workload. False if none is within the times. */
static bool count_entries(struct counting *counting, uint64_t row, uint64_t end,
                          struct workload *work)
{
    const struct trace *trace = counting->snapshot->trace;
    bool has_any = false;
    for (; row < end; row++) {
        struct index_entry entry = index_entry_at(counting->snapshot->entries, row);
        /* One that only reaches into the times shows that the thread ran, but not how much. */
        has_any |= entry.length > 0 && entry.end_time != UNKNOWN &&
                   entry.time < counting->times.first && entry.end_time > counting->times.first &&
                   (row + 1 < end || trace->sharding == BY_THREAD);
        if (!is_within(counting, &entry))
            continue;
        has_any = true;
        work->instructions = sum_if_known(work->instructions, entry.length);
        work->syscalls += (entry.flags & INDEX_ENTRY_SYSCALL) != 0;
        work->blocking_syscalls +=
            entry.flags & INDEX_ENTRY_SYSCALL && entry.flags & INDEX_ENTRY_BLOCKING;
        if (trace_is_capture(trace))
            work->busy_ns += sat_sub(min_u64(entry.end_time, counting->times.last),
                                     max_u64(entry.time, counting->times.first));
        else if (trace_has_instructions(trace))
            add_to(&counting->statistics->gaps_ns,
                   clock_elapsed_ns(&trace->clock, entry.time, entry.end_time));
    }
    return has_any;
}

static void add_workload(struct workload *sum, const struct workload *part)
{
    sum->runs += part->runs;
    sum->instructions = sum_if_known(sum->instructions, part->instructions);
    sum->switches += part->switches;
    sum->voluntary_switches += part->voluntary_switches;
    sum->to_thread += part->to_thread;
    sum->to_idle += part->to_idle;
    sum->from_idle += part->from_idle;
    sum->arrivals += part->arrivals;
    sum->syscalls += part->syscalls;
    sum->blocking_syscalls += part->blocking_syscalls;
    sum->busy_ns += part->busy_ns;
}

/* True if the thread is new on that cpu. */
static bool count_stint(struct counting *counting, uint64_t row, const struct stint *stint,
                        struct workload *work)
{
    const struct snapshot *snapshot = counting->snapshot;
    const struct location *location = &stint->location;
    struct visit visit = {
        .cpu = location->cpu,
        .tid = location->tid,
        .order = snapshot->trace->sharding == BY_THREAD ? location->time : location->record,
        .row = row,
        .is_voluntary = stint->end_reason == END_EXIT || stint->end_reason == END_BLOCKED,
        .is_left = interval_holds(counting->times, stint->end_time),
        .follows_idle =
            interval_holds(counting->times, location->time) && is_beside_idle(snapshot, row, -1),
        .precedes_idle = is_beside_idle(snapshot, stint->end_row - 1, 1),
    };
    table_append(counting->visits, &visit);
    counting->statistics->end_reasons[stint->end_reason] += visit.is_left;
    add_to(&counting->statistics->run_lengths,
           trace_is_capture(snapshot->trace)
               ? clock_elapsed_ns(&snapshot->trace->clock, location->time, stint->end_time)
               : stint->instructions);
    bool is_first;
    int64_t *latest = map_get_or_add(&counting->seen_on, (uint64_t)location->cpu, &is_first);
    struct workload *cpu = map_get_or_add(&counting->cpus, (uint64_t)location->cpu, NULL);
    is_first |= *latest != location->tid;
    *latest = location->tid;
    cpu->cpu = location->cpu;
    cpu->threads += is_first;
    add_workload(cpu, work);
    return is_first;
}

static bool count_thread(struct counting *counting, const struct schedule *markers,
                         const struct thread *thread, struct progress_cb progress)
{
    struct statistics *statistics = counting->statistics;
    uint64_t cpus = 0;
    int64_t before = NO_ID;
    for (uint64_t row = thread->first, stints = 0; row < thread->end; stints++) {
        struct stint stint = stint_from(counting->snapshot, markers, row);
        struct workload work = { .runs = 1,
                                 .arrivals = before != NO_ID && before != stint.location.cpu &&
                                             interval_holds(counting->times, stint.location.time) };
        if (count_entries(counting, row, stint.end_row, &work))
            cpus += count_stint(counting, row, &stint, &work);
        before = stint.location.cpu;
        row = stint.end_row;
        if (stints % ROWS_PER_UPDATE == 0 &&
            !progress_report(progress, row, table_count(counting->snapshot->entries)))
            return false;
    }
    statistics->total.threads += cpus > 0;
    statistics->cpus_per_thread.bins[min_u64(cpus, LENGTH(statistics->cpus_per_thread.bins) - 1)] +=
        cpus > 0;
    return true;
}

static int by_cpu_and_order(const void *left, const void *right)
{
    const struct visit *a = left;
    const struct visit *b = right;
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->order, b->order);
    ORDER_BY(a->row, b->row);
    return 0;
}

/* As in schedule_stats, going idle is a switch and coming back is none. */
static void count_switches(struct counting *counting)
{
    uint64_t count = table_count(counting->visits);
    table_sort(counting->visits, by_cpu_and_order);
    for (uint64_t i = 0; i < count; i++) {
        struct visit visit = visit_at(counting->visits, i);
        struct visit next = i + 1 < count ? visit_at(counting->visits, i + 1) : visit;
        struct workload *cpu = map_get_or_add(&counting->cpus, (uint64_t)visit.cpu, NULL);
        bool to_idle = visit.is_left && visit.precedes_idle;
        bool to_thread = !visit.precedes_idle && next.cpu == visit.cpu && next.tid != visit.tid &&
                         visit.cpu != NO_ID;
        bool is_switch =
            trace_is_capture(counting->snapshot->trace) ? visit.is_left : to_idle || to_thread;
        cpu->switches += is_switch;
        cpu->voluntary_switches += is_switch && visit.is_voluntary;
        cpu->to_thread += to_thread;
        cpu->to_idle += to_idle;
        cpu->from_idle += visit.follows_idle;
    }
}

static void forget_untold(const struct snapshot *snapshot, struct workload *work)
{
    const struct trace *trace = snapshot->trace;
    if (trace->sharding != BY_CORE)
        work->to_thread = work->to_idle = work->from_idle = UNKNOWN;
    if (!trace_has_instructions(trace))
        work->syscalls = work->blocking_syscalls = UNKNOWN;
    if (trace_is_capture(trace))
        work->instructions = UNKNOWN;
    if (!trace_is_capture(trace) || clock_is_counter(&trace->clock) ||
        snapshot->census.totals.is_thinned)
        work->busy_ns = UNKNOWN;
    if (snapshot->census.totals.has_shifted_states)
        work->voluntary_switches = UNKNOWN;
    if (trace_is_listing(trace))
        work->voluntary_switches = UNKNOWN;
}

static int by_cpu(const void *left, const void *right)
{
    ORDER_BY(((const struct workload *)left)->cpu, ((const struct workload *)right)->cpu);
    return 0;
}

static void sum_up(struct counting *counting)
{
    const struct snapshot *snapshot = counting->snapshot;
    struct statistics *statistics = counting->statistics;
    for (size_t i = 0; i < counting->cpus.count; i++) {
        struct workload *cpu = map_value(&counting->cpus, i);
        add_workload(&statistics->total, cpu);
        forget_untold(snapshot, cpu);
        if (cpu->cpu != NO_ID)
            VECTOR_PUSH(&statistics->cpus, *cpu);
    }
    VECTOR_SORT(&statistics->cpus, by_cpu);
    forget_untold(snapshot, &statistics->total);
    if (statistics->cpus.count == 0 && statistics->total.runs > 0 &&
        !trace_is_capture(snapshot->trace))
        statistics->total.switches = statistics->total.voluntary_switches =
            statistics->total.arrivals = UNKNOWN;
    for (uint64_t row = 0; row < snapshot->census.totals.delays; row++) {
        struct delay delay = delay_at(snapshot->census.log.delays, row);
        if (!interval_holds(counting->times, delay.ready_time))
            continue;
        if (delay.doubts)
            statistics->doubtful_delays++;
        else
            add_to(&statistics->gaps_ns, clock_ns(&snapshot->trace->clock, delay_ticks(&delay)));
    }
}

bool statistics_take(const struct snapshot *snapshot, const struct schedule *markers,
                     struct interval times, struct progress_cb progress,
                     struct statistics *statistics)
{
    struct counting counting = { snapshot,
                                 times,
                                 statistics,
                                 { .value_size = sizeof(struct workload) },
                                 { .value_size = sizeof(int64_t) },
                                 table_new(table_pager(snapshot->entries), sizeof(struct visit)) };
    *statistics = (struct statistics){ 0 };
    size_t counted = 0;
    while (counted < snapshot->threads.count &&
           count_thread(&counting, markers, &snapshot->threads.items[counted], progress))
        counted++;
    if (counted == snapshot->threads.count) {
        count_switches(&counting);
        sum_up(&counting);
    }
    table_free(counting.visits);
    map_clear(&counting.cpus);
    map_clear(&counting.seen_on);
    return counted == snapshot->threads.count;
}
