/* Two kernel captures' threads, paired by name and then in the order of their tids. */
#include <stdlib.h>
#include <string.h>

#include "weft/pairs.h"

static struct totals totals_of(const struct thread *thread)
{
    const struct task *task = thread->task;
    struct totals totals = {
        .tid = task->tid,
        .start_time = task->first_time,
        .measures = { [MEASURE_INSTRUCTIONS] = UNKNOWN,
                      [MEASURE_RUNNING_NS] = task->run_ns,
                      [MEASURE_WAITING_NS] = task->wait_ns,
                      [MEASURE_WORST_DELAY_NS] = task->worst_delay_ns,
                      [MEASURE_SWITCHES] = task->switch_outs,
                      [MEASURE_MIGRATIONS] = thread->migrations,
                      [MEASURE_CPUS] = thread->cpu_count },
    };
    memcpy(totals.name, task->name, sizeof totals.name);
    return totals;
}

static int by_name(const void *left, const void *right)
{
    const struct totals *a = left;
    const struct totals *b = right;
    ORDER_BY(strcmp(a->name, b->name), 0);
    ORDER_BY(a->tid, b->tid);
    return 0;
}

/* 0 if one side has the thread and does not know. */
static uint64_t change_in(const struct pair *pair, enum measure measure)
{
    uint64_t values[SIDE_COUNT];
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        values[side] = pair->sides[side].tid == NO_ID ? 0 : pair->sides[side].measures[measure];
    uint64_t most = greater(values[SIDE_A], values[SIDE_B]);
    return most == UNKNOWN ? 0 : most - lesser(values[SIDE_A], values[SIDE_B]);
}

static uint64_t change_ns(const struct pair *pair)
{
    return capped_sum(change_in(pair, MEASURE_RUNNING_NS), change_in(pair, MEASURE_WAITING_NS));
}

static int by_change(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    ORDER_BY(change_ns(b), change_ns(a));
    ORDER_BY(a->sides[SIDE_A].tid, b->sides[SIDE_A].tid);
    ORDER_BY(a->sides[SIDE_B].tid, b->sides[SIDE_B].tid);
    return 0;
}

enum measure pair_most_changed(const struct pair *pair)
{
    enum measure found = MEASURE_COUNT;
    double greatest = 0;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        /* The few added keep 0 against 1 from being the greatest change there is. */
        double share = (double)change_in(pair, measure) /
                       ((double)greater(pair->sides[SIDE_A].measures[measure],
                                        pair->sides[SIDE_B].measures[measure]) +
                        4);
        if (share > greatest && pair->sides[SIDE_A].tid != NO_ID &&
            pair->sides[SIDE_B].tid != NO_ID) {
            greatest = share;
            found = measure;
        }
    }
    return found;
}

struct pairs pairs_by_name(const struct survey *a, const struct survey *b)
{
    const struct survey *surveys[SIDE_COUNT] = { a, b };
    VECTOR(struct totals) sides[SIDE_COUNT] = { 0 };
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < surveys[side]->threads.count; i++)
            VECTOR_PUSH(&sides[side], totals_of(&surveys[side]->threads.items[i]));
        VECTOR_SORT(&sides[side], by_name);
    }
    struct pairs pairs = { .are_by_name = true, .are_equal = true };
    for (size_t i = 0, j = 0; i < sides[SIDE_A].count || j < sides[SIDE_B].count;) {
        int lead = i == sides[SIDE_A].count ? 1
                   : j == sides[SIDE_B].count
                       ? -1
                       : strcmp(sides[SIDE_A].items[i].name, sides[SIDE_B].items[j].name);
        struct pair pair = { { lead <= 0 ? sides[SIDE_A].items[i++] : totals_of_nobody(),
                               lead >= 0 ? sides[SIDE_B].items[j++] : totals_of_nobody() } };
        pairs.are_equal &= lead == 0 && pair_most_changed(&pair) == MEASURE_COUNT;
        VECTOR_PUSH(&pairs, pair);
    }
    VECTOR_SORT(&pairs, by_change);
    free(sides[SIDE_A].items);
    free(sides[SIDE_B].items);
    return pairs;
}
