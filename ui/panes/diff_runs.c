/* The Runs pane of a diff: both sides' runs in two columns, cpu by cpu, with equal ones folded. */
#include "pane.h"

enum {
    LENGTH_WIDTH = 7,
    WIDTH_FOR_STARTS = 24,
};

static uint64_t count(const struct pane *pane)
{
    return pane->results->diff ? table_count(pane->results->diff_result->alignment) : 0;
}

static struct location location_of(const struct pane *pane, uint64_t index)
{
    struct aligned_row run = aligned_row_at(pane->results->diff_result->alignment, index);
    const struct thread_ref *thread = snapshot_thread(pane->results->snapshot, run.tid);
    return thread ? snapshot_instruction_location(pane->results->snapshot, thread, run.start + 1)
                  : location_nowhere();
}

static int first_column(const struct pane *pane)
{
    return (int)max_u64((uint64_t)cpu_width(pane->results), 3) + 2;
}

static struct canvas column_of(const struct pane *pane, const struct canvas *row, enum side side)
{
    int width = (row->area.width - first_column(pane)) / 2;
    return canvas_cells(row, first_column(pane) + (int)side * width, 0, width);
}

static void draw_heading(const struct pane *pane, const struct canvas *row)
{
    canvas_text(row, 0, 0, ROLE_HEADING, "%*s", first_column(pane) - 1, "cpu");
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        struct canvas column = column_of(pane, row, side);
        canvas_text(&column, 0, 0, ROLE_HEADING, "%c %s", side == SIDE_A ? 'A' : 'B',
                    pane->results->diff->sides[side]->name);
    }
}

static void draw_row(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    const struct results *results = pane->results;
    struct aligned_row run = aligned_row_at(results->diff_result->alignment, index);
    struct str64 length = text_short_count(run.length, LENGTH_WIDTH);
    canvas_text(row, 0, 0, ROLE_TEXT, "%*s", first_column(pane) - 1, text_id(run.cpu).text);
    if (run.in[SIDE_A] && run.in[SIDE_B]) {
        canvas_text(row, first_column(pane), 0, ROLE_FAINT, "= %s, %s",
                    text_counted(run.pieces, "run").text, length.text);
        return;
    }
    struct canvas column = column_of(pane, row, run.in[SIDE_A] ? SIDE_A : SIDE_B);
    canvas_text(&column, 0, 0, ROLE_ERROR, "%c", run.in[SIDE_A] ? '<' : '>');
    int x = canvas_text(
        &column,
        draw_thread_label(results, &column, 2, snapshot_thread(results->snapshot, run.tid)) + 1, 0,
        ROLE_TEXT, "%s", length.text);
    if (column.area.width >= WIDTH_FOR_STARTS)
        canvas_text(&column, x, 0, ROLE_FAINT, " from %s", text_count(run.start + 1).text);
}

static void select_row(struct pane *pane, uint64_t index)
{
    struct aligned_row run = aligned_row_at(pane->results->diff_result->alignment, index);
    cursor_go(pane->cursor, location_of(pane, index));
    pane->cursor->side = run.in[SIDE_A] ? SIDE_A : SIDE_B;
    pane->cursor->lane = run.cpu;
    pane->cursor->aligned_run = index;
}

static uint64_t cursor_row(const struct pane *pane)
{
    return pane->cursor->aligned_run;
}

static const char *when_empty(const struct pane *pane)
{
    return pane->results->diff ? "The sides have no runs that can be compared."
                               : "Not compared yet.";
}

const struct pane_type diff_runs_pane = {
    LIST_PANE("Runs"),    .count = count,           .draw_heading = draw_heading,
    .draw_row = draw_row, .cursor_row = cursor_row, .location_of = location_of,
};
