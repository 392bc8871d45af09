/* Makes the timeline's lanes for a diff.
 *
 * Each side's runs are drawn at the times when the recording ran the same instructions. Equal work
 * thus lines up exactly, and only what is displaced stands out. */
#include <stdlib.h>

#include "weft/replay/diff.h"

static uint64_t time_within(const struct index_entry *entry, uint64_t ordinal)
{
    if (entry->end_time == UNKNOWN || entry->end_time < entry->time)
        return entry->time;
    return entry->time +
           scale_u64(entry->end_time - entry->time, ordinal - entry->start, entry->length);
}

/* Adds a copy of `span` for each index entry that holds some of the instructions (from, to]. */
static void add_range(struct lanes *lanes, const struct snapshot *snapshot, struct span span,
                      uint64_t from, uint64_t to)
{
    const struct thread_ref *thread = snapshot_thread(snapshot, span.tid);
    if (!thread || from >= min_u64(to, thread->instructions))
        return;
    for (span.entry = snapshot_find_instruction(snapshot, thread, from + 1);
         span.entry < thread->end; span.entry++) {
        struct index_entry entry = index_entry_at(snapshot->entries, span.entry);
        if (entry.start >= to)
            break;
        span.start = time_within(&entry, max_u64(from, entry.start));
        span.end = time_within(&entry, to);
        if (entry.length > 0)
            lanes_add(lanes, span);
    }
}

/* Joins a thread's consecutive runs on one cpu, and moves `row` past them. Sides that split the
 * same work differently are then drawn alike. */
static struct run read_joined_run(const struct schedule *schedule, uint64_t *row)
{
    struct run run = run_at(schedule->runs, *row);
    while (++*row < table_count(schedule->runs)) {
        struct run next = run_at(schedule->runs, *row);
        if (next.tid != run.tid || next.cpu != run.cpu ||
            next.start != sat_add(run.start, run.length))
            break;
        run.length = sat_add(run.length, next.length);
    }
    return run;
}

static struct lanes *lanes_of_work(const struct snapshot *snapshot, const struct schedule *schedule)
{
    struct lanes *lanes = lanes_new(LANES_OF_CPUS, table_pager(snapshot->entries));
    /* Undo the benign shift, which would draw a sliver of every migration in the wrong lane. */
    uint64_t shift = schedule->as_traced ? 1 : 0;
    for (uint64_t row = 0; row < table_count(schedule->runs);) {
        struct run run = read_joined_run(schedule, &row);
        struct span span = { .lane = run.cpu, .tid = run.tid, .kind = SPAN_RUNNING };
        if (run.length > 0)
            add_range(lanes, snapshot, span, run.start > 0 ? run.start + shift : 0,
                      sat_add(sat_add(run.start, run.length), shift));
    }
    lanes_finish(lanes);
    return lanes;
}

static struct lanes *lanes_of_marks(const struct diff *diff, enum side side)
{
    const struct snapshot *snapshot = diff->recording.snapshot;
    struct lanes *lanes = lanes_new(LANES_OF_CPUS, table_pager(snapshot->entries));
    for (uint64_t i = 0; i < diff->real_count; i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        struct span span = {
            .lane = divergence.cpus[side],
            .start = divergence.location.time,
            .tid = divergence.tid,
            .entry = UNKNOWN,
            .kind = divergence.kind == DIVERGENCE_FOREIGN_MARKER ? SPAN_FOREIGN : SPAN_DIVERGENT,
        };
        if (span.kind == SPAN_DIVERGENT)
            add_range(lanes, snapshot, span, divergence.instruction - 1,
                      divergence.instruction - 1 + divergence.length);
        else if (divergence.side == side)
            lanes_add(lanes, span);
    }
    lanes_finish(lanes);
    return lanes;
}

static void list_cpus(struct diff_lanes *lanes)
{
    const struct lanes *all[] = { lanes->work[SIDE_A], lanes->work[SIDE_B], lanes->marks[SIDE_A],
                                  lanes->marks[SIDE_B] };
    for (size_t set = 0; set < LENGTH(all); set++) {
        for (size_t i = 0; i < all[set]->list.count; i++) {
            int64_t cpu = all[set]->list.items[i].id;
            size_t first = 0;
            while (!lanes_find(all[first], cpu))
                first++;
            if (first == set)
                VECTOR_PUSH(&lanes->cpus, cpu);
        }
    }
    VECTOR_SORT(&lanes->cpus, compare_ids);
}

struct diff_lanes *diff_lanes_new(const struct diff *diff)
{
    struct diff_lanes *lanes = memory_zeroed(1, sizeof *lanes);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        lanes->work[side] = lanes_of_work(diff->recording.snapshot, diff->sides[side]);
        lanes->marks[side] = lanes_of_marks(diff, side);
    }
    list_cpus(lanes);
    return lanes;
}

void diff_lanes_free(struct diff_lanes *lanes)
{
    if (!lanes)
        return;
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        lanes_free(lanes->work[side]);
        lanes_free(lanes->marks[side]);
    }
    free(lanes->cpus.items);
    free(lanes);
}
