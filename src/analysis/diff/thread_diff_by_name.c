/* Pairs two kernel captures' threads by name, and then in the order of their tids. */
#include <string.h>

#include "weft/analysis/thread_diff.h"

static struct thread_totals totals_of(const struct thread *thread, const char *name)
{
    struct thread_totals totals = {
        .tid = thread->tid,
        .start_time = thread->start_time,
        .measures = { [MEASURE_INSTRUCTIONS] = UNKNOWN,
                      [MEASURE_RUNNING_NS] = thread_known_run_ns(thread),
                      [MEASURE_WAITING_NS] = thread->wait_ns,
                      [MEASURE_WORST_DELAY_NS] = thread->worst_delay_ns,
                      [MEASURE_SWITCHES] = thread->switch_outs,
                      [MEASURE_MIGRATIONS] = thread->migrations,
                      [MEASURE_CPUS] = thread->cpu_count },
    };
    text_format(totals.name, sizeof totals.name, "%s", name);
    return totals;
}

static int by_name(const void *left, const void *right)
{
    const struct thread_totals *a = left;
    const struct thread_totals *b = right;
    ORDER_BY(strcmp(a->name, b->name), 0);
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->start_time, b->start_time);
    return 0;
}

/* Returns the absolute change in a measure; 0 if a side has the thread but not the figure. */
static uint64_t change_in(const struct thread_pair *pair, enum measure measure)
{
    uint64_t values[SIDE_COUNT];
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        values[side] = pair->sides[side].tid == NO_ID ? 0 : pair->sides[side].measures[measure];
    uint64_t most = max_u64(values[SIDE_A], values[SIDE_B]);
    return most == UNKNOWN ? 0 : most - min_u64(values[SIDE_A], values[SIDE_B]);
}

static uint64_t change_ns(const struct thread_pair *pair)
{
    return sat_add(change_in(pair, MEASURE_RUNNING_NS), change_in(pair, MEASURE_WAITING_NS));
}

static int by_change(const void *left, const void *right)
{
    const struct thread_pair *a = left;
    const struct thread_pair *b = right;
    ORDER_BY(change_ns(b), change_ns(a));
    ORDER_BY(a->sides[SIDE_A].tid, b->sides[SIDE_A].tid);
    ORDER_BY(a->sides[SIDE_B].tid, b->sides[SIDE_B].tid);
    ORDER_BY(a->sides[SIDE_A].start_time, b->sides[SIDE_A].start_time);
    ORDER_BY(a->sides[SIDE_B].start_time, b->sides[SIDE_B].start_time);
    return 0;
}

enum measure thread_pair_most_changed(const struct thread_pair *pair)
{
    enum measure found = MEASURE_COUNT;
    double greatest = 0;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        /* Adding 4 keeps 0 against 1 from being the greatest possible change. */
        double share = (double)change_in(pair, measure) /
                       ((double)max_u64(pair->sides[SIDE_A].measures[measure],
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

static struct table *threads_by_name(const struct snapshot *snapshot)
{
    struct table *threads = table_new(table_pager(snapshot->entries), sizeof(struct thread_totals));
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        struct thread thread = snapshot_thread_row(snapshot, &snapshot->threads.items[i]);
        struct thread_totals totals =
            totals_of(&thread, strings_get(snapshot->strings, thread.name));
        table_append(threads, &totals);
    }
    table_sort(threads, by_name);
    return threads;
}

/* Takes the next thread of each side, or of only the one whose name comes first. */
static struct thread_pair next_pair(struct table *const *sides, uint64_t *rows)
{
    struct thread_pair pair = { { thread_totals_none(), thread_totals_none() } };
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (rows[side] < table_count(sides[side]))
            pair.sides[side] = thread_totals_at(sides[side], rows[side]++);
    }
    int order = strcmp(pair.sides[SIDE_A].name, pair.sides[SIDE_B].name);
    if (order != 0 && pair.sides[SIDE_A].tid != NO_ID && pair.sides[SIDE_B].tid != NO_ID) {
        enum side later = order < 0 ? SIDE_B : SIDE_A;
        pair.sides[later] = thread_totals_none();
        rows[later]--;
    }
    return pair;
}

/* Counts a thread's runs. Its only run may end in its exit, with no switch. */
static uint64_t run_count(const struct thread_totals *thread)
{
    uint64_t switches = thread->measures[MEASURE_SWITCHES];
    uint64_t running_ns = thread->measures[MEASURE_RUNNING_NS];
    return max_u64(switches == UNKNOWN ? 0 : switches, running_ns != UNKNOWN && running_ns > 0);
}

static bool lacks_events(const struct snapshot *snapshot)
{
    const struct trace_totals *totals = &snapshot->totals;
    return snapshot->damaged || totals->has_loss || totals->omits_cpus ||
           totals->has_stranded_threads || totals->has_shifted_states;
}

static void set_equality(struct thread_diff *thread_diff, bool is_incomplete)
{
    uint64_t runs = 0;
    uint64_t compared = 0;
    bool differs = false;
    for (uint64_t row = 0; row < table_count(thread_diff->rows); row++) {
        struct thread_pair pair = thread_pair_at(thread_diff->rows, row);
        const struct thread_totals *a = &pair.sides[SIDE_A];
        const struct thread_totals *b = &pair.sides[SIDE_B];
        uint64_t own = run_count(a);
        differs |=
            a->tid == NO_ID || b->tid == NO_ID || thread_pair_most_changed(&pair) != MEASURE_COUNT;
        runs += own;
        if (a->measures[MEASURE_RUNNING_NS] != UNKNOWN &&
            b->measures[MEASURE_RUNNING_NS] != UNKNOWN &&
            (a->measures[MEASURE_WAITING_NS] == UNKNOWN) ==
                (b->measures[MEASURE_WAITING_NS] == UNKNOWN))
            compared += own;
    }
    thread_diff->compared_percent = (unsigned)scale_u64(100, compared, max_u64(runs, 1));
    if (differs)
        thread_diff->equality = EQUALITY_DIFFERENT;
    else
        thread_diff->equality =
            is_incomplete || thread_diff->compared_percent < 50 ? EQUALITY_UNKNOWN : EQUALITY_EQUAL;
}

struct thread_diff thread_diff_by_name(const struct snapshot *a, const struct snapshot *b)
{
    struct table *sides[SIDE_COUNT] = { threads_by_name(a), threads_by_name(b) };
    uint64_t rows[SIDE_COUNT] = { 0 };
    struct thread_diff thread_diff = {
        .rows = table_new(table_pager(a->entries), sizeof(struct thread_pair)), .are_by_name = true
    };
    while (rows[SIDE_A] < table_count(sides[SIDE_A]) || rows[SIDE_B] < table_count(sides[SIDE_B])) {
        struct thread_pair pair = next_pair(sides, rows);
        table_append(thread_diff.rows, &pair);
    }
    table_free(sides[SIDE_A]);
    table_free(sides[SIDE_B]);
    table_sort(thread_diff.rows, by_change);
    set_equality(&thread_diff, lacks_events(a) || lacks_events(b));
    return thread_diff;
}
