/* The Divergences pane: where two schedules differ, with like neighbours folded into groups. */
#include "../jumps.h"
#include "site_pane.h"

static struct view view(const struct pane *pane)
{
    return pane->results->diff
               ? site_pane_view(pane, view_of_divergence_groups(pane->results->diff))
               : (struct view){ 0 };
}

static void add_columns(const struct pane *pane, struct pane_columns *columns)
{
    int cpus_width = (int)max_u64((uint64_t)cpu_width(pane->results) * 2 + 3, sizeof "cpu A, B");
    add_thread_columns(pane, columns, 1);
    ADD_COLUMN(columns, "what", "what", 2, -15, .order = DESCENDING);
    ADD_COLUMN(columns, "cpus", "cpu A, B", 1, -cpus_width, .order = ASCENDING, .sort_name = "cpu");
    ADD_COLUMN(columns, "cause", "cause", 1, -19, .order = ASCENDING);
    ADD_COLUMN(columns, "time", "time", 0, time_width(pane->results), 2, .order = ASCENDING);
    if (trace_has_sites(pane->results->trace))
        ADD_COLUMN(columns, "site", "function", 2, -16, 1, .order = ASCENDING);
}

static uint64_t cursor_row(const struct pane *pane)
{
    return pane->cursor->divergence;
}

static void select_row(struct pane *pane, uint64_t index)
{
    jump_to_divergence(pane->cursor, index);
}

static const char *when_empty(const struct pane *pane)
{
    if (!pane->results->diff)
        return "The comparison starts once both sides are read.";
    if (pane->results->diff->compared_instructions == 0)
        return "No instruction could be compared.";
    if (diff_equality(pane->results->diff) == EQUALITY_UNKNOWN)
        return "None in what could be compared, which is too little for a verdict.";
    return pane->results->diff->uncompared_instructions > 0 ? "None in the part compared."
                                                            : "None: the schedules are equal.";
}

static struct str512 detail(const struct pane *pane)
{
    const struct diff *diff = pane->results->diff;
    if (site_pane_is_partial(pane))
        return str512_printf("so far");
    uint64_t benign = diff ? table_count(diff->divergences) - diff->real_count : 0;
    return benign > 0 ? str512_printf("%s benign folded away", text_count(benign).text)
                      : str512_printf("%s", "");
}

const struct pane_type divergences_pane = {
    TABLE_PANE("Divergences", add_columns),
    .draw_heading = table_pane_draw_heading,
    .cursor_row = cursor_row,
    .location_of = table_pane_location,
    .detail = detail,
    .refresh = site_pane_refresh,
};
