/* The Divergences pane: where two schedules differ, with like neighbours folded into groups. */
#include "../jumps.h"
#include "draw.h"

enum {
    WHAT_WIDTH = 15,
    CAUSE_WIDTH = 19,
};

static uint64_t count(const struct pane *pane)
{
    return pane->results->diff ? pane->results->diff->group_count : 0;
}

static struct location location_of(const struct pane *pane, uint64_t index)
{
    return divergence_at(pane->results->diff->groups, index).location;
}

static int cpus_width(const struct pane *pane)
{
    return (int)max_u64((uint64_t)cpu_width(pane->results) * 2 + 3, sizeof "cpu A, B");
}

static int time_column(const struct pane *pane)
{
    return thread_label_width(pane->results) + tid_width(pane->results) + WHAT_WIDTH +
           cpus_width(pane) + CAUSE_WIDTH + 6;
}

static bool has_room_for_time(const struct pane *pane, const struct canvas *row)
{
    return time_column(pane) + time_width(pane->results) <= row->area.width;
}

static void draw_heading(const struct pane *pane, const struct canvas *row)
{
    canvas_text(row, thread_label_width(pane->results) + 2, 0, ROLE_HEADING, "%*s  %-*s %-*s cause",
                tid_width(pane->results), "tid", WHAT_WIDTH, "what", cpus_width(pane), "cpu A, B");
    if (has_room_for_time(pane, row))
        canvas_text(row, time_column(pane), 0, ROLE_HEADING, "%*s", time_width(pane->results),
                    "time");
}

static struct str64 what(const struct divergence *group)
{
    static const char *const words[DIVERGENCE_KINDS] = {
        [DIVERGENCE_FOREIGN_MARKER] = "foreign",
        [DIVERGENCE_PLACEMENT] = "moved",
        [DIVERGENCE_ORDER] = "early",
        [DIVERGENCE_MISSING] = "missing",
        [DIVERGENCE_EXTRA] = "extra",
    };
    if (group->kind == DIVERGENCE_FOREIGN_MARKER && group->count == 1)
        return str64_printf("foreign marker");
    uint64_t amount = group->kind == DIVERGENCE_FOREIGN_MARKER ? group->count : group->length;
    return str64_printf("%s %s", text_short_count(amount, 6).text, words[group->kind]);
}

static void draw_row(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    struct divergence group = divergence_at(pane->results->diff->groups, index);
    struct str64 cpus =
        str64_printf("%s, %s", text_id(group.cpus[SIDE_A]).text, text_id(group.cpus[SIDE_B]).text);
    int x = draw_thread_label(pane->results, row, 1,
                              snapshot_thread(pane->results->snapshot, group.tid));
    x = canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(pane->results),
                    text_id(group.tid).text);
    x = canvas_text(row, x + 2, 0,
                    group.kind == DIVERGENCE_FOREIGN_MARKER ? ROLE_WARNING : ROLE_ERROR, "%-*s",
                    WHAT_WIDTH, what(&group).text);
    canvas_text(row, x + 1, 0, ROLE_TEXT, "%-*s %s", cpus_width(pane), cpus.text,
                cause_id(group.cause));
    if (has_room_for_time(pane, row))
        canvas_text(row, time_column(pane), 0, ROLE_FAINT, "%*s", time_width(pane->results),
                    snapshot_time_text(pane->results->snapshot, group.location.time).text);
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
    uint64_t benign = pane->results->diff ? table_count(pane->results->diff->divergences) -
                                                pane->results->diff->real_count
                                          : 0;
    return benign > 0 ? str512_printf("%s benign folded away", text_count(benign).text)
                      : str512_printf("%s", "");
}

static const struct sort_column sortable[] = { { "tid", false },  { "what", true },
                                               { "cpu", false },  { "cause", false },
                                               { "time", false }, { 0 } };

static struct sort_key key_of(const struct pane *pane, uint64_t index, size_t column)
{
    struct divergence group = divergence_at(pane->results->diff->groups, index);
    const struct sort_key keys[] = {
        key_of_count((uint64_t)group.tid),
        key_of_count(group.kind == DIVERGENCE_FOREIGN_MARKER ? group.count : group.length),
        key_of_count((uint64_t)group.cpus[SIDE_A]), key_of_text(cause_id(group.cause)),
        key_of_count(group.location.time)
    };
    return keys[column];
}

static const struct list list = {
    .columns = sortable,
    .key_of = key_of,
    .count = count,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .select = select_row,
    .cursor_row = cursor_row,
    .when_empty = when_empty,
    .location_of = location_of,
};

const struct pane_type divergences_pane = { .name = "Divergences",
                                            .detail = detail,
                                            .list = &list };
