/* The Threads pane, in two forms: by instructions, and by the times of running and waiting. */
#include "../report_columns.h"
#include "draw.h"

enum {
    INSTRUCTIONS_WIDTH = 9,
    CPUS_WIDTH = 4,
    MOVES_WIDTH = 5,
};

static struct str64 report_figure(const struct measurement *report,
                                  const struct thread_figures *thread)
{
    if (thread->never_ran)
        return str64_printf("never ran");
    if (thread->instructions != UNKNOWN)
        return text_short_count(thread->instructions, REPORT_FIGURE_WIDTH - 1);
    if (thread->run_ns != UNKNOWN)
        return text_duration(thread->run_ns);
    return text_short_count(count_of_figure(report->values.items[thread->counter_value].value),
                            REPORT_FIGURE_WIDTH - 1);
}

static int report_columns_draw_heading(const struct pane *pane, const struct canvas *row, int x)
{
    const struct measurement *report = report_columns_measurement(pane->results->report_columns);
    if (report)
        canvas_text(row, x, 0, ROLE_HEADING, "%*s%s", REPORT_FIGURE_WIDTH,
                    tool_entry(report->tool)->name,
                    measurement_has_samples(report) ? " samples" : "");
    return x + report_columns_width(pane->results->report_columns);
}

static int report_columns_draw_cells(const struct pane *pane, const struct canvas *row, int x,
                                     int64_t tid)
{
    const struct measurement *report = report_columns_measurement(pane->results->report_columns);
    const struct thread_figures *thread = report ? measurement_thread(report, tid) : NULL;
    if (report_columns_is_missing(pane->results->report_columns, tid)) {
        canvas_text(row, 0, 0, ROLE_WARNING, "▲");
        canvas_text(row, x, 0, ROLE_WARNING, "%*s", REPORT_FIGURE_WIDTH, "missing");
    } else if (thread) {
        canvas_text(row, x, 0, ROLE_TEXT, "%*s", REPORT_FIGURE_WIDTH,
                    report_figure(report, thread).text);
    }
    if (thread && measurement_has_samples(report))
        canvas_text(row, x + REPORT_FIGURE_WIDTH, 0,
                    thread->samples < TRUSTED_SAMPLES ? ROLE_WARNING : ROLE_TEXT, "%*s",
                    REPORT_SAMPLES_WIDTH,
                    text_short_count(thread->samples, REPORT_SAMPLES_WIDTH - 1).text);
    return x + report_columns_width(pane->results->report_columns);
}

static struct str512 detail(const struct pane *pane)
{
    return report_columns_detail(pane->results->report_columns);
}

static uint64_t threads_count(const struct pane *pane)
{
    return pane->results->snapshot->threads.count;
}

static uint64_t threads_cursor_row(const struct pane *pane)
{
    const struct thread_ref *thread = cursor_thread(pane->cursor);
    return thread ? (uint64_t)(thread - pane->results->snapshot->threads.items) : UNKNOWN;
}

static bool has_room_for_times(const struct pane *pane, const struct canvas *row, int x)
{
    return x + 2 * (time_width(pane->results) + 2) <= row->area.width;
}

static void draw_heading(const struct pane *pane, const struct canvas *row)
{
    int x = canvas_text(row, thread_label_width(pane->results) + 2, 0, ROLE_HEADING, "%*s",
                        tid_width(pane->results), "tid");
    x = canvas_text(row, report_columns_draw_heading(pane, row, x), 0, ROLE_HEADING,
                    " %*s  %*s %*s", INSTRUCTIONS_WIDTH, "instrs", CPUS_WIDTH, "cpus", MOVES_WIDTH,
                    "moves");
    if (has_room_for_times(pane, row, x))
        canvas_text(row, x, 0, ROLE_HEADING, "  %*s  %*s", time_width(pane->results), "from",
                    time_width(pane->results), "to");
}

static void draw_row(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    const struct thread_ref *thread = &pane->results->snapshot->threads.items[index];
    struct thread task = snapshot_thread_row(pane->results->snapshot, thread);
    bool is_read = thread->done || thread->end > thread->first;
    enum role role = thread->done ? ROLE_TEXT : ROLE_FAINT;
    int x = draw_thread_label(pane->results, row, 1, thread);
    x = canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(pane->results),
                    text_id(thread->tid).text);
    x = report_columns_draw_cells(pane, row, x, thread->tid);
    /* A plus marks a count that is still growing. */
    x = canvas_text(
        row, x + 1, 0, role, "%*s%c %*s %*s", INSTRUCTIONS_WIDTH,
        text_short_count(is_read ? thread->instructions : UNKNOWN, INSTRUCTIONS_WIDTH).text,
        is_read && !thread->done ? '+' : ' ', CPUS_WIDTH,
        text_short_count(task.cpu_count, CPUS_WIDTH).text, MOVES_WIDTH,
        text_short_count(task.migrations, MOVES_WIDTH).text);
    if (has_room_for_times(pane, row, x))
        canvas_text(
            row, x, 0, role, "  %*s  %*s", time_width(pane->results),
            snapshot_time_text(pane->results->snapshot, thread->start_time).text,
            time_width(pane->results),
            snapshot_time_text(pane->results->snapshot, thread->done ? thread->end_time : UNKNOWN)
                .text);
}

static void threads_select(struct pane *pane, uint64_t index)
{
    cursor_go_to_thread(pane->cursor, &pane->results->snapshot->threads.items[index],
                        pane->cursor->time);
}

static const char *threads_when_empty(const struct pane *pane)
{
    return pane->results->snapshot->complete ? "There are no threads." : "None found so far.";
}

static const struct sort_column sortable[] = { { "tid", false },
                                               { "instrs", true },
                                               { "cpus", true },
                                               { "moves", true },
                                               { "from", false },
                                               { "to", false },
                                               { 0 } };

static struct sort_key key_of(const struct pane *pane, uint64_t index, size_t column)
{
    const struct thread_ref *thread = &pane->results->snapshot->threads.items[index];
    struct thread task = snapshot_thread_row(pane->results->snapshot, thread);
    const uint64_t counts[] = { (uint64_t)thread->tid, thread->instructions, task.cpu_count,
                                task.migrations,       thread->start_time,   thread->end_time };
    return key_of_count(counts[column]);
}

static const struct list list = {
    .columns = sortable,
    .key_of = key_of,
    .count = threads_count,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .select = threads_select,
    .when_empty = threads_when_empty,
    .cursor_row = threads_cursor_row,
};

const struct pane_type threads_pane = { .name = "Threads", .detail = detail, .list = &list };

enum figure {
    FIGURE_RUN,
    FIGURE_WAIT,
    FIGURE_WORST,
    FIGURE_SLEEP,
    FIGURE_SWITCHES,
    FIGURE_MOVES,
    FIGURE_CPUS,
    FIGURE_COUNT,
};

static const struct {
    const char *heading;
    int width;
} columns[FIGURE_COUNT] = {
    { "run", 9 },      { "wait", 9 },  { "worst", 9 }, { "sleep", 9 },
    { "switches", 9 }, { "moves", 6 }, { "cpus", 5 },
};

static int first_column(const struct pane *pane)
{
    return thread_label_width(pane->results) + tid_width(pane->results) + THREAD_NAME_WIDTH + 3;
}

static void draw_cells(const struct pane *pane, const struct canvas *row, enum role role,
                       const struct str64 *cells)
{
    int x = first_column(pane) + report_columns_width(pane->results->report_columns);
    for (enum figure column = 0;
         column < FIGURE_COUNT && x + columns[column].width <= row->area.width; column++)
        x = canvas_text(row, x, 0, role, "%*s", columns[column].width,
                        cells ? cells[column].text : columns[column].heading);
}

static void draw_heading_of_times(const struct pane *pane, const struct canvas *row)
{
    canvas_text(row, thread_label_width(pane->results) + 2, 0, ROLE_HEADING, "%*s %-*s",
                tid_width(pane->results), "tid", THREAD_NAME_WIDTH, "name");
    report_columns_draw_heading(pane, row, first_column(pane));
    draw_cells(pane, row, ROLE_HEADING, NULL);
}

static void draw_row_of_times(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    const struct thread_ref *thread = &pane->results->snapshot->threads.items[index];
    struct thread task = snapshot_thread_row(pane->results->snapshot, thread);
    const struct str64 cells[FIGURE_COUNT] = {
        thread_run_text(&task),
        thread_wait_text(&task, thread_seen_wait_ns(&task)),
        thread_wait_text(&task, thread_seen_worst_ns(&task)),
        thread_sleep_text(&task),
        text_short_count(task.switch_outs, 8),
        text_short_count(task.migrations, 5),
        text_short_count(task.cpu_count, 4),
    };
    int x = draw_thread_label(pane->results, row, 1, thread);
    x = canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(pane->results),
                    text_id(thread->tid).text);
    struct canvas name = canvas_part(row, (struct rectangle){ x + 1, 0, THREAD_NAME_WIDTH, 1 });
    canvas_text(&name, 0, 0, ROLE_TEXT, "%s",
                strings_get(pane->results->snapshot->strings, task.name));
    report_columns_draw_cells(pane, row, first_column(pane), thread->tid);
    draw_cells(pane, row, thread->done ? ROLE_TEXT : ROLE_FAINT, cells);
}

static const struct sort_column sortable_of_times[] = {
    { "tid", false },  { "name", false },    { "run", true },   { "wait", true }, { "worst", true },
    { "sleep", true }, { "switches", true }, { "moves", true }, { "cpus", true }, { 0 }
};

static struct sort_key key_of_of_times(const struct pane *pane, uint64_t index, size_t column)
{
    const struct thread_ref *thread = &pane->results->snapshot->threads.items[index];
    struct thread task = snapshot_thread_row(pane->results->snapshot, thread);
    const struct sort_key keys[] = { key_of_count((uint64_t)task.tid),
                                     key_of_text(
                                         strings_get(pane->results->snapshot->strings, task.name)),
                                     key_of_count(thread_seen_run_ns(&task)),
                                     key_of_count(thread_seen_wait_ns(&task)),
                                     key_of_count(thread_seen_worst_ns(&task)),
                                     key_of_count(task.sleep_ns),
                                     key_of_count(task.switch_outs),
                                     key_of_count(task.migrations),
                                     key_of_count(task.cpu_count) };
    return keys[column];
}

static const struct list times = {
    .columns = sortable_of_times,
    .key_of = key_of_of_times,
    .count = threads_count,
    .draw_heading = draw_heading_of_times,
    .draw_row = draw_row_of_times,
    .select = threads_select,
    .when_empty = threads_when_empty,
    .cursor_row = threads_cursor_row,
};

const struct pane_type thread_times_pane = { .name = "Threads", .detail = detail, .list = &times };
