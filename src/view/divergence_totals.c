/* The view of a diff's divergences counted by cause, by thread and by cpu. */
#include "weft/model/thread_text.h"
#include "weft/view/views.h"

static struct str64 subtotal_name(const struct subtotal *subtotal)
{
    if (subtotal->grouping == GROUP_BY_CAUSE)
        return str64_printf("%s", cause_id((enum cause)subtotal->id));
    return subtotal->grouping == GROUP_BY_THREAD
               ? text_thread(subtotal->id)
               : str64_printf("cpu %s", text_id(subtotal->id).text);
}

static void subtotal_columns(struct view_row *row)
{
    const struct diff *diff = row->view->context;
    const struct subtotal *subtotal = row->item;
    row->group = subtotal->grouping;
    if (row->index != UNKNOWN && subtotal->first_group != UNKNOWN)
        row->location = divergence_at(diff->groups, subtotal->first_group).location;

    row->is_absent = subtotal->grouping != GROUP_BY_CAUSE;
    COLUMN_WORD(row, "cause", cause_id((enum cause)subtotal->id));
    row->is_absent = subtotal->grouping != GROUP_BY_CPU;
    COLUMN_ID(row, "cpu", subtotal->id);
    row->is_absent = subtotal->grouping != GROUP_BY_THREAD;
    COLUMN_ID(row, "tid", subtotal->id);
    row->is_extra = true;
    view_add_label(row, subtotal->id, UNKNOWN);
    row->is_absent = false;
    row->tone = subtotal->grouping == GROUP_BY_CAUSE ? TONE_WARNING : TONE_PLAIN;
    COLUMN_WORD(row, "name", subtotal_name(subtotal).text);

    row->is_extra = false;
    row->tone = subtotal->divergences > 0 ? TONE_PLAIN : TONE_FAINT;
    COLUMN_COUNT(row, "divergences", subtotal->divergences);
    COLUMN_COUNT(row, "instructions", subtotal->instructions);
}

struct view view_of_divergence_totals(const struct diff *diff, const struct subtotals *subtotals)
{
    return (struct view){ "divergence_totals", subtotal_columns,
                          VIEW_ARRAY(subtotals->items, subtotals->count),
                          .snapshot = diff->recording.snapshot, .context = diff };
}
