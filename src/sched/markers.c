/* The schedule that a trace's CPU_ID markers give.
 *
 * Each cpu's markers are put in the order that the converter uses. A run starts wherever a marker
 * is not the next of the same thread as the marker before it on that cpu. The converter starts an
 * entry only where the thread changes; the difference is the runs flagged RUN_RETURN. */
#include "weft/schedule.h"

struct sighting {
    int64_t cpu;
    uint64_t time;
    int64_t tid;
    uint64_t slice;
    uint64_t previous_slice; /* of its thread's sighting before, or UNKNOWN */
};

TABLE_OF(sighting)

static int by_cpu_and_time(const void *left, const void *right)
{
    const struct sighting *a = left;
    const struct sighting *b = right;
    ORDER_BY(a->cpu, b->cpu);
    /* An unknown cpu is not one cpu, and threads do not take turns on it. */
    if (a->cpu != NO_ID)
        ORDER_BY(a->time, b->time);
    ORDER_BY(a->slice, b->slice);
    return 0;
}

static int by_slice(const void *left, const void *right)
{
    ORDER_BY(((const struct run *)left)->slice, ((const struct run *)right)->slice);
    return 0;
}

static struct table *list_sightings(const struct survey *survey)
{
    struct table *sightings = table_new(table_pager(survey->slices), sizeof(struct sighting));
    struct sighting latest = { .tid = NO_ID };
    for (uint64_t row = 0; row < table_count(survey->slices); row++) {
        struct slice slice = slice_at(survey->slices, row);
        bool same_thread = slice.tid == latest.tid;
        if (same_thread && !(slice.flags & SLICE_MARKER))
            continue;
        latest = (struct sighting){ slice.cpu, slice.time, slice.tid, row,
                                    same_thread ? latest.slice : UNKNOWN };
        table_append(sightings, &latest);
    }
    table_sort(sightings, by_cpu_and_time);
    return sightings;
}

static bool ties_with_another_thread(const struct sighting *a, const struct sighting *b)
{
    return a->cpu == b->cpu && a->time == b->time && a->tid != b->tid;
}

/* The first sighting of another thread or time, or else the last of all. */
struct lookahead {
    uint64_t end; /* the index after it */
    struct sighting sighting;
};

/* Looks past the other sightings of the same thread and tick, once for all of them. */
static bool is_tied(const struct table *sightings, uint64_t index, const struct sighting *before,
                    struct lookahead *ahead)
{
    struct sighting own = sighting_at(sightings, index);
    if (ahead->end <= index + 1)
        *ahead = (struct lookahead){ index + 1, own };
    while (ahead->end < table_count(sightings) && ahead->sighting.tid == own.tid &&
           ahead->sighting.time == own.time)
        ahead->sighting = sighting_at(sightings, ahead->end++);
    return ties_with_another_thread(&own, before) ||
           ties_with_another_thread(&own, &ahead->sighting);
}

static void start_runs(struct schedule *schedule, const struct table *sightings)
{
    struct sighting before = { .cpu = NO_ID, .tid = NO_ID };
    struct lookahead ahead = { 0 };
    for (uint64_t i = 0; i < table_count(sightings); i++) {
        struct sighting now = sighting_at(sightings, i);
        bool same_thread = now.cpu == before.cpu && now.tid == before.tid;
        if (!same_thread || now.previous_slice != before.slice) {
            struct run run = {
                .tid = now.tid, .cpu = now.cpu, .time = now.time, .order = i, .slice = now.slice
            };
            run.flags = (same_thread ? RUN_RETURN : 0U) |
                        (is_tied(sightings, i, &before, &ahead) ? RUN_TIED : 0U);
            table_append(schedule->runs, &run);
        }
        before = now;
    }
    table_sort(schedule->runs, by_slice);
}

static void measure_runs(struct schedule *schedule, const struct survey *survey)
{
    uint64_t count = table_count(schedule->runs);
    int64_t filed_cpu = NO_ID;
    for (uint64_t i = 0; i < count; i++) {
        struct run run = run_at(schedule->runs, i);
        uint64_t end =
            i + 1 < count ? run_at(schedule->runs, i + 1).slice : table_count(survey->slices);
        struct slice last = slice_at(survey->slices, end - 1);
        run.start = slice_at(survey->slices, run.slice).start;
        run.length = last.start + last.length - run.start;
        for (uint64_t row = run.slice; row < end && run.length == 0; row++)
            run.flags |= slice_at(survey->slices, row).flags & SLICE_REPEATS ? RUN_REPEATS : 0U;
        filed_cpu = run.flags & RUN_RETURN ? filed_cpu : run.cpu;
        run.filed_cpu = filed_cpu;
        table_write(schedule->runs, i, 1, &run);
    }
}

struct schedule *schedule_from_markers(const struct survey *survey)
{
    struct schedule *schedule =
        schedule_new(ACCOUNT_MARKERS, "markers", table_pager(survey->slices));
    if (!trace_has_instructions(survey->trace))
        return schedule;
    struct table *sightings = list_sightings(survey);
    start_runs(schedule, sightings);
    table_free(sightings);
    measure_runs(schedule, survey);
    return schedule;
}
