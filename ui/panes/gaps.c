#include "../all_gaps.h"
#include "../cursor.h"
#include "cells.h"
#include "pane.h"
#include "weft/analysis/delays.h"

enum {
    DURATION_WIDTH = 7,
    REASON_WIDTH = 16,
};

static uint64_t count(const struct explorer *explorer)
{
    return table_count(all_gaps_rows(explorer));
}

static struct location location_of(const struct explorer *explorer, uint64_t index)
{
    return gap_at(all_gaps_rows(explorer), index).location;
}

static int reason_column(const struct explorer *explorer)
{
    return DURATION_WIDTH + thread_label_width(explorer) + tid_width(explorer) + 6;
}

static bool has_room_for_time(const struct explorer *explorer, const struct canvas *row)
{
    return reason_column(explorer) + REASON_WIDTH + time_width(explorer) < row->area.width;
}

static void draw_heading(const struct explorer *explorer, const struct canvas *row)
{
    int x = canvas_text(row, 1, 0, ROLE_HEADING, "%*s %*s  %-*s", DURATION_WIDTH,
                        clock_is_counter(&explorer->trace->clock) ? "ticks" : "gap",
                        thread_label_width(explorer) + tid_width(explorer) + 2, "tid", REASON_WIDTH,
                        "reason");
    if (has_room_for_time(explorer, row))
        canvas_text(row, x, 0, ROLE_HEADING, "%*s", time_width(explorer),
                    explorer->traits.has_delays ? "end time" : "time");
}

static void draw_row(const struct explorer *explorer, const struct canvas *row, uint64_t index)
{
    struct gap gap = gap_at(all_gaps_rows(explorer), index);
    struct str64 reason = gap_reason_text(explorer->trace, &gap);
    if (delay_is_doubtful(&gap))
        reason = str64_printf("%.40s (?)", reason.text);
    enum role role = gap.reason == GAP_UNKNOWN ? ROLE_FAINT : ROLE_TEXT;
    struct str64 length = clock_is_counter(&explorer->trace->clock)
                              ? text_short_count(delay_ticks(&gap.delay), DURATION_WIDTH)
                              : text_duration(gap.duration_ns);
    int x = canvas_text(row, 1, 0, ROLE_TEXT, "%*s", DURATION_WIDTH, length.text);
    x = draw_thread_label(
        explorer, row, x + 2,
        snapshot_thread_at(explorer->snapshot, gap.location.tid, gap.location.time));
    canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(explorer),
                text_id(gap.location.tid).text);
    x = reason_column(explorer);
    if (!has_room_for_time(explorer, row)) {
        canvas_text(row, x, 0, role, "%s", reason.text);
        return;
    }
    struct canvas field = canvas_part(row, (struct rectangle){ x, 0, REASON_WIDTH - 1, 1 });
    canvas_text(&field, 0, 0, role, "%s", reason.text);
    canvas_text(row, x + REASON_WIDTH, 0, ROLE_FAINT, "%*s", time_width(explorer),
                snapshot_time_text(explorer->snapshot, gap.location.time).text);
}

static void select_row(struct explorer *explorer, uint64_t index)
{
    struct gap gap = gap_at(all_gaps_rows(explorer), index);
    cursor_go(explorer, gap.location);
    status_show(explorer, ROLE_TEXT, "", gap_story(explorer->snapshot, &gap));
}

static const char *when_empty(const struct explorer *explorer)
{
    return explorer->snapshot->complete ? explorer->traits.without_gaps : "None found so far.";
}

static struct str512 detail(const struct explorer *explorer)
{
    if (!explorer->snapshot->complete)
        return str512_printf("so far");
    if (all_gaps_are_pending(explorer))
        return str512_printf("the longest %s so far", text_count(ANALYSIS_GAPS).text);
    return str512_printf("%s", explorer->traits.has_delays ? "worst delays" : "");
}

static const struct column sortable[] = {
    { "gap", true }, { "tid", false }, { "reason", false }, { "time", false }, { 0 }
};

static struct sort_key key_of(const struct explorer *explorer, uint64_t index, size_t column)
{
    struct gap gap = gap_at(all_gaps_rows(explorer), index);
    const struct sort_key keys[] = {
        key_of_count(explorer->traits.has_delays ? delay_ticks(&gap.delay) : gap.duration_ns),
        key_of_count((uint64_t)gap.location.tid),
        key_of_text(gap_reason_text(explorer->trace, &gap).text), key_of_count(gap.location.time)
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
    .when_empty = when_empty,
    .location_of = location_of,
};

const struct pane pane_gaps = { .name = "Gaps", .detail = detail, .list = &list };
