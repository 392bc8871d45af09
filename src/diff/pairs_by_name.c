/* Two kernel captures' threads, paired by name and then in the order of their tids. */
#include <string.h>

#include "weft/pairs.h"

static struct totals totals_of(const struct task *task)
{
    struct totals totals = {
        .tid = task->tid,
        .start_time = task->first_time,
        .measures = { [MEASURE_INSTRUCTIONS] = UNKNOWN,
                      [MEASURE_RUNNING_NS] = task_known_run_ns(task),
                      [MEASURE_WAITING_NS] = task->wait_ns,
                      [MEASURE_WORST_DELAY_NS] = task->worst_delay_ns,
                      [MEASURE_SWITCHES] = task->switch_outs,
                      [MEASURE_MIGRATIONS] = task->migrations,
                      [MEASURE_CPUS] = task->cpu_count },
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
    ORDER_BY(a->start_time, b->start_time);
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
    ORDER_BY(a->sides[SIDE_A].start_time, b->sides[SIDE_A].start_time);
    ORDER_BY(a->sides[SIDE_B].start_time, b->sides[SIDE_B].start_time);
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

static struct table *threads_by_name(const struct survey *survey)
{
    struct table *threads = table_new(table_pager(survey->slices), sizeof(struct totals));
    for (size_t i = 0; i < survey->threads.count; i++) {
        struct task task;
        survey_task(survey, &survey->threads.items[i], &task);
        struct totals totals = totals_of(&task);
        table_append(threads, &totals);
    }
    table_sort(threads, by_name);
    return threads;
}

/* Takes the next thread of each side, or of only the one whose name comes first. */
static struct pair next_pair(struct table *const *sides, uint64_t *rows)
{
    struct pair pair = { { totals_of_nobody(), totals_of_nobody() } };
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (rows[side] < table_count(sides[side]))
            pair.sides[side] = totals_at(sides[side], rows[side]++);
    }
    int order = strcmp(pair.sides[SIDE_A].name, pair.sides[SIDE_B].name);
    if (order != 0 && pair.sides[SIDE_A].tid != NO_ID && pair.sides[SIDE_B].tid != NO_ID) {
        enum side later = order < 0 ? SIDE_B : SIDE_A;
        pair.sides[later] = totals_of_nobody();
        rows[later]--;
    }
    return pair;
}

/* A thread's only run may end in its exit, with no switch. */
static uint64_t runs_of(const struct totals *thread)
{
    uint64_t switches = thread->measures[MEASURE_SWITCHES];
    uint64_t running_ns = thread->measures[MEASURE_RUNNING_NS];
    return greater(switches == UNKNOWN ? 0 : switches, running_ns != UNKNOWN && running_ns > 0);
}

static bool lacks_events(const struct survey *survey)
{
    const struct census_totals *totals = &survey->census.totals;
    return survey->damaged || totals->has_loss || totals->omits_cpus ||
           totals->has_stranded_threads || totals->has_shifted_states;
}

static void judge(struct pairs *pairs, bool is_incomplete)
{
    uint64_t runs = 0;
    uint64_t compared = 0;
    bool differs = false;
    for (uint64_t row = 0; row < table_count(pairs->rows); row++) {
        struct pair pair = pair_at(pairs->rows, row);
        const struct totals *a = &pair.sides[SIDE_A];
        const struct totals *b = &pair.sides[SIDE_B];
        uint64_t own = runs_of(a);
        differs |= a->tid == NO_ID || b->tid == NO_ID || pair_most_changed(&pair) != MEASURE_COUNT;
        runs += own;
        if (a->measures[MEASURE_RUNNING_NS] != UNKNOWN &&
            b->measures[MEASURE_RUNNING_NS] != UNKNOWN &&
            (a->measures[MEASURE_WAITING_NS] == UNKNOWN) ==
                (b->measures[MEASURE_WAITING_NS] == UNKNOWN))
            compared += own;
    }
    pairs->compared_percent = (unsigned)share_of(100, compared, greater(runs, 1));
    if (differs)
        pairs->equality = EQUALITY_DIFFERENT;
    else
        pairs->equality =
            is_incomplete || pairs->compared_percent < 50 ? EQUALITY_UNKNOWN : EQUALITY_EQUAL;
}

struct pairs pairs_by_name(const struct survey *a, const struct survey *b)
{
    struct table *sides[SIDE_COUNT] = { threads_by_name(a), threads_by_name(b) };
    uint64_t rows[SIDE_COUNT] = { 0 };
    struct pairs pairs = { .rows = table_new(table_pager(a->slices), sizeof(struct pair)),
                           .are_by_name = true };
    while (rows[SIDE_A] < table_count(sides[SIDE_A]) || rows[SIDE_B] < table_count(sides[SIDE_B])) {
        struct pair pair = next_pair(sides, rows);
        table_append(pairs.rows, &pair);
    }
    table_free(sides[SIDE_A]);
    table_free(sides[SIDE_B]);
    table_sort(pairs.rows, by_change);
    judge(&pairs, lacks_events(a) || lacks_events(b));
    return pairs;
}
