#include "weft/analysis/thread_diff.h"

struct thread_totals thread_totals_none(void)
{
    struct thread_totals totals = { .tid = NO_ID, .start_time = UNKNOWN };
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        totals.measures[i] = UNKNOWN;
    return totals;
}

static struct thread_totals totals_of(struct recording recording, const struct thread_ref *thread)
{
    const struct snapshot *snapshot = recording.snapshot;
    struct thread own = snapshot_thread_row(snapshot, thread);
    struct thread_totals totals = thread_totals_none();
    totals.tid = thread->tid;
    totals.start_time = thread->start_time;
    totals.measures[MEASURE_INSTRUCTIONS] = thread->instructions;
    if (thread->start_time != UNKNOWN)
        totals.measures[MEASURE_RUNNING_NS] = totals.measures[MEASURE_WAITING_NS] = 0;
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct index_entry entry = index_entry_at(snapshot->entries, row);
        uint64_t ns = clock_elapsed_ns(&snapshot->trace->clock, entry.time, entry.end_time);
        uint64_t *sum =
            &totals.measures[entry.length > 0 ? MEASURE_RUNNING_NS : MEASURE_WAITING_NS];
        if (ns != UNKNOWN)
            *sum = sat_add(*sum, ns);
    }
    if (own.cpu_count != UNKNOWN)
        totals.measures[MEASURE_SWITCHES] = schedule_seek(recording.markers, thread->tid, UNKNOWN) -
                                            schedule_seek(recording.markers, thread->tid, 0);
    totals.measures[MEASURE_MIGRATIONS] = own.migrations;
    totals.measures[MEASURE_CPUS] = own.cpu_count;
    return totals;
}

static int by_creation(const void *left, const void *right)
{
    const struct thread_totals *a = left;
    const struct thread_totals *b = right;
    ORDER_BY(a->start_time, b->start_time);
    ORDER_BY(a->tid, b->tid);
    return 0;
}

/* True if both have the same tids, as two windows of one process do. */
static bool have_same_tids(const struct snapshot *a, const struct snapshot *b)
{
    bool are_same = a->threads.count == b->threads.count;
    for (size_t i = 0; i < a->threads.count && are_same; i++)
        are_same = a->threads.items[i].tid == b->threads.items[i].tid;
    return are_same;
}

struct thread_diff thread_diff_of(struct recording a, struct recording b)
{
    const struct recording recordings[SIDE_COUNT] = { a, b };
    struct pager *pager = table_pager(a.snapshot->entries);
    struct thread_diff thread_diff = { .rows = table_new(pager, sizeof(struct thread_pair)),
                                       .are_by_tid = have_same_tids(a.snapshot, b.snapshot),
                                       .equality = EQUALITY_DIFFERENT };
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct snapshot *snapshot = recordings[side].snapshot;
        struct table *threads = table_new(pager, sizeof(struct thread_totals));
        for (size_t i = 0; i < snapshot->threads.count; i++) {
            struct thread_totals totals = totals_of(recordings[side], &snapshot->threads.items[i]);
            table_append(threads, &totals);
        }
        if (!thread_diff.are_by_tid)
            table_sort(threads, by_creation);
        for (uint64_t row = 0; row < table_count(threads); row++) {
            struct thread_pair pair = { { thread_totals_none(), thread_totals_none() } };
            if (row < table_count(thread_diff.rows))
                pair = thread_pair_at(thread_diff.rows, row);
            pair.sides[side] = thread_totals_at(threads, row);
            table_write(thread_diff.rows, row, 1, &pair);
        }
        table_free(threads);
    }
    return thread_diff;
}

struct str512 thread_diff_verdict(const struct thread_diff *thread_diff)
{
    if (!thread_diff->are_by_name)
        return str512_printf("These are different runs, so their threads are paired %s.",
                             thread_diff->are_by_tid ? "by tid" : "in order of creation");
    if (thread_diff->equality == EQUALITY_DIFFERENT)
        return str512_printf(
            "Threads are paired by name. Those whose running and waiting changed most come first.");
    struct str512 text = str512_printf("The captures are equal in every thread's totals.");
    if (thread_diff->equality == EQUALITY_UNKNOWN)
        text = str512_printf(
            "No total differs, but the captures cannot be called equal%s.",
            thread_diff->compared_percent < 50 ? "" : ": events are missing or unreliable");
    str512_append(&text, " Times were compared for the threads of %u%% of the runs.",
                  thread_diff->compared_percent);
    return text;
}
