/* The Summary pane: a diff's divergences by cause, thread and cpu. A row leads to its first. */
#include "../jumps.h"
#include "table.h"

enum {
    FIGURE_WIDTH = 6
};

static const struct subtotals *subtotals_of(const struct pane *pane)
{
    return &pane->results->diff_result->comparison->subtotals;
}

static struct view view(const struct pane *pane)
{
    const struct diff *diff = pane->results->diff;
    return diff ? view_of_divergence_totals(diff, subtotals_of(pane)) : (struct view){ 0 };
}

static void add_columns(const struct pane *pane, struct pane_columns *columns)
{
    ADD_COLUMN(columns, "label", NULL, 1, -thread_label_width(pane->results));
    ADD_COLUMN(columns, "name", "divergences of", 1);
    ADD_COLUMN(columns, "divergences", "count", 1, FIGURE_WIDTH,
               .x = columns->room - 2 * (FIGURE_WIDTH + 1), .order = DESCENDING);
    ADD_COLUMN(columns, "instructions", "instrs", 1, FIGURE_WIDTH, .order = DESCENDING);
}

static void select_row(struct pane *pane, uint64_t index)
{
    const struct subtotal *subtotal = &subtotals_of(pane)->items[index];
    if (subtotal->first_group != UNKNOWN)
        jump_to_divergence(pane->cursor, subtotal->first_group);
    else
        cursor_go_to_thread(pane->cursor, snapshot_thread(pane->results->snapshot, subtotal->id),
                            pane->cursor->time);
}

static const char *when_empty(const struct pane *pane)
{
    return pane->results->diff ? "No threads." : "Not compared yet.";
}

const struct pane_type diff_summary_pane = {
    TABLE_PANE("Summary", add_columns),
    .draw_heading = table_pane_draw_heading,
    .location_of = table_pane_location,
};
