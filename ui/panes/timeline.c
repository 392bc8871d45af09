/* The Cores pane, which is the timeline: a row for each lane, and in each column the span that best
 * stands for it. Its state is the `struct timeline`. */
#include <string.h>

#include "../timeline.h"
#include "draw.h"
#include "timeline_chart.h"
#include "weft/model/thread_text.h"
#include "weft/session/match_map.h"

static struct str64 core_label(const struct pane *pane, int64_t core)
{
    const struct trace *trace = pane->results->trace;
    const struct snapshot *snapshot = pane->results->snapshot;
    for (size_t i = 0; i < trace->streams.count && snapshot->complete; i++) {
        int64_t cpu = snapshot->streams[i].cpu;
        if (trace->streams.items[i].id == core && cpu != core && cpu != NO_ID)
            return str64_printf("core %s (cpu %s)", text_id(core).text, text_id(cpu).text);
    }
    return str64_printf("core %s", text_id(core).text);
}

static struct str64 row_label(const struct pane *pane, const struct timeline_row *row)
{
    if (row->work->subject == LANES_OF_THREADS)
        return text_thread(row->lane);
    if (row->work->subject == LANES_OF_CORES)
        return core_label(pane, row->lane);
    if (row->work->subject == LANES_OF_NODES)
        return str64_printf("node %s", text_id(row->lane).text);
    if (row->lane >= CPUS_PER_NODE)
        return str64_printf("node %s cpu %s", text_id(row->lane / CPUS_PER_NODE).text,
                            text_id(row->lane % CPUS_PER_NODE).text);
    return str64_printf("cpu %s", text_id(row->lane).text);
}

struct cell {
    struct str64 glyph;
    enum role role;
};

/* Returns how a span looks. `run` is how many columns before this one show the same thread. A
 * column that is not fully loaded is a block of that height, in the thread's colour. */
static struct cell cell_for(const struct pane *pane, const struct theme *theme,
                            const struct span *span, size_t run, unsigned load)
{
    struct timeline *timeline = pane->state;
    static const char *const blocks[FULL_LOAD] = { "▁", "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
    const struct snapshot *snapshot = pane->results->snapshot;
    const struct thread_ref *thread = snapshot_thread_at(snapshot, span->tid, span->start);
    if (span->kind == SPAN_FOREIGN)
        return (struct cell){ { "▲" }, ROLE_DIVERGENT };
    if (span->kind == SPAN_WAITING || !thread)
        return (struct cell){ { "·" }, ROLE_FAINT };
    if (timeline->followed_tid != NO_ID && span->tid != timeline->followed_tid)
        return (struct cell){ str64_printf("%s", load < FULL_LOAD ? blocks[load] : "░"),
                              ROLE_FAINT };
    struct str64 label = snapshot_label(snapshot, thread);
    struct cell cell = { str64_printf("%c", label.text[run % strlen(label.text)]), ROLE_FAINT };
    size_t index = (size_t)(thread - snapshot->threads.items);
    if (load < FULL_LOAD)
        return (struct cell){ str64_printf("%s", blocks[load]), theme_load_role(theme, index) };
    if (span->kind == SPAN_DIVERGENT)
        cell.role = ROLE_DIVERGENT;
    else if (span->kind == SPAN_RUNNING)
        cell.role = theme_thread_role(theme, index);
    return cell;
}

static void draw_lane(const struct chart *chart, const struct canvas *canvas,
                      const struct timeline_row *row, bool has_cursor)
{
    const struct lane *work = lanes_find(row->work, row->lane);
    const struct lane *marks = row->marks ? lanes_find(row->marks, row->lane) : NULL;
    struct span before = { .tid = NO_ID };
    size_t run = 0;
    for (int column = 0; column < chart->window.columns; column++) {
        uint64_t from = chart_time(chart, column);
        uint64_t to = chart_time(chart, column + 1);
        struct span span = { .tid = NO_ID };
        bool found = (marks && lanes_sample(row->marks, marks, from, to, &span)) ||
                     (work && lanes_sample(row->work, work, from, to, &span));
        run = span.tid == before.tid && span.kind == before.kind ? run + 1 : 0;
        unsigned load = found && work ? lanes_load(row->work, work, from, to) : FULL_LOAD;
        before = load == FULL_LOAD ? span : (struct span){ .tid = NO_ID };
        struct cell cell = found ? cell_for(chart->pane, canvas->theme, &span, run, load)
                                 : (struct cell){ { " " }, ROLE_TEXT };
        if (column == chart->cursor_column && (!found || span.kind == SPAN_WAITING))
            cell = (struct cell){ { "│" }, ROLE_CURSOR };
        if (column == chart->cursor_column && has_cursor)
            cell.role = ROLE_CURSOR_CELL;
        canvas_text(canvas, column, 0, cell.role, "%s", cell.glyph.text);
    }
}

static void draw_row(const struct chart *chart, const struct canvas *canvas, size_t index,
                     bool has_cursor)
{
    const struct pane *pane = chart->pane;
    struct timeline_row row = timeline_row(pane->results, index);
    struct canvas label = canvas_cells(canvas, 0, 0, chart->label_width);
    label = canvas_row(&label, 0, has_cursor ? selection_role(pane) : ROLE_TEXT);
    if (row.side == SIDE_A)
        canvas_text(&label, 1, 0, ROLE_TEXT, "%s", row_label(pane, &row).text);
    if (row.marks)
        canvas_text(&label, chart->label_width - 2, 0, ROLE_FAINT, "%c",
                    row.side == SIDE_A ? 'A' : 'B');

    struct canvas lane = canvas_cells(canvas, chart->label_width, 0, chart->window.columns);
    draw_lane(chart, &lane, &row, has_cursor);
    if (row.marks || driving_schedule(pane->results))
        return;
    if (pane->highlight->match_map)
        chart_draw_matches(chart, &lane, pane->highlight->match_map->lanes, row.lane);
    chart_draw_findings(chart, &lane, &row);
    if (has_cursor)
        canvas_restyle(&lane, chart->cursor_column, 1, ROLE_CURSOR_CELL);
}

static int label_width(const struct pane *pane, size_t count, int pane_width)
{
    /* Ids ascend, so the last label is the longest. An id may be any number. */
    struct timeline_row last = timeline_row(pane->results, count - 1);
    int wanted =
        canvas_measure(row_label(pane, &last).text) + (shows_both_sides(pane->results) ? 4 : 2);
    return wanted < pane_width * 2 / 3 ? wanted : pane_width * 2 / 3;
}

/* Returns the rows that scroll as one: both sides of a cpu, if there is room. */
static size_t rows_in_group(const struct pane *pane, int height)
{
    return shows_both_sides(pane->results) && height > 2 ? SIDE_COUNT : 1;
}

static bool has_overview(int height)
{
    return height > 3;
}

static void draw(struct pane *pane, const struct canvas *canvas)
{
    struct timeline *timeline = pane->state;
    size_t count = timeline_row_count(pane->results);
    if (count == 0) {
        const char *reason = pane->results->trace->texts.without_lanes;
        if (shows_both_sides(pane->results))
            reason = "Neither side names a cpu.";
        else if (driving_schedule(pane->results))
            reason = "This file does not say where any thread of the trace ran.";
        canvas_paragraph(canvas, 1, 0, ROLE_FAINT,
                         pane->results->snapshot->complete ? reason : "Nothing to draw so far.");
        return;
    }
    struct chart chart = { .pane = pane,
                           .label_width = label_width(pane, count, canvas->area.width) };
    timeline_resize(timeline, canvas->area.width - chart.label_width);
    chart.window = timeline_window(timeline);
    chart.cursor_column = chart_column(&chart, pane->cursor->time);
    struct canvas axis = canvas_cells(canvas, chart.label_width, 0, chart.window.columns);
    chart_draw_axis(&chart, &axis);
    if (has_overview(canvas->area.height)) {
        int y = canvas->area.height - 1;
        struct canvas overview = canvas_cells(canvas, chart.label_width, y, chart.window.columns);
        canvas_text(canvas, 1, y, ROLE_FAINT, "all");
        chart_draw_overview(&chart, &overview);
    }

    struct scroll *scroll = &pane->scroll;
    size_t cursor_row = timeline_cursor_row(pane->cursor);
    size_t group = rows_in_group(pane, canvas->area.height);
    scroll->height = (canvas->area.height - 1 - has_overview(canvas->area.height)) / (int)group;
    scroll->selected =
        min_u64(cursor_row != SIZE_MAX ? cursor_row / group : scroll->selected, count / group - 1);
    scroll_reveal(scroll, scroll->selected, count / group);
    size_t first = (size_t)scroll->top * group;
    size_t shown = (size_t)min_u64(count - first, (size_t)scroll->height * group);
    for (size_t i = 0; i < shown; i++) {
        struct canvas row = canvas_row(canvas, (int)i + 1, ROLE_TEXT);
        draw_row(&chart, &row, first + i, first + i == cursor_row);
    }
    if (shown < count) {
        struct canvas corner = canvas_cells(canvas, 0, 0, chart.label_width);
        canvas_text(&corner, 1, 0, ROLE_FAINT, "%zu/%zu", (size_t)scroll->selected + 1,
                    count / group);
    }
}

static void move(struct pane *pane, struct motion motion)
{
    struct timeline *timeline = pane->state;
    size_t count = timeline_row_count(pane->results);
    size_t row = timeline_cursor_row(pane->cursor);
    if (count > 0)
        timeline_select_row(timeline,
                            (size_t)motion_target(motion, row == SIZE_MAX ? 0 : row, count));
}

static void point(struct pane *pane, struct pointer pointer)
{
    struct timeline *timeline = pane->state;
    size_t count = timeline_row_count(pane->results);
    if (count == 0)
        return;
    struct range *range = &timeline->range;
    uint64_t time_before = pane->cursor->time;
    bool is_overview = has_overview(pointer.height) && pointer.y == pointer.height - 1;
    struct chart chart = { .window =
                               is_overview ? timeline_whole(timeline) : timeline_window(timeline) };
    int column = pointer.x - label_width(pane, count, pointer.width);
    uint64_t time = chart_time(&chart, (int)min_u64(column > 0 ? (uint64_t)column : 0,
                                                    (uint64_t)chart.window.columns - 1));
    size_t row =
        (size_t)pane->scroll.top * rows_in_group(pane, pointer.height) + (size_t)pointer.y - 1;
    if (pointer.is_dragged || is_overview || pointer.y == 0 || row >= count)
        row = timeline_cursor_row(pane->cursor) < count ? timeline_cursor_row(pane->cursor) : 0;
    if (column < 0 && !pointer.is_dragged)
        timeline_select_row(timeline, row);
    else
        timeline_point(timeline, row, time);
    if (!pointer.is_dragged) {
        range->stage = RANGE_NONE;
    } else if (!is_overview && time_before != UNKNOWN) {
        range->anchor = range->stage == RANGE_NONE ? time_before : range->anchor;
        range->end = pane->cursor->time;
        range->stage = RANGE_FIXED;
    }
}

static struct str512 detail(const struct pane *pane)
{
    struct timeline *timeline = pane->state;
    struct str512 text = lanes_usual_caption(pane->results->snapshot);
    if (shows_both_sides(pane->results))
        text = str512_printf("A %s, B %s", pane->results->diff->sides[SIDE_A]->name,
                             pane->results->diff->sides[SIDE_B]->name);
    else if (driving_schedule(pane->results))
        text = str512_printf("%s, on the trace's clock", driving_schedule(pane->results)->name);
    else if (pane->results->chosen_lanes)
        text = str512_printf("lanes are %s", shown_lanes(pane->results)->subject == LANES_OF_NODES
                                                 ? "NUMA nodes"
                                                 : "threads");
    if (timeline->followed_tid != NO_ID)
        str512_append(&text, " · following %s", text_thread(timeline->followed_tid).text);
    if (timeline_row_count(pane->results) > 0)
        str512_append(&text, " · 1 column = %s",
                      clock_duration_text(&pane->results->trace->clock,
                                          timeline_window(timeline).ticks_per_column)
                          .text);
    return text;
}

const struct pane_type timeline_pane = {
    .name = "Cores", .detail = detail, .draw = draw, .move = move, .point = point
};
