/* The timeline: a row for each lane, and in each column the span that best stands for it. */
#include <string.h>

#include "../timeline.h"
#include "pane.h"

enum {
    AXIS_SPACING = 12 /* the fewest columns between two labels */
};

struct chart {
    const struct explorer *explorer;
    struct zoom window;
    int label_width;
    int cursor_column; /* or -1 */
};

static bool is_paired(const struct explorer *explorer)
{
    return explorer->mode == MODE_DIFF && explorer->diff;
}

static struct word core_label(const struct explorer *explorer, int64_t core)
{
    const struct trace *trace = explorer->trace;
    const struct survey *survey = explorer->survey;
    for (size_t i = 0; i < trace->streams.count && survey->complete; i++) {
        int64_t cpu = survey->streams[i].cpu;
        if (trace->streams.items[i].id == core && cpu != core && cpu != NO_ID)
            return text_word("core %s (cpu %s)", text_id(core).text, text_id(cpu).text);
    }
    return text_word("core %s", text_id(core).text);
}

static struct word row_label(const struct explorer *explorer, const struct timeline_row *row)
{
    if (row->work->subject == LANES_OF_THREADS)
        return text_thread(row->lane);
    if (row->work->subject == LANES_OF_CORES)
        return core_label(explorer, row->lane);
    if (row->lane >= 4096)
        return text_word("node %s cpu %s", text_id(row->lane / 4096).text,
                         text_id(row->lane % 4096).text);
    return text_word("cpu %s", text_id(row->lane).text);
}

static int column_of(const struct chart *chart, uint64_t time)
{
    if (time == UNKNOWN || time < chart->window.start)
        return -1;
    uint64_t column = (time - chart->window.start) / chart->window.ticks_per_column;
    return column < (uint64_t)chart->window.columns ? (int)column : -1;
}

/* 1, 2 or 5 times a power of ten, and the decimals that a multiple of it needs in seconds. */
static uint64_t axis_step_ns(uint64_t least_ns, int *decimals)
{
    static const uint64_t multiples[] = { 1, 2, 5 };
    *decimals = 9;
    for (uint64_t power = 1; power < UINT64_MAX / 50; power *= 10) {
        for (size_t i = 0; i < LENGTH(multiples); i++) {
            if (power * multiples[i] >= least_ns)
                return power * multiples[i];
        }
        *decimals -= *decimals > 0;
    }
    return UINT64_MAX / 2;
}

static void draw_axis(const struct chart *chart, const struct canvas *row)
{
    const struct clock *clock = &chart->explorer->trace->clock;
    uint64_t origin = timeline_origin(chart->explorer);
    uint64_t column_ns = capped_product(chart->window.ticks_per_column, clock->ns_per_tick);
    int decimals;
    uint64_t step_ns = axis_step_ns(capped_product(column_ns, AXIS_SPACING), &decimals);
    uint64_t first = (clock_elapsed_ns(clock, origin, chart->window.start) + step_ns - 1) / step_ns;
    for (uint64_t i = first; i - first <= (uint64_t)chart->window.columns; i++) {
        uint64_t ns = capped_product(i, step_ns);
        int column = column_of(chart, capped_sum(origin, ns / clock->ns_per_tick));
        struct word label = text_offset(ns, decimals);
        int end = column + (int)strlen(label.text);
        bool hides_cursor = chart->cursor_column >= column && chart->cursor_column < end;
        if (column < 0)
            break;
        canvas_text(row, column, 0, ROLE_BORDER, "│");
        if (end <= chart->window.columns && (!hides_cursor || chart->cursor_column == column))
            canvas_text(row, column + 1, 0, ROLE_FAINT, "%s", label.text + 1);
    }
    if (chart->cursor_column >= 0)
        canvas_text(row, chart->cursor_column, 0, ROLE_CURSOR, "▼");
}

struct cell {
    struct word glyph;
    enum role role;
};

/* `run` is how many columns before this one show the same thread. */
static struct cell cell_for(const struct explorer *explorer, const struct span *span, size_t run)
{
    const struct survey *survey = explorer->survey;
    const struct thread *thread = survey_thread(survey, span->tid);
    if (span->kind == SPAN_FOREIGN)
        return (struct cell){ { "▲" }, ROLE_DIVERGENT };
    if (span->kind == SPAN_WAITING || !thread)
        return (struct cell){ { "·" }, ROLE_FAINT };
    struct word label = survey_label(survey, thread);
    struct cell cell = { text_word("%c", label.text[run % strlen(label.text)]), ROLE_FAINT };
    if (span->kind == SPAN_DIVERGENT)
        cell.role = ROLE_DIVERGENT;
    else if (span->kind == SPAN_RUNNING)
        cell.role = theme_thread_role(&explorer->theme, (size_t)(thread - survey->threads.items));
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
        uint64_t from = capped_sum(
            chart->window.start, capped_product((uint64_t)column, chart->window.ticks_per_column));
        uint64_t to = capped_sum(from, chart->window.ticks_per_column);
        struct span span = { .tid = NO_ID };
        bool found = (marks && lanes_sample(row->marks, marks, from, to, &span)) ||
                     (work && lanes_sample(row->work, work, from, to, &span));
        run = span.tid == before.tid && span.kind == before.kind ? run + 1 : 0;
        before = span;
        struct cell cell =
            found ? cell_for(chart->explorer, &span, run) : (struct cell){ { " " }, ROLE_TEXT };
        if (column == chart->cursor_column && (!found || span.kind == SPAN_WAITING))
            cell = (struct cell){ { "│" }, ROLE_CURSOR };
        if (column == chart->cursor_column && has_cursor)
            cell.role = ROLE_CURSOR_CELL;
        canvas_text(canvas, column, 0, cell.role, "%s", cell.glyph.text);
    }
}

static void draw_findings(const struct chart *chart, const struct canvas *canvas,
                          const struct timeline_row *row, bool has_cursor)
{
    const struct explorer *explorer = chart->explorer;
    const struct report *report = &explorer->analysis->report;
    /* Backwards, so that where two share a column the graver is seen. */
    for (size_t i = (size_t)lesser(report->findings.count, MOST_MARKED_FINDINGS); i-- > 0;) {
        const struct finding *finding = &report->findings.items[i];
        const struct place *place = &finding->place;
        struct slice slice = { .tid = place->tid, .cpu = place->cpu, .stream = place->stream };
        int column = column_of(chart, place->time);
        if (column >= 0 && place->stream != NO_STREAM &&
            lanes_lane_of(row->work, explorer->survey, &slice) == row->lane)
            canvas_text(canvas, column, 0,
                        has_cursor && column == chart->cursor_column
                            ? ROLE_CURSOR_CELL
                            : severity_role(finding->severity),
                        "▲");
    }
}

static void draw_row(const struct chart *chart, const struct canvas *canvas, size_t index,
                     bool has_cursor)
{
    const struct explorer *explorer = chart->explorer;
    struct timeline_row row = timeline_row(explorer, index);
    struct canvas label = canvas_part(canvas, (struct rectangle){ 0, 0, chart->label_width, 1 });
    label = canvas_row(&label, 0, has_cursor ? selection_role(explorer, SLOT_TIMELINE) : ROLE_TEXT);
    if (row.side == SIDE_A)
        canvas_text(&label, 1, 0, ROLE_TEXT, "%s", row_label(explorer, &row).text);
    if (row.marks)
        canvas_text(&label, chart->label_width - 2, 0, ROLE_FAINT, "%c",
                    row.side == SIDE_A ? 'A' : 'B');

    struct canvas lane =
        canvas_part(canvas, (struct rectangle){ chart->label_width, 0, chart->window.columns, 1 });
    draw_lane(chart, &lane, &row, has_cursor);
    if (!row.marks && !driving_schedule(explorer))
        draw_findings(chart, &lane, &row, has_cursor);
}

static int label_width(const struct explorer *explorer, size_t count)
{
    /* Ids ascend, so the last label is the longest. */
    struct timeline_row last = timeline_row(explorer, count - 1);
    return canvas_measure(row_label(explorer, &last).text) + (is_paired(explorer) ? 4 : 2);
}

static void draw(struct explorer *explorer, const struct canvas *canvas)
{
    size_t count = timeline_row_count(explorer);
    if (count == 0) {
        const char *reason = "The trace has no timestamps to draw by.";
        if (trace_is_capture(explorer->trace))
            reason = "The capture has no switches. `perf sched record` records them.";
        else if (is_paired(explorer))
            reason = "Neither side names a cpu.";
        else if (driving_schedule(explorer))
            reason = "This file does not say where any thread of the trace ran.";
        canvas_paragraph(canvas, 1, 0, ROLE_FAINT,
                         explorer->survey->complete ? reason : "Nothing to draw so far.");
        return;
    }
    struct chart chart = { .explorer = explorer, .label_width = label_width(explorer, count) };
    if (explorer->zoom.columns != canvas->area.width - chart.label_width) {
        explorer->zoom.columns = canvas->area.width - chart.label_width;
        timeline_reveal_cursor(explorer);
    }
    chart.window = timeline_window(explorer);
    chart.cursor_column = column_of(&chart, explorer->cursor.time);
    struct canvas axis =
        canvas_part(canvas, (struct rectangle){ chart.label_width, 0, chart.window.columns, 1 });
    draw_axis(&chart, &axis);

    struct scroll *scroll = scroll_of(explorer, SLOT_TIMELINE);
    size_t cursor_row = timeline_cursor_row(explorer);
    size_t group =
        is_paired(explorer) && canvas->area.height > 2 ? SIDE_COUNT : 1; /* pairs scroll as one */
    scroll->height = (canvas->area.height - 1) / (int)group;
    scroll->selected =
        lesser(cursor_row != SIZE_MAX ? cursor_row / group : scroll->selected, count / group - 1);
    scroll_reveal(scroll, scroll->selected, count / group);
    size_t first = (size_t)scroll->top * group;
    size_t shown = (size_t)lesser(count - first, (size_t)scroll->height * group);
    for (size_t i = 0; i < shown; i++) {
        struct canvas row = canvas_row(canvas, (int)i + 1, ROLE_TEXT);
        draw_row(&chart, &row, first + i, first + i == cursor_row);
    }
    if (shown < count) {
        struct canvas corner =
            canvas_part(canvas, (struct rectangle){ 0, 0, chart.label_width, 1 });
        canvas_text(&corner, 1, 0, ROLE_FAINT, "%zu/%zu", (size_t)scroll->selected + 1,
                    count / group);
    }
}

static void move(struct explorer *explorer, struct motion motion)
{
    size_t count = timeline_row_count(explorer);
    size_t row = timeline_cursor_row(explorer);
    if (count > 0)
        timeline_select_row(explorer,
                            (size_t)motion_target(motion, row == SIZE_MAX ? 0 : row, count));
}

static bool has_markers(const struct survey *survey)
{
    size_t i = 0;
    while (i < survey->threads.count && survey->threads.items[i].markers == 0)
        i++;
    return i < survey->threads.count;
}

static struct sentence detail(const struct explorer *explorer)
{
    static const char *const sources[] = {
        [BY_THREAD] = "markers", [BY_CORE] = "replay",     [BY_LIST] = "schedule file",
        [BY_OUTPUT] = "journal", [BY_KERNEL] = "switches",
    };
    struct sentence text = text_sentence("%s", sources[explorer->trace->sharding]);
    if (is_paired(explorer))
        text = text_sentence("A %s, B %s", explorer->diff->sides[SIDE_A]->name,
                             explorer->diff->sides[SIDE_B]->name);
    else if (driving_schedule(explorer))
        text = text_sentence("%s, on the trace's clock", driving_schedule(explorer)->name);
    else if (explorer->analysis->lanes->subject == LANES_OF_THREADS &&
             trace_is_capture(explorer->trace))
        text = text_sentence("%s", explorer->survey->complete
                                       ? "lanes are threads: no cpu was recorded"
                                       : "switches");
    else if (explorer->analysis->lanes->subject == LANES_OF_THREADS)
        text = text_sentence("lanes are threads: %s%s",
                             has_markers(explorer->survey) ? "every CPU_ID is -1"
                                                           : "there is no CPU_ID",
                             explorer->survey->complete ? "" : " so far");
    uint64_t column_ns = capped_product(timeline_window(explorer).ticks_per_column,
                                        explorer->trace->clock.ns_per_tick);
    if (timeline_row_count(explorer) > 0)
        text_append(&text, " · 1 column = %s", text_duration(column_ns).text);
    return text;
}

const struct pane pane_cores = { .name = "Cores", .detail = detail, .draw = draw, .move = move };
