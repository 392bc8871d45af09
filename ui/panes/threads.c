#include "../cursor.h"
#include "../report_columns.h"
#include "cells.h"
#include "pane.h"

enum {
    INSTRUCTIONS_WIDTH = 9,
    CPUS_WIDTH = 4,
    MOVES_WIDTH = 5,
};

uint64_t threads_count(const struct explorer *explorer)
{
    return explorer->snapshot->threads.count;
}

uint64_t threads_cursor_row(const struct explorer *explorer)
{
    const struct thread *thread = cursor_thread(explorer);
    return thread ? (uint64_t)(thread - explorer->snapshot->threads.items) : UNKNOWN;
}

static bool has_room_for_times(const struct explorer *explorer, const struct canvas *row, int x)
{
    return x + 2 * (time_width(explorer) + 2) <= row->area.width;
}

static void draw_heading(const struct explorer *explorer, const struct canvas *row)
{
    int x = canvas_text(row, thread_label_width(explorer) + 2, 0, ROLE_HEADING, "%*s",
                        tid_width(explorer), "tid");
    x = canvas_text(row, report_columns_draw_heading(explorer, row, x), 0, ROLE_HEADING,
                    " %*s  %*s %*s", INSTRUCTIONS_WIDTH, "instrs", CPUS_WIDTH, "cpus", MOVES_WIDTH,
                    "moves");
    if (has_room_for_times(explorer, row, x))
        canvas_text(row, x, 0, ROLE_HEADING, "  %*s  %*s", time_width(explorer), "from",
                    time_width(explorer), "to");
}

static void draw_row(const struct explorer *explorer, const struct canvas *row, uint64_t index)
{
    const struct thread *thread = &explorer->snapshot->threads.items[index];
    bool is_read = thread->done || thread->end > thread->first;
    enum role role = thread->done ? ROLE_TEXT : ROLE_FAINT;
    int x = draw_thread_label(explorer, row, 1, thread);
    x = canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(explorer),
                    text_id(thread->tid).text);
    x = report_columns_draw_cells(explorer, row, x, thread->tid);
    /* A plus marks a count that is still growing. */
    x = canvas_text(
        row, x + 1, 0, role, "%*s%c %*s %*s", INSTRUCTIONS_WIDTH,
        text_short_count(is_read ? thread->instructions : UNKNOWN, INSTRUCTIONS_WIDTH).text,
        is_read && !thread->done ? '+' : ' ', CPUS_WIDTH,
        text_short_count(thread->cpu_count, CPUS_WIDTH).text, MOVES_WIDTH,
        text_short_count(thread->migrations, MOVES_WIDTH).text);
    if (has_room_for_times(explorer, row, x))
        canvas_text(
            row, x, 0, role, "  %*s  %*s", time_width(explorer),
            snapshot_time_text(explorer->snapshot, thread->start_time).text, time_width(explorer),
            snapshot_time_text(explorer->snapshot, thread->done ? thread->end_time : UNKNOWN).text);
}

void threads_select(struct explorer *explorer, uint64_t index)
{
    cursor_go_to_thread(explorer, &explorer->snapshot->threads.items[index], explorer->cursor.time);
}

const char *threads_when_empty(const struct explorer *explorer)
{
    return explorer->snapshot->complete ? "There are no threads." : "None found so far.";
}

static const struct column sortable[] = { { "tid", false },
                                          { "instrs", true },
                                          { "cpus", true },
                                          { "moves", true },
                                          { "from", false },
                                          { "to", false },
                                          { 0 } };

static struct sort_key key_of(const struct explorer *explorer, uint64_t index, size_t column)
{
    const struct thread *thread = &explorer->snapshot->threads.items[index];
    const uint64_t counts[] = { (uint64_t)thread->tid, thread->instructions, thread->cpu_count,
                                thread->migrations,    thread->start_time,   thread->end_time };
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

const struct pane pane_threads = { .name = "Threads",
                                   .detail = report_columns_detail,
                                   .list = &list };
