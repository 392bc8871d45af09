/* The Cores pane, which is the timeline: a row for each lane, and in each column the span that best
 * stands for it. Its state is the `struct timeline`. */
#include <string.h>

#include "chain_lanes.h"
#include "weft/model/thread_text.h"
#include "weft/session/match_map.h"

/* A window on time, in columns. */
struct chart {
    const struct pane *pane;
    struct zoom window;
    int label_width;
    int cursor_column; /* or -1 */
};

enum {
    AXIS_SPACING = 12 /* the fewest columns between two labels */
};

/* Returns the column of a time, or -1 if it is outside the window. */
static int chart_column(const struct chart *chart, uint64_t time)
{
    if (time == UNKNOWN || time < chart->window.start)
        return -1;
    uint64_t column = (time - chart->window.start) / chart->window.ticks_per_column;
    return column < (uint64_t)chart->window.columns ? (int)column : -1;
}

/* Returns 1, 2 or 5 times a power of ten, and the decimals that its multiples need in seconds. */
static uint64_t axis_step_ns(uint64_t min_ns, int *decimals)
{
    static const uint64_t multiples[] = { 1, 2, 5 };
    *decimals = 9;
    for (uint64_t power = 1; power < UINT64_MAX / 50; power *= 10) {
        for (size_t i = 0; i < LENGTH(multiples); i++) {
            if (power * multiples[i] >= min_ns)
                return power * multiples[i];
        }
        *decimals -= *decimals > 0;
    }
    return UINT64_MAX / 2;
}

static uint64_t chart_time(const struct chart *chart, int column)
{
    return sat_add(chart->window.start, sat_mul((uint64_t)column, chart->window.ticks_per_column));
}

/* Marks the search's matches in one lane of a match map. */
static void chart_draw_matches(const struct chart *chart, const struct canvas *row,
                               const struct lanes *lanes, int64_t id)
{
    const struct lane *lane = lanes_find(lanes, id);
    struct span span;
    for (int column = 0; lane && column < chart->window.columns; column++) {
        if (lanes_sample(lanes, lane, chart_time(chart, column), chart_time(chart, column + 1),
                         &span))
            canvas_text(row, column, 0, ROLE_MATCH, "◆");
    }
}

static bool column_meets(const struct chart *chart, int column, struct interval times)
{
    return chart_time(chart, column) <= times.last && chart_time(chart, column + 1) > times.first;
}

static void draw_range(const struct chart *chart, const struct canvas *row)
{
    const struct timeline *timeline = chart->pane->state;
    struct interval times = range_times(&timeline->range);
    for (int column = 0; !interval_is_any(times) && column < chart->window.columns; column++) {
        if (column_meets(chart, column, times))
            canvas_restyle(row, column, 1, ROLE_RANGE);
    }
}

/* Draws the times, the range and the cursor. */
static void chart_draw_axis(const struct chart *chart, const struct canvas *row)
{
    /* A counter's axis is laid out as if its ticks were nanoseconds, and is labelled in ticks. */
    bool is_counter = clock_is_counter(&chart->pane->results->trace->clock);
    const struct clock *clock =
        is_counter ? &(struct clock){ .ns_per_tick = 1 } : &chart->pane->results->trace->clock;
    uint64_t origin = timeline_origin(chart->pane->results);
    uint64_t column_ns = sat_mul(chart->window.ticks_per_column, clock->ns_per_tick);
    int decimals;
    uint64_t step_ns = axis_step_ns(sat_mul(column_ns, AXIS_SPACING), &decimals);
    uint64_t first = (clock_elapsed_ns(clock, origin, chart->window.start) + step_ns - 1) / step_ns;
    for (uint64_t i = first; i - first <= (uint64_t)chart->window.columns; i++) {
        uint64_t ns = sat_mul(i, step_ns);
        int column = chart_column(chart, sat_add(origin, ns / clock->ns_per_tick));
        struct str64 label = is_counter
                                 ? str64_printf("+%s", text_short_count(ns, AXIS_SPACING - 2).text)
                                 : text_offset(ns, decimals);
        int end = column + (int)strlen(label.text);
        bool hides_cursor = chart->cursor_column >= column && chart->cursor_column < end;
        if (column < 0)
            break;
        canvas_text(row, column, 0, ROLE_BORDER, "│");
        if (end <= chart->window.columns && (!hides_cursor || chart->cursor_column == column))
            canvas_text(row, column + 1, 0, ROLE_FAINT, "%s", label.text + 1);
    }
    draw_range(chart, row);
    if (chart->cursor_column >= 0)
        canvas_text(row, chart->cursor_column, 0, ROLE_CURSOR, "▼");
}

/* Marks the findings of one lane, or of all if it is NULL. */
static void chart_draw_findings(const struct chart *chart, const struct canvas *row,
                                const struct timeline_row *lane)
{
    const struct results *results = chart->pane->results;
    const struct findings *findings = &results->analysis->results.findings;
    /* Backwards, so that where two share a column the more severe is seen. */
    for (size_t i = (size_t)min_u64(findings->count, MAX_MARKED_FINDINGS); i-- > 0;) {
        const struct location *at = &findings->items[i].location;
        struct index_entry entry = { .tid = at->tid, .cpu = at->cpu, .stream = at->stream };
        int column = chart_column(chart, at->time);
        if (column >= 0 &&
            (!lane || (at->stream != NO_STREAM &&
                       lanes_lane_of(lane->work, results->snapshot, &entry) == lane->lane)))
            canvas_text(row, column, 0, severity_role(findings->items[i].severity), "▲");
    }
}

static void draw_divergences(const struct chart *whole, const struct canvas *row)
{
    const struct diff *diff = whole->pane->results->diff;
    for (int column = 0; column < whole->window.columns; column++) {
        uint64_t first = diff_first_group_from(diff, chart_time(whole, column));
        if (first < diff->group_count &&
            divergence_at(diff->groups, first).location.time < chart_time(whole, column + 1))
            canvas_text(row, column, 0, ROLE_ERROR, "▲");
    }
}

/* Draws the whole trace, with the window, the findings or divergences, and the matches. */
static void chart_draw_overview(const struct chart *chart, const struct canvas *row)
{
    const struct pane *pane = chart->pane;
    struct chart whole = { .pane = pane, .window = timeline_whole(pane->state) };
    struct interval shown = { chart->window.start, chart_time(chart, chart->window.columns) - 1 };
    bool is_zoomed = chart->window.ticks_per_column < whole.window.ticks_per_column;
    for (int column = 0; column < whole.window.columns; column++) {
        bool is_shown = is_zoomed && column_meets(&whole, column, shown);
        canvas_text(row, column, 0, is_shown ? ROLE_CURSOR : ROLE_BORDER, "%s",
                    is_shown ? "━" : "─");
    }
    draw_range(&whole, row);
    if (pane->highlight->match_map)
        chart_draw_matches(&whole, row, pane->highlight->match_map->all, 0);
    if (shows_both_sides(pane->results))
        draw_divergences(&whole, row);
    else
        chart_draw_findings(&whole, row, NULL);
}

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

/* Returns true if a span, as one column shows it, is outside the scope. A diff has no scope. */
static bool is_outside_scope(const struct results *results, const struct span *span,
                             struct interval column)
{
    const struct scope *scope = results->scope;
    if (scope_is_whole(scope) || shows_both_sides(results))
        return false;
    if (scope->cpu != NO_ID && span->entry != UNKNOWN) {
        struct index_entry entry = index_entry_at(results->snapshot->entries, span->entry);
        if (snapshot_cpu_of(results->snapshot, &entry) != scope->cpu)
            return true;
    }
    return !scope_has_times(scope, column.first, column.last) ||
           !scope_has_thread(scope, span->tid, span->start);
}

/* Returns how a span looks. `run` is how many columns before this one show the same thread. A
 * column that is not fully loaded is a block of that height, in the thread's colour. */
static struct cell cell_for(const struct pane *pane, const struct theme *theme,
                            const struct span *span, struct interval column, size_t run,
                            unsigned load)
{
    struct timeline *timeline = pane->state;
    static const char *const blocks[FULL_LOAD] = { "▁", "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
    const struct snapshot *snapshot = pane->results->snapshot;
    const struct thread_ref *thread = snapshot_thread_at(snapshot, span->tid, span->start);
    if (span->kind == SPAN_FOREIGN)
        return (struct cell){ { "▲" }, ROLE_DIVERGENT };
    if (span->kind == SPAN_WAITING || !thread)
        return (struct cell){ { "·" }, ROLE_FAINT };
    if ((timeline->followed_tid != NO_ID && span->tid != timeline->followed_tid) ||
        is_outside_scope(pane->results, span, column))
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
        struct cell cell = found ? cell_for(chart->pane, canvas->theme, &span,
                                            (struct interval){ from, to - 1 }, run, load)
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
    for (int i = 0; i < chain_lane_count(pane->state); i++) {
        int chain = canvas_measure(chain_lane_label(pane->state, i).text) + 2;
        wanted = chain > wanted ? chain : wanted;
    }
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

/* Draws the rows that mark a chain, from row `y` on. */
static void draw_chain(const struct chart *chart, const struct canvas *canvas, int y, int count)
{
    const struct timeline *timeline = chart->pane->state;
    for (int i = 0; i < count; i++) {
        struct canvas label = canvas_cells(canvas, 0, y + i, chart->label_width - 1);
        struct canvas lane = canvas_cells(canvas, chart->label_width, y + i, chart->window.columns);
        canvas_text(&label, 1, 0, ROLE_TITLE, "%s", chain_lane_label(timeline, i).text);
        chain_lane_draw(timeline, i, &lane);
    }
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
    int room = canvas->area.height - 1 - has_overview(canvas->area.height);
    int marks = (int)min_u64((uint64_t)chain_lane_count(timeline), (uint64_t)room * 2 / 3);
    scroll->height = (room - marks) / (int)group;
    scroll->selected =
        min_u64(cursor_row != SIZE_MAX ? cursor_row / group : scroll->selected, count / group - 1);
    scroll_reveal(scroll, scroll->selected, count / group);
    size_t first = (size_t)scroll->top * group;
    size_t shown = (size_t)min_u64(count - first, (size_t)scroll->height * group);
    for (size_t i = 0; i < shown; i++) {
        struct canvas row = canvas_row(canvas, (int)i + 1, ROLE_TEXT);
        draw_row(&chart, &row, first + i, first + i == cursor_row);
    }
    draw_chain(&chart, canvas, (int)shown + 1, marks);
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
    if (pointer.is_dragged || is_overview || pointer.y == 0 || row >= count ||
        pointer.y > pane->scroll.height * (int)rows_in_group(pane, pointer.height))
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
    const struct results *results = pane->results;
    struct timeline *timeline = pane->state;
    struct str512 text = lanes_usual_caption(results->snapshot);
    if (shows_both_sides(results))
        text = str512_printf("A %s, B %s", results->diff->sides[SIDE_A]->name,
                             results->diff->sides[SIDE_B]->name);
    else if (driving_schedule(results))
        text = str512_printf("%s, on the trace's clock", driving_schedule(results)->name);
    else if (results->chosen_lanes)
        text = str512_printf("lanes are %s", shown_lanes(results)->subject == LANES_OF_NODES
                                                 ? "NUMA nodes"
                                                 : "threads");
    if (timeline->followed_tid != NO_ID)
        str512_append(&text, " · following %s", text_thread(timeline->followed_tid).text);
    if (timeline_row_count(results) > 0)
        str512_append(
            &text, " · 1 column = %s",
            clock_duration_text(&results->trace->clock, timeline_window(timeline).ticks_per_column)
                .text);
    return text;
}

const struct pane_type timeline_pane = {
    .name = "Cores", .detail = detail, .draw = draw, .move = move, .point = point
};
