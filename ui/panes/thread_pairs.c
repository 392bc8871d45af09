/* The threads of two different runs, in pairs. */
#include "pane.h"

static const struct thread_diff *pairs_in(const struct pane *pane)
{
    return &pane->results->diff_result->comparison->thread_diff;
}

static uint64_t count(const struct pane *pane)
{
    return table_count(pairs_in(pane)->rows) * SIDE_COUNT;
}

/* Only one side's records are open. */
static struct location location_of(const struct pane *pane, uint64_t index)
{
    enum side side = pane->results->diff_result->comparison->recorded_side;
    struct thread_totals totals =
        thread_pair_at(pairs_in(pane)->rows, index / SIDE_COUNT).sides[side];
    const struct thread_ref *thread =
        snapshot_thread_at(pane->results->snapshot, totals.tid, totals.start_time);
    return thread ? snapshot_instruction_location(pane->results->snapshot, thread, 0)
                  : location_nowhere();
}

static void draw_heading(const struct pane *pane, const struct canvas *row)
{
    canvas_text(row, 0, 0, ROLE_HEADING, "%s", thread_diff_heading(pairs_in(pane)).text);
}

static void draw_row(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    canvas_text(
        row, 0, 0, ROLE_TEXT, "%s",
        thread_diff_row(pairs_in(pane), index / SIDE_COUNT, (enum side)(index % SIDE_COUNT)).text);
}

static void select_row(struct pane *pane, uint64_t index)
{
    cursor_go(pane->cursor, location_of(pane, index));
}

static const char *when_empty(const struct pane *pane)
{
    (void)pane;
    return "Neither run has a thread.";
}

static struct str512 detail(const struct pane *pane)
{
    const struct findings *caveats = &pane->results->diff_result->comparison->caveats;
    if (caveats->count > 0)
        return str512_printf("beware, %.400s", caveats->items[0].message);
    if (pairs_in(pane)->are_by_tid)
        return str512_printf("threads by tid");
    return str512_printf("%s", pairs_in(pane)->are_by_name
                                   ? "threads by name, the most changed first"
                                   : "threads in order of creation");
}

static const struct sort_column sortable[] = { { "tid", false },     { "name", false },
                                               { "instrs", true },   { "running", true },
                                               { "waiting", true },  { "worst", true },
                                               { "switches", true }, { "moves", true },
                                               { "cpus", true },     { 0 } };

static struct sort_key key_of(const struct pane *pane, uint64_t index, size_t column)
{
    /* Both rows of a pair have A's, and so stay together. */
    struct thread_totals totals =
        thread_pair_at(pairs_in(pane)->rows, index / SIDE_COUNT).sides[SIDE_A];
    if (column < 2)
        return column == 0 ? key_of_count((uint64_t)totals.tid) : key_of_text(totals.name);
    return key_of_count(totals.measures[column - 2]);
}

static const struct list list = {
    .columns = sortable,
    .key_of = key_of,
    .count = count,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .select = select_row,
    .when_empty = when_empty,
    .location_of = location_of,
};

const struct pane_type thread_pairs_pane = { .name = "Pairs", .detail = detail, .list = &list };
