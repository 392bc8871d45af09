#include "weft/pairs.h"

#include <stdlib.h>

static const char *const names[MEASURE_COUNT][2] = {
    [MEASURE_INSTRUCTIONS] = { "instructions", "instrs" },
    [MEASURE_RUNNING_NS] = { "running_ns", "running" },
    [MEASURE_WAITING_NS] = { "waiting_ns", "waiting" },
    [MEASURE_SWITCHES] = { "switches", "switches" },
    [MEASURE_MIGRATIONS] = { "migrations", "moves" },
    [MEASURE_CPUS] = { "cpus", "cpus" },
};

const char *measure_key(enum measure measure)
{
    return names[measure][0];
}

struct sentence pairs_heading(void)
{
    struct sentence text = text_sentence("%5s   %10s", "pair", "tid");
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        text_append(&text, " %9s", names[measure][1]);
    return text;
}

struct sentence pairs_row(const struct pairs *pairs, size_t index, enum side side)
{
    const struct totals *totals = &pairs->items[index].sides[side];
    struct sentence text = text_sentence(
        "%5s %c %10s", side == SIDE_A ? text_count(index + 1).text : "", side == SIDE_A ? 'A' : 'B',
        totals->tid == NO_ID ? "no thread" : text_id(totals->tid).text);
    for (enum measure measure = 0; measure < MEASURE_COUNT && totals->tid != NO_ID; measure++) {
        uint64_t value = totals->measures[measure];
        bool is_time = measure == MEASURE_RUNNING_NS || measure == MEASURE_WAITING_NS;
        text_append(&text, " %9s",
                    (is_time ? text_duration(value) : text_short_count(value, 9)).text);
    }
    return text;
}

static struct totals no_thread(void)
{
    struct totals totals = { .tid = NO_ID, .start_time = UNKNOWN };
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        totals.measures[i] = UNKNOWN;
    return totals;
}

static struct totals totals_of(struct recording recording, const struct thread *thread)
{
    const struct survey *survey = recording.survey;
    struct totals totals = no_thread();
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
    if (thread->cpu_count > 0) {
        totals.measures[MEASURE_SWITCHES] = schedule_seek(recording.markers, thread->tid, UNKNOWN) -
                                            schedule_seek(recording.markers, thread->tid, 0);
        totals.measures[MEASURE_MIGRATIONS] = thread->migrations;
        totals.measures[MEASURE_CPUS] = thread->cpu_count;
    }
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

struct pairs pairs_of(struct recording a, struct recording b)
{
    const struct recording recordings[SIDE_COUNT] = { a, b };
    struct pairs pairs = { 0 };
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct survey *survey = recordings[side].survey;
        VECTOR(struct totals) threads = { 0 };
        for (size_t i = 0; i < survey->threads.count; i++)
            VECTOR_PUSH(&threads, totals_of(recordings[side], &survey->threads.items[i]));
        VECTOR_SORT(&threads, by_creation);
        for (size_t i = 0; i < threads.count; i++) {
            if (i == pairs.count)
                VECTOR_PUSH(&pairs, (struct pair){ { no_thread(), no_thread() } });
            pairs.items[i].sides[side] = threads.items[i];
        }
        free(threads.items);
    }
    return pairs;
}
