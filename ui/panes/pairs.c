/* The threads of two different runs, in pairs. */
#include "../cursor.h"
#include "pane.h"

static const struct pairs *pairs_in(const struct explorer *explorer)
{
    return &explorer->contrast->comparison->pairs;
}

static uint64_t count(const struct explorer *explorer)
{
    return table_count(pairs_in(explorer)->rows) * SIDE_COUNT;
}

/* Only one side's records are open. */
static struct place place_of(const struct explorer *explorer, uint64_t index)
{
    enum side side = explorer->contrast->comparison->recorded_side;
    struct totals totals = pair_at(pairs_in(explorer)->rows, index / SIDE_COUNT).sides[side];
    const struct thread *thread = survey_thread_at(explorer->survey, totals.tid, totals.start_time);
    return thread ? survey_instruction_place(explorer->survey, thread, 0) : place_nowhere();
}

static void draw_heading(const struct explorer *explorer, const struct canvas *row)
{
    canvas_text(row, 0, 0, ROLE_HEADING, "%s", pairs_heading(pairs_in(explorer)).text);
}

static void draw_row(const struct explorer *explorer, const struct canvas *row, uint64_t index)
{
    canvas_text(
        row, 0, 0, ROLE_TEXT, "%s",
        pairs_row(pairs_in(explorer), index / SIDE_COUNT, (enum side)(index % SIDE_COUNT)).text);
}

static void select_row(struct explorer *explorer, uint64_t index)
{
    cursor_go(explorer, place_of(explorer, index));
}

static const char *when_empty(const struct explorer *explorer)
{
    (void)explorer;
    return "Neither run has a thread.";
}

static struct sentence detail(const struct explorer *explorer)
{
    const struct findings *caveats = &explorer->contrast->comparison->caveats;
    if (caveats->count > 0)
        return text_sentence("beware, %.400s", caveats->items[0].message);
    if (pairs_in(explorer)->are_by_tid)
        return text_sentence("threads by tid");
    return text_sentence("%s", pairs_in(explorer)->are_by_name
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
    struct totals totals = pair_at(pairs_in(explorer)->rows, index / SIDE_COUNT).sides[SIDE_A];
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
    .place_of = place_of,
};

const struct pane pane_pairs = { .name = "Pairs", .detail = detail, .list = &list };
