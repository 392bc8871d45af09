/* The threads of two different runs, in pairs. */
#include "../cursor.h"
#include "pane.h"

static const struct thread_diff *pairs_in(const struct explorer *explorer)
{
    return &explorer->diff_result->comparison->thread_diff;
}

static uint64_t count(const struct explorer *explorer)
{
    return table_count(pairs_in(explorer)->rows) * SIDE_COUNT;
}

/* Only one side's records are open. */
static struct location location_of(const struct explorer *explorer, uint64_t index)
{
    enum side side = explorer->diff_result->comparison->recorded_side;
    struct thread_totals totals =
        thread_pair_at(pairs_in(explorer)->rows, index / SIDE_COUNT).sides[side];
    const struct thread *thread =
        snapshot_thread_at(explorer->snapshot, totals.tid, totals.start_time);
    return thread ? snapshot_instruction_location(explorer->snapshot, thread, 0)
                  : location_nowhere();
}

static void draw_heading(const struct explorer *explorer, const struct canvas *row)
{
    canvas_text(row, 0, 0, ROLE_HEADING, "%s", thread_diff_heading(pairs_in(explorer)).text);
}

static void draw_row(const struct explorer *explorer, const struct canvas *row, uint64_t index)
{
    canvas_text(
        row, 0, 0, ROLE_TEXT, "%s",
        thread_diff_row(pairs_in(explorer), index / SIDE_COUNT, (enum side)(index % SIDE_COUNT))
            .text);
}

static void select_row(struct explorer *explorer, uint64_t index)
{
    cursor_go(explorer, location_of(explorer, index));
}

static const char *when_empty(const struct explorer *explorer)
{
    (void)explorer;
    return "Neither run has a thread.";
}

static struct str512 detail(const struct explorer *explorer)
{
    const struct findings *caveats = &explorer->diff_result->comparison->caveats;
    if (caveats->count > 0)
        return str512_printf("beware, %.400s", caveats->items[0].message);
    if (pairs_in(explorer)->are_by_tid)
        return str512_printf("threads by tid");
    return str512_printf("%s", pairs_in(explorer)->are_by_name
                                   ? "threads by name, the most changed first"
                                   : "threads in order of creation");
}

static const struct column sortable[] = { { "tid", false },     { "name", false },
                                          { "instrs", true },   { "running", true },
                                          { "waiting", true },  { "worst", true },
                                          { "switches", true }, { "moves", true },
                                          { "cpus", true },     { 0 } };

static struct sort_key key_of(const struct explorer *explorer, uint64_t index, size_t column)
{
    /* Both rows of a pair have A's, and so stay together. */
    struct thread_totals totals =
        thread_pair_at(pairs_in(explorer)->rows, index / SIDE_COUNT).sides[SIDE_A];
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

const struct pane pane_thread_pairs = { .name = "Pairs", .detail = detail, .list = &list };
