#include "report_columns.h"

#include <stdlib.h>

#include "cursor.h"
#include "timeline.h"
#include "weft/base/path.h"

enum {
    FIGURE_WIDTH = 10,
    SAMPLES_WIDTH = 8,
};

void report_columns_clear(struct report_columns *report_columns)
{
    explanation_clear(&report_columns->explanation);
    free((void *)report_columns->missing_threads.items);
    *report_columns = (struct report_columns){ 0 };
}

void report_columns_refresh(struct explorer *explorer)
{
    struct report_columns *report_columns = &explorer->report_columns;
    const struct trace *report = explorer->options->report;
    const struct snapshot *snapshot = explorer->snapshot;
    if (!report || (report_columns->report && report_columns->records == snapshot->records &&
                    report_columns->is_final == snapshot->complete))
        return;
    report_columns_clear(report_columns);
    report_columns->records = snapshot->records;
    report_columns->is_final = snapshot->complete;
    report_columns->report = report_thread_list(report->report);
    explanation_add_snapshot(&report_columns->explanation, explorer->trace->path,
                             explorer->snapshot);
    explanation_add_report(&report_columns->explanation, report->path, report->report);
    const struct measurement *thread_list = report_columns->explanation.inputs.items[0].measurement;
    report_columns->is_same_run = are_of_one_run(report_columns->report, thread_list);
    if (report_columns->is_same_run)
        report_columns->missing_threads = missing_threads_of(report_columns->report, thread_list);
    else if (snapshot->complete)
        status_show(
            explorer, ROLE_WARNING, "tids differ",
            str512_printf("%.200s is of another run: its tids cannot be matched with the trace's. "
                          "`weft explain` compares their numbers of threads and their names.",
                          path_name(report->path)));
}

static int tid_against_missing_thread(const void *tid, const void *missing_thread)
{
    return compare_ids(tid, &(*(const struct thread_figures *const *)missing_thread)->tid);
}

static bool is_absent(const struct report_columns *report_columns, int64_t tid)
{
    return report_columns->missing_threads.count > 0 &&
           bsearch(&tid, (const void *)report_columns->missing_threads.items,
                   report_columns->missing_threads.count, sizeof(const struct thread_figures *),
                   tid_against_missing_thread);
}

int report_columns_width(const struct explorer *explorer)
{
    const struct report_columns *report_columns = &explorer->report_columns;
    return report_columns->is_same_run
               ? FIGURE_WIDTH +
                     (measurement_has_samples(report_columns->report) ? SAMPLES_WIDTH : 0)
               : 0;
}

int report_columns_draw_heading(const struct explorer *explorer, const struct canvas *row, int x)
{
    const struct report_columns *report_columns = &explorer->report_columns;
    if (report_columns->is_same_run)
        canvas_text(row, x, 0, ROLE_HEADING, "%*s%s", FIGURE_WIDTH,
                    tool_entry(report_columns->report->tool)->name,
                    measurement_has_samples(report_columns->report) ? " samples" : "");
    return x + report_columns_width(explorer);
}

/* Its instructions, else its time, else the first figure that the report has for it. */
static struct str64 figure_of(const struct measurement *report, const struct thread_figures *thread)
{
    if (thread->never_ran)
        return str64_printf("never ran");
    if (thread->instructions != UNKNOWN)
        return text_short_count(thread->instructions, FIGURE_WIDTH - 1);
    if (thread->run_ns != UNKNOWN)
        return text_duration(thread->run_ns);
    return text_short_count(count_of_figure(report->values.items[thread->counter_value].value),
                            FIGURE_WIDTH - 1);
}

int report_columns_draw_cells(const struct explorer *explorer, const struct canvas *row, int x,
                              int64_t tid)
{
    const struct report_columns *report_columns = &explorer->report_columns;
    const struct thread_figures *thread =
        report_columns->is_same_run ? measurement_thread(report_columns->report, tid) : NULL;
    if (is_absent(report_columns, tid)) {
        canvas_text(row, 0, 0, ROLE_WARNING, "▲");
        canvas_text(row, x, 0, ROLE_WARNING, "%*s", FIGURE_WIDTH, "missing");
    } else if (thread) {
        canvas_text(row, x, 0, ROLE_TEXT, "%*s", FIGURE_WIDTH,
                    figure_of(report_columns->report, thread).text);
    }
    if (thread && measurement_has_samples(report_columns->report))
        canvas_text(row, x + FIGURE_WIDTH, 0,
                    thread->samples < TRUSTED_SAMPLES ? ROLE_WARNING : ROLE_TEXT, "%*s",
                    SAMPLES_WIDTH, text_short_count(thread->samples, SAMPLES_WIDTH - 1).text);
    return x + report_columns_width(explorer);
}

struct str512 report_columns_detail(const struct explorer *explorer)
{
    const struct report_columns *report_columns = &explorer->report_columns;
    if (report_columns->is_same_run)
        return str512_printf("%s missing", text_count(report_columns->missing_threads.count).text);
    return str512_printf(
        "%s", report_columns->report && explorer->snapshot->complete ? "tids differ" : "");
}

static void append_verdict(struct report_columns *report_columns, int64_t tid, struct str512 *text)
{
    if (!report_columns->has_conclusions)
        explanation_conclude(&report_columns->explanation);
    report_columns->has_conclusions = true;
    for (size_t i = 0; i < report_columns->explanation.discrepancies.count; i++) {
        const struct discrepancy *discrepancy = &report_columns->explanation.discrepancies.items[i];
        const struct conclusion *shown = discrepancy->conclusions.items;
        if (discrepancy->tid != tid)
            continue;
        for (size_t k = discrepancy->conclusions.count; k-- > 0;)
            shown = discrepancy->conclusions.items[k].verdict == VERDICT_CONFIRMED
                        ? &discrepancy->conclusions.items[k]
                        : shown;
        str512_append(text, " %s, %s: %s.", shown->cause, verdict_name(shown->verdict),
                      shown->evidence.text);
        return;
    }
}

bool report_columns_show_missing_thread(struct explorer *explorer)
{
    const struct thread *thread = cursor_thread(explorer);
    if (explorer->mode != MODE_EXPLORE || !thread ||
        !is_absent(&explorer->report_columns, thread->tid))
        return false;
    struct str512 text = str512_printf(
        "%s is never seen on a cpu.",
        snapshot_thread_name(explorer->snapshot, thread->tid, thread->start_time).text);
    if (thread->first < thread->end && thread->start_time != UNKNOWN) {
        cursor_go_to_entry(explorer, thread->first);
        timeline_frame(explorer, thread->start_time, thread->end_time);
        focus_on(explorer, SLOT_MARKERS);
        text = str512_printf(
            "%s ran between %s and %s.",
            snapshot_thread_name(explorer->snapshot, thread->tid, thread->start_time).text,
            snapshot_time_text(explorer->snapshot, thread->start_time).text,
            snapshot_time_text(explorer->snapshot, thread->end_time).text);
    }
    if (explorer->snapshot->complete)
        append_verdict(&explorer->report_columns, thread->tid, &text);
    status_show(explorer, ROLE_WARNING, "▲ missing", text);
    return true;
}
