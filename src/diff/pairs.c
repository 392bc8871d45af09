#include "weft/pairs.h"

struct totals totals_of_nobody(void)
{
    struct totals totals = { .tid = NO_ID, .start_time = UNKNOWN };
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        totals.measures[i] = UNKNOWN;
    return totals;
}

static struct totals totals_of(struct recording recording, const struct thread *thread)
{
    const struct survey *survey = recording.survey;
    struct totals totals = totals_of_nobody();
    totals.tid = thread->tid;
    totals.start_time = thread->start_time;
    totals.measures[MEASURE_INSTRUCTIONS] = thread->instructions;
    if (thread->start_time != UNKNOWN)
        totals.measures[MEASURE_RUNNING_NS] = totals.measures[MEASURE_WAITING_NS] = 0;
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct slice slice = slice_at(survey->slices, row);
        uint64_t ns = clock_elapsed_ns(&survey->trace->clock, slice.time, slice.end_time);
        uint64_t *sum =
            &totals.measures[slice.length > 0 ? MEASURE_RUNNING_NS : MEASURE_WAITING_NS];
        if (ns != UNKNOWN)
            *sum = capped_sum(*sum, ns);
    }
    if (thread->cpu_count != UNKNOWN)
        totals.measures[MEASURE_SWITCHES] = schedule_seek(recording.markers, thread->tid, UNKNOWN) -
                                            schedule_seek(recording.markers, thread->tid, 0);
    totals.measures[MEASURE_MIGRATIONS] = thread->migrations;
    totals.measures[MEASURE_CPUS] = thread->cpu_count;
    return totals;
}

static int by_creation(const void *left, const void *right)
{
    const struct totals *a = left;
    const struct totals *b = right;
    ORDER_BY(a->start_time, b->start_time);
    ORDER_BY(a->tid, b->tid);
    return 0;
}

/* As two windows of one process have. */
static bool have_same_tids(const struct survey *a, const struct survey *b)
{
    bool are_same = a->threads.count == b->threads.count;
    for (size_t i = 0; i < a->threads.count && are_same; i++)
        are_same = a->threads.items[i].tid == b->threads.items[i].tid;
    return are_same;
}

struct pairs pairs_of(struct recording a, struct recording b)
{
    const struct recording recordings[SIDE_COUNT] = { a, b };
    struct pager *pager = table_pager(a.survey->slices);
    struct pairs pairs = { .rows = table_new(pager, sizeof(struct pair)),
                           .are_by_tid = have_same_tids(a.survey, b.survey),
                           .equality = EQUALITY_DIFFERENT };
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct survey *survey = recordings[side].survey;
        struct table *threads = table_new(pager, sizeof(struct totals));
        for (size_t i = 0; i < survey->threads.count; i++) {
            struct totals totals = totals_of(recordings[side], &survey->threads.items[i]);
            table_append(threads, &totals);
        }
        if (!pairs.are_by_tid)
            table_sort(threads, by_creation);
        for (uint64_t row = 0; row < table_count(threads); row++) {
            struct pair pair = { { totals_of_nobody(), totals_of_nobody() } };
            if (row < table_count(pairs.rows))
                pair = pair_at(pairs.rows, row);
            pair.sides[side] = totals_at(threads, row);
            table_write(pairs.rows, row, 1, &pair);
        }
        table_free(threads);
    }
    return pairs;
}
