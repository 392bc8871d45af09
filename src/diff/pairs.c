#include "weft/pairs.h"

#include <stdlib.h>

static const char *const names[MEASURE_COUNT][2] = {
    [MEASURE_INSTRUCTIONS] = { "instructions", "instrs" },
    [MEASURE_RUNNING_NS] = { "running_ns", "running" },
    [MEASURE_WAITING_NS] = { "waiting_ns", "waiting" },
    [MEASURE_WORST_DELAY_NS] = { "worst_delay_ns", "worst" },
    [MEASURE_SWITCHES] = { "switches", "switches" },
    [MEASURE_MIGRATIONS] = { "migrations", "moves" },
    [MEASURE_CPUS] = { "cpus", "cpus" },
};

const char *measure_key(enum measure measure)
{
    return names[measure][0];
}

static bool is_shown(const struct pairs *pairs, enum measure measure)
{
    return measure != (pairs->are_by_name ? MEASURE_INSTRUCTIONS : MEASURE_WORST_DELAY_NS);
}

static int width_of(const struct pairs *pairs, enum measure measure)
{
    if (!pairs->are_by_name)
        return 9;
    return measure >= MEASURE_MIGRATIONS ? 5 : 8;
}

struct sentence pairs_heading(const struct pairs *pairs)
{
    struct sentence text = text_sentence("%5s   %*s", "pair", width_of(pairs, 0) + 1, "tid");
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (is_shown(pairs, measure))
            text_append(&text, " %*s", width_of(pairs, measure), names[measure][1]);
    }
    text_append(&text, "%s", pairs->are_by_name ? "  name" : "");
    return text;
}

static struct word change_text(const struct pair *pair)
{
    enum measure measure = pair_most_changed(pair);
    if (measure == MEASURE_COUNT)
        return text_word("%s", pair->sides[SIDE_A].tid == NO_ID ? pair->sides[SIDE_B].name : "");
    double a = (double)pair->sides[SIDE_A].measures[measure];
    double b = (double)pair->sides[SIDE_B].measures[measure];
    return a == 0 ? text_word("%s from none", names[measure][1])
                  : text_word("%s %+.0f%%", names[measure][1], (b - a) / a * 100);
}

struct sentence pairs_row(const struct pairs *pairs, size_t index, enum side side)
{
    const struct totals *totals = &pairs->items[index].sides[side];
    struct sentence text = text_sentence(
        "%5s %c %*s", side == SIDE_A ? text_count(index + 1).text : "", side == SIDE_A ? 'A' : 'B',
        width_of(pairs, 0) + 1, totals->tid == NO_ID ? "no thread" : text_id(totals->tid).text);
    for (enum measure measure = 0; measure < MEASURE_COUNT && totals->tid != NO_ID; measure++) {
        uint64_t value = totals->measures[measure];
        int width = width_of(pairs, measure);
        bool is_time = measure >= MEASURE_RUNNING_NS && measure <= MEASURE_WORST_DELAY_NS;
        if (is_shown(pairs, measure))
            text_append(&text, " %*s", width,
                        (is_time ? text_duration(value) : text_short_count(value, width)).text);
    }
    if (pairs->are_by_name && totals->tid != NO_ID)
        text_append(&text, "  %s",
                    side == SIDE_A ? totals->name : change_text(&pairs->items[index]).text);
    return text;
}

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
                VECTOR_PUSH(&pairs, (struct pair){ { totals_of_nobody(), totals_of_nobody() } });
            pairs.items[i].sides[side] = threads.items[i];
        }
        free(threads.items);
    }
    return pairs;
}
