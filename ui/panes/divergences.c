#include "../jumps.h"
#include "cells.h"
#include "pane.h"

enum {
    WHAT_WIDTH = 15,
    CAUSE_WIDTH = 19,
};

static uint64_t count(const struct explorer *explorer)
{
    return explorer->diff ? explorer->diff->group_count : 0;
}

static struct location location_of(const struct explorer *explorer, uint64_t index)
{
    return divergence_at(explorer->diff->groups, index).location;
}

static int cpus_width(const struct explorer *explorer)
{
    return (int)max_u64((uint64_t)cpu_width(explorer) * 2 + 3, sizeof "cpu A, B");
}

static int time_column(const struct explorer *explorer)
{
    return thread_label_width(explorer) + tid_width(explorer) + WHAT_WIDTH + cpus_width(explorer) +
           CAUSE_WIDTH + 6;
}

static bool has_room_for_time(const struct explorer *explorer, const struct canvas *row)
{
    return time_column(explorer) + time_width(explorer) <= row->area.width;
}

static void draw_heading(const struct explorer *explorer, const struct canvas *row)
{
    canvas_text(row, thread_label_width(explorer) + 2, 0, ROLE_HEADING, "%*s  %-*s %-*s cause",
                tid_width(explorer), "tid", WHAT_WIDTH, "what", cpus_width(explorer), "cpu A, B");
    if (has_room_for_time(explorer, row))
        canvas_text(row, time_column(explorer), 0, ROLE_HEADING, "%*s", time_width(explorer),
                    "time");
}

static struct str64 what(const struct divergence *stop)
{
    static const char *const words[DIVERGENCE_KINDS] = {
        [DIVERGENCE_FOREIGN_MARKER] = "foreign",
        [DIVERGENCE_PLACEMENT] = "moved",
        [DIVERGENCE_ORDER] = "early",
        [DIVERGENCE_MISSING] = "missing",
        [DIVERGENCE_EXTRA] = "extra",
    };
    if (stop->kind == DIVERGENCE_FOREIGN_MARKER && stop->count == 1)
        return str64_printf("foreign marker");
    uint64_t amount = stop->kind == DIVERGENCE_FOREIGN_MARKER ? stop->count : stop->length;
    return str64_printf("%s %s", text_short_count(amount, 6).text, words[stop->kind]);
}

static void draw_row(const struct explorer *explorer, const struct canvas *row, uint64_t index)
{
    struct divergence stop = divergence_at(explorer->diff->groups, index);
    struct str64 cpus =
        str64_printf("%s, %s", text_id(stop.cpus[SIDE_A]).text, text_id(stop.cpus[SIDE_B]).text);
    int x = draw_thread_label(explorer, row, 1, snapshot_thread(explorer->snapshot, stop.tid));
    x = canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(explorer), text_id(stop.tid).text);
    x = canvas_text(row, x + 2, 0,
                    stop.kind == DIVERGENCE_FOREIGN_MARKER ? ROLE_WARNING : ROLE_ERROR, "%-*s",
                    WHAT_WIDTH, what(&stop).text);
    canvas_text(row, x + 1, 0, ROLE_TEXT, "%-*s %s", cpus_width(explorer), cpus.text,
                cause_id(stop.cause));
    if (has_room_for_time(explorer, row))
        canvas_text(row, time_column(explorer), 0, ROLE_FAINT, "%*s", time_width(explorer),
                    snapshot_time_text(explorer->snapshot, stop.location.time).text);
}

static const char *when_empty(const struct explorer *explorer)
{
    if (!explorer->diff)
        return "The comparison starts once both sides are read.";
    if (explorer->diff->compared_instructions == 0)
        return "No instruction could be compared.";
    if (diff_equality(explorer->diff) == EQUALITY_UNKNOWN)
        return "None in what could be compared, which is too little for a verdict.";
    return explorer->diff->uncompared_instructions > 0 ? "None in the part compared."
                                                       : "None: the schedules are equal.";
}

static struct str512 detail(const struct explorer *explorer)
{
    uint64_t benign =
        explorer->diff ? table_count(explorer->diff->divergences) - explorer->diff->real_count : 0;
    return benign > 0 ? str512_printf("%s benign folded away", text_count(benign).text)
                      : str512_printf("%s", "");
}

static const struct column sortable[] = { { "tid", false },   { "what", true },  { "cpu", false },
                                          { "cause", false }, { "time", false }, { 0 } };

static struct sort_key key_of(const struct explorer *explorer, uint64_t index, size_t column)
{
    struct divergence stop = divergence_at(explorer->diff->groups, index);
    const struct sort_key keys[] = {
        key_of_count((uint64_t)stop.tid),
        key_of_count(stop.kind == DIVERGENCE_FOREIGN_MARKER ? stop.count : stop.length),
        key_of_count((uint64_t)stop.cpus[SIDE_A]), key_of_text(cause_id(stop.cause)),
        key_of_count(stop.location.time)
    };
    return keys[column];
}

static const struct list list = {
    .columns = sortable,
    .key_of = key_of,
    .count = count,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .select = jump_to_divergence,
    .when_empty = when_empty,
    .location_of = location_of,
};

const struct pane pane_divergences = { .name = "Divergences", .detail = detail, .list = &list };
