/* Threads that have names and times. Columns appear as there is room, the most telling first. */
#include "../cursor.h"
#include "../report_columns.h"
#include "cells.h"
#include "pane.h"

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

static int first_column(const struct explorer *explorer)
{
    return thread_label_width(explorer) + tid_width(explorer) + TASK_NAME_WIDTH + 3;
}

static void draw_cells(const struct explorer *explorer, const struct canvas *row, enum role role,
                       const struct str64 *cells)
{
    int x = first_column(explorer) + report_columns_width(explorer);
    for (enum figure column = 0;
         column < FIGURE_COUNT && x + columns[column].width <= row->area.width; column++)
        x = canvas_text(row, x, 0, role, "%*s", columns[column].width,
                        cells ? cells[column].text : columns[column].heading);
}

static void draw_heading(const struct explorer *explorer, const struct canvas *row)
{
    canvas_text(row, thread_label_width(explorer) + 2, 0, ROLE_HEADING, "%*s %-*s",
                tid_width(explorer), "tid", TASK_NAME_WIDTH, "name");
    report_columns_draw_heading(explorer, row, first_column(explorer));
    draw_cells(explorer, row, ROLE_HEADING, NULL);
}

static void draw_row(const struct explorer *explorer, const struct canvas *row, uint64_t index)
{
    const struct thread *thread = &explorer->snapshot->threads.items[index];
    struct task task;
    snapshot_task(explorer->snapshot, thread, &task);
    const struct str64 cells[FIGURE_COUNT] = {
        task_run_text(&task),
        task_wait_text(&task, task_seen_wait_ns(&task)),
        task_wait_text(&task, task_seen_worst_ns(&task)),
        task_sleep_text(&task),
        text_short_count(task.switch_outs, 8),
        text_short_count(thread->migrations, 5),
        text_short_count(thread->cpu_count, 4),
    };
    int x = draw_thread_label(explorer, row, 1, thread);
    x = canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(explorer),
                    text_id(thread->tid).text);
    struct canvas name = canvas_part(row, (struct rectangle){ x + 1, 0, TASK_NAME_WIDTH, 1 });
    canvas_text(&name, 0, 0, ROLE_TEXT, "%s", task.name);
    report_columns_draw_cells(explorer, row, first_column(explorer), thread->tid);
    draw_cells(explorer, row, thread->done ? ROLE_TEXT : ROLE_FAINT, cells);
}

static const struct column sortable[] = {
    { "tid", false },  { "name", false },    { "run", true },   { "wait", true }, { "worst", true },
    { "sleep", true }, { "switches", true }, { "moves", true }, { "cpus", true }, { 0 }
};

static struct sort_key key_of(const struct explorer *explorer, uint64_t index, size_t column)
{
    const struct thread *thread = &explorer->snapshot->threads.items[index];
    struct task task;
    snapshot_task(explorer->snapshot, thread, &task);
    const struct sort_key keys[] = {
        key_of_count((uint64_t)task.tid),        key_of_text(task.name),
        key_of_count(task_seen_run_ns(&task)),   key_of_count(task_seen_wait_ns(&task)),
        key_of_count(task_seen_worst_ns(&task)), key_of_count(task.sleep_ns),
        key_of_count(task.switch_outs),          key_of_count(thread->migrations),
        key_of_count(thread->cpu_count)
    };
    return keys[column];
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

const struct pane pane_tasks = { .name = "Threads",
                                 .detail = report_columns_detail,
                                 .list = &list };
