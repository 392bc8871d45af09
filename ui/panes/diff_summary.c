/* A diff's divergences by cause, thread and cpu. A row leads to its first. */
#include "../jumps.h"
#include "draw.h"

enum {
    FIGURE_WIDTH = 6
};

static uint64_t count(const struct pane *pane)
{
    return pane->results->diff ? pane->results->diff_result->comparison->subtotals.count : 0;
}

static const struct subtotal *subtotal_at(const struct pane *pane, uint64_t index)
{
    return &pane->results->diff_result->comparison->subtotals.items[index];
}

static struct location location_of(const struct pane *pane, uint64_t index)
{
    uint64_t group = subtotal_at(pane, index)->first_stop;
    return group == UNKNOWN ? location_nowhere()
                            : divergence_at(pane->results->diff->groups, group).location;
}

static void draw_figures(const struct canvas *row, enum role role, const char *divergences,
                         const char *instructions)
{
    canvas_text(row, row->area.width - 2 * FIGURE_WIDTH - 2, 0, role, " %*s %*s", FIGURE_WIDTH,
                divergences, FIGURE_WIDTH, instructions);
}

static void draw_heading(const struct pane *pane, const struct canvas *row)
{
    (void)pane;
    draw_figures(row, ROLE_HEADING, "count", "instrs");
}

static void draw_row(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    const struct subtotal *subtotal = subtotal_at(pane, index);
    if (subtotal->grouping == GROUP_BY_THREAD)
        canvas_text(row,
                    draw_thread_label(pane->results, row, 1,
                                      snapshot_thread(pane->results->snapshot, subtotal->id)) +
                        1,
                    0, ROLE_TEXT, "%s", text_thread(subtotal->id).text);
    else if (subtotal->grouping == GROUP_BY_CPU)
        canvas_text(row, 1, 0, ROLE_TEXT, "cpu %s", text_id(subtotal->id).text);
    else
        canvas_text(row, 1, 0, ROLE_WARNING, "%s", cause_id((enum cause)subtotal->id));
    draw_figures(row, subtotal->divergences > 0 ? ROLE_TEXT : ROLE_FAINT,
                 text_short_count(subtotal->divergences, FIGURE_WIDTH).text,
                 text_short_count(subtotal->instructions, FIGURE_WIDTH).text);
}

static void select_row(struct pane *pane, uint64_t index)
{
    const struct subtotal *subtotal = subtotal_at(pane, index);
    if (subtotal->first_stop != UNKNOWN)
        jump_to_divergence(pane->cursor, subtotal->first_stop);
    else
        cursor_go_to_thread(pane->cursor, snapshot_thread(pane->results->snapshot, subtotal->id),
                            pane->cursor->time);
}

static const char *when_empty(const struct pane *pane)
{
    return pane->results->diff ? "No threads." : "Not compared yet.";
}

static const struct sort_column sortable[] = { { "count", true }, { "instrs", true }, { 0 } };

static struct sort_key key_of(const struct pane *pane, uint64_t index, size_t column)
{
    const struct subtotal *subtotal = subtotal_at(pane, index);
    struct sort_key key =
        key_of_count(column == 0 ? subtotal->divergences : subtotal->instructions);
    key.bytes[0] = (unsigned char)subtotal->grouping; /* each group stays together */
    return key;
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

const struct pane_type diff_summary_pane = { .name = "Summary", .list = &list };
