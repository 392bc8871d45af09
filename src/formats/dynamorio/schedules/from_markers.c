/* The schedule that a trace's CPU_ID markers give.
 *
 * Each cpu's markers are put in the order that the converter uses. A run starts wherever a marker
 * is not the next of the same thread as the marker before it on that cpu. The converter starts an
 * entry only where the thread changes; the difference is the runs flagged RUN_RETURN. */
#include "weft/formats/dynamorio/schedules.h"
#include "weft/model/snapshot_build.h"

struct cpu_marker {
    int64_t cpu;
    uint64_t time;
    int64_t tid;
    uint64_t entry;
    uint64_t previous_entry; /* the entry of the thread's previous marker, or UNKNOWN */
};

TABLE_OF(cpu_marker)

static int by_cpu_and_time(const void *left, const void *right)
{
    const struct cpu_marker *a = left;
    const struct cpu_marker *b = right;
    ORDER_BY(a->cpu, b->cpu);
    /* The unknown cpu may be several cpus, so its markers are not ordered by time. */
    if (a->cpu != NO_ID)
        ORDER_BY(a->time, b->time);
    ORDER_BY(a->entry, b->entry);
    return 0;
}

static int by_entry(const void *left, const void *right)
{
    ORDER_BY(((const struct run *)left)->entry, ((const struct run *)right)->entry);
    return 0;
}

static struct table *list_cpu_markers(const struct snapshot *snapshot)
{
    struct table *markers = table_new(table_pager(snapshot->entries), sizeof(struct cpu_marker));
    struct cpu_marker latest = { .tid = NO_ID };
    for (uint64_t row = 0; row < table_count(snapshot->entries); row++) {
        struct index_entry entry = index_entry_at(snapshot->entries, row);
        bool same_thread = entry.tid == latest.tid;
        if (same_thread && !(entry.flags & INDEX_ENTRY_MARKER))
            continue;
        latest = (struct cpu_marker){ entry.cpu, entry.time, entry.tid, row,
                                      same_thread ? latest.entry : UNKNOWN };
        table_append(markers, &latest);
    }
    table_sort(markers, by_cpu_and_time);
    return markers;
}

static bool ties_with_another_thread(const struct cpu_marker *a, const struct cpu_marker *b)
{
    return a->cpu == b->cpu && a->time == b->time && a->tid != b->tid;
}

/* The next marker of another thread or time, or else the last of all. */
struct lookahead {
    uint64_t end; /* the index after it */
    struct cpu_marker marker;
};

/* Returns true if a marker ties with one of another thread. It looks past the markers of the same
 * thread and tick only once for all of them. */
static bool is_tied(const struct table *markers, uint64_t index, const struct cpu_marker *before,
                    struct lookahead *ahead)
{
    struct cpu_marker own = cpu_marker_at(markers, index);
    if (ahead->end <= index + 1)
        *ahead = (struct lookahead){ index + 1, own };
    while (ahead->end < table_count(markers) && ahead->marker.tid == own.tid &&
           ahead->marker.time == own.time)
        ahead->marker = cpu_marker_at(markers, ahead->end++);
    return ties_with_another_thread(&own, before) || ties_with_another_thread(&own, &ahead->marker);
}

static void start_runs(struct table *runs, const struct table *markers)
{
    struct cpu_marker before = { .cpu = NO_ID, .tid = NO_ID };
    struct lookahead ahead = { 0 };
    for (uint64_t i = 0; i < table_count(markers); i++) {
        struct cpu_marker now = cpu_marker_at(markers, i);
        bool same_thread = now.cpu == before.cpu && now.tid == before.tid;
        if (!same_thread || now.previous_entry != before.entry) {
            struct run run = run_unknown(now.tid, now.cpu);
            run.order = i;
            run.entry = now.entry;
            run.flags = (uint16_t)((same_thread ? RUN_RETURN : 0) |
                                   (is_tied(markers, i, &before, &ahead) ? RUN_TIED : 0));
            table_append(runs, &run);
        }
        before = now;
    }
    table_sort(runs, by_entry);
}

static void measure_runs(struct table *runs, const struct snapshot *snapshot)
{
    uint64_t count = table_count(runs);
    int64_t schedule_file_cpu = NO_ID;
    for (uint64_t i = 0; i < count; i++) {
        struct run run = run_at(runs, i);
        uint64_t end = i + 1 < count ? run_at(runs, i + 1).entry : table_count(snapshot->entries);
        snapshot_measure_run(snapshot, &run, end);
        for (uint64_t row = run.entry; row < end && run.length == 0; row++) {
            if (index_entry_at(snapshot->entries, row).flags & INDEX_ENTRY_REPEATS)
                run.flags |= RUN_REPEATS;
        }
        schedule_file_cpu = run.flags & RUN_RETURN ? schedule_file_cpu : run.cpu;
        run.schedule_file_cpu = schedule_file_cpu;
        table_write(runs, i, 1, &run);
    }
}

void markers_find_runs(const struct snapshot *snapshot, struct table *runs)
{
    struct table *markers = list_cpu_markers(snapshot);
    start_runs(runs, markers);
    table_free(markers);
    measure_runs(runs, snapshot);
}

struct schedule *schedule_from_markers(const struct snapshot *snapshot)
{
    struct schedule *schedule =
        schedule_new(SCHEDULE_FROM_MARKERS, "markers", table_pager(snapshot->entries));
    if (trace_has(snapshot->trace, CAP_THREAD_STREAMS) && table_count(snapshot->runs) > 0) {
        table_free(schedule->runs);
        schedule->runs = snapshot->runs;
        schedule->borrows_runs = true;
    } else if (trace_has(snapshot->trace, CAP_INSTRUCTIONS)) {
        markers_find_runs(snapshot, schedule->runs);
    }
    return schedule;
}
