/* The Threads pane, in two forms: by instructions, and by the times of running and waiting. Both
 * have the columns of --with. */
#include "table.h"

/* Returns a thread's instructions, else its time, else the report's first figure for it. */
static struct str64 report_figure(const struct measurement *report,
                                  const struct measured_thread *thread)
{
    if (thread->never_ran)
        return str64_printf("never ran");
    if (thread->instructions != UNKNOWN)
        return text_short_count(thread->instructions, REPORT_FIGURE_WIDTH - 1);
    if (thread->run_ns != UNKNOWN)
        return text_duration(thread->run_ns);
    return text_short_count(count_from_double(report->values.items[thread->counter_value].value),
                            REPORT_FIGURE_WIDTH - 1);
}

static void columns_with_report(struct view_row *row)
{
    const struct report_columns *columns = row->view->context;
    const struct measurement *report = columns->report;
    int64_t tid = ((const struct thread_ref *)row->item)->tid;
    const struct measured_thread *thread = report ? measurement_thread(report, tid) : NULL;
    bool is_missing = report_columns_is_missing(columns, tid);
    view_of_threads(row->view->snapshot, NULL).columns(row);
    row->is_absent = false;
    row->style = is_missing ? CELL_STYLE_WARNING : CELL_STYLE_PLAIN;
    COLUMN_WORD(row, "report_figure",
                is_missing ? "missing"
                : thread   ? report_figure(report, thread).text
                           : "");
    row->style =
        thread && thread->samples < TRUSTED_SAMPLES ? CELL_STYLE_WARNING : CELL_STYLE_PLAIN;
    COLUMN_WORD(row, "report_samples",
                thread ? text_short_count(thread->samples, REPORT_SAMPLES_WIDTH - 1).text : "");
}

static struct view view(const struct pane *pane)
{
    struct view threads = view_of_threads(pane->results->snapshot, NULL);
    threads.columns = columns_with_report;
    threads.context = &pane->results->report_columns;
    return threads;
}

static void add_report_columns(const struct pane *pane, struct pane_columns *columns)
{
    const struct measurement *report = pane->results->report_columns.report;
    if (report)
        ADD_COLUMN(columns, "report_figure", tool_entry(report->tool)->name, 0,
                   REPORT_FIGURE_WIDTH);
    if (report && measurement_has_samples(report))
        ADD_COLUMN(columns, "report_samples", "samples", 0, REPORT_SAMPLES_WIDTH);
}

static void add_instruction_columns(const struct pane *pane, struct pane_columns *columns)
{
    add_thread_columns(pane, columns, 1);
    add_report_columns(pane, columns);
    ADD_COLUMN(columns, "instructions", "instrs", 1, 9, .order = DESCENDING);
    ADD_COLUMN(columns, "growing", "", 0, 1);
    ADD_COLUMN(columns, "cpus", "cpus", 1, 4, .order = DESCENDING);
    ADD_COLUMN(columns, "migrations", "moves", 1, 5, .order = DESCENDING);
    ADD_COLUMN(columns, "from", "from", 2, time_width(pane->results), 1, .order = ASCENDING);
    ADD_COLUMN(columns, "to", "to", 2, time_width(pane->results), 1, .order = ASCENDING);
}

static void add_time_columns(const struct pane *pane, struct pane_columns *columns)
{
    add_thread_columns(pane, columns, 1);
    ADD_COLUMN(columns, "name", "name", 1, -THREAD_NAME_WIDTH, .order = ASCENDING);
    add_report_columns(pane, columns);
    ADD_COLUMN(columns, "run", "run", 0, 9, 1, .order = DESCENDING);
    ADD_COLUMN(columns, "wait", "wait", 0, 9, 2, .order = DESCENDING);
    ADD_COLUMN(columns, "worst", "worst", 0, 9, 3, .order = DESCENDING);
    ADD_COLUMN(columns, "sleep", "sleep", 0, 9, 4, .order = DESCENDING);
    ADD_COLUMN(columns, "switch_outs", "switches", 1, 8, 5, .order = DESCENDING);
    ADD_COLUMN(columns, "migrations", "moves", 1, 5, 6, .order = DESCENDING);
    ADD_COLUMN(columns, "cpus", "cpus", 1, 4, 7, .order = DESCENDING);
}

static enum role mark(const struct pane *pane, uint64_t index)
{
    int64_t tid = pane->results->snapshot->threads.items[index].tid;
    return report_columns_is_missing(&pane->results->report_columns, tid) ? ROLE_WARNING
                                                                          : ROLE_TEXT;
}

static uint64_t cursor_row(const struct pane *pane)
{
    const struct thread_ref *thread = cursor_thread(pane->cursor);
    return thread ? (uint64_t)(thread - pane->results->snapshot->threads.items) : UNKNOWN;
}

static void select_row(struct pane *pane, uint64_t index)
{
    cursor_go_to_thread(pane->cursor, &pane->results->snapshot->threads.items[index],
                        pane->cursor->time);
}

static const char *when_empty(const struct pane *pane)
{
    return pane->results->snapshot->complete ? "There are no threads." : "None found so far.";
}

static struct str512 detail(const struct pane *pane)
{
    const struct report_columns *columns = &pane->results->report_columns;
    if (columns->report)
        return str512_printf("%s missing", text_count(columns->missing.count).text);
    return str512_printf("%s", columns->is_final ? "tids differ" : "");
}

#define COMMON                                                               \
    .detail = detail, .draw_heading = table_pane_draw_heading, .mark = mark, \
    .cursor_row = cursor_row

const struct pane_type threads_pane = { TABLE_PANE("Threads", add_instruction_columns), COMMON };
const struct pane_type thread_times_pane = { TABLE_PANE("Threads", add_time_columns), COMMON };
