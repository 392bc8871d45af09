#include "report_columns.h"

#include <stdlib.h>

#include "timeline.h"
#include "weft/base/path.h"

void report_columns_clear(struct report_columns *columns)
{
    explanation_clear(&columns->explanation);
    free((void *)columns->missing.items);
    *columns = (struct report_columns){ 0 };
}

void report_columns_refresh(struct report_columns *columns, const struct results *results,
                            struct status *status)
{
    const struct trace *report = results->options->report;
    const struct snapshot *snapshot = results->snapshot;
    if (!report || (columns->is_matched && columns->records == snapshot->records &&
                    columns->is_final == snapshot->complete))
        return;
    report_columns_clear(columns);
    columns->records = snapshot->records;
    columns->is_final = snapshot->complete;
    columns->is_matched = true;
    const struct measurement *threads = report_thread_list(report->report);
    explanation_add_snapshot(&columns->explanation, results->trace->path, snapshot);
    explanation_add_report(&columns->explanation, report->path, report->report);
    const struct measurement *thread_list = columns->explanation.inputs.items[0].measurement;
    columns->report = measurements_share_run(threads, thread_list) ? threads : NULL;
    if (columns->report)
        columns->missing = missing_threads_of(threads, thread_list);
    else if (snapshot->complete)
        status_show(status, ROLE_WARNING, "tids differ",
                    "%s is of another run: its tids cannot be matched with the trace's. "
                    "`weft explain` compares their numbers of threads and their names.",
                    path_name(report->path));
}

static int compare_tid(const void *tid, const void *missing_thread)
{
    return compare_ids(tid, &(*(const struct measured_thread *const *)missing_thread)->tid);
}

bool report_columns_is_missing(const struct report_columns *columns, int64_t tid)
{
    return columns->missing.count > 0 &&
           bsearch(&tid, (const void *)columns->missing.items, columns->missing.count,
                   sizeof(const struct measured_thread *), compare_tid);
}

static void append_verdict(struct report_columns *columns, int64_t tid, struct str512 *text)
{
    if (!columns->has_conclusions)
        explanation_conclude(&columns->explanation);
    columns->has_conclusions = true;
    for (size_t i = 0; i < columns->explanation.discrepancies.count; i++) {
        const struct discrepancy *discrepancy = &columns->explanation.discrepancies.items[i];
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

bool report_columns_show_missing(struct report_columns *columns, struct timeline *timeline,
                                 const struct thread_ref *thread)
{
    const struct snapshot *snapshot = timeline->results->snapshot;
    bool has_run = thread->first < thread->end && thread->start_time != UNKNOWN;
    struct str512 text =
        str512_printf("%s", snapshot_thread_name(snapshot, thread->tid, thread->start_time).text);
    if (has_run) {
        cursor_go_to_entry(timeline->cursor, thread->first);
        timeline_zoom_to(timeline, thread->start_time, thread->end_time);
        str512_append(&text, " ran between %s and %s.",
                      snapshot_time_text(snapshot, thread->start_time).text,
                      snapshot_time_text(snapshot, thread->end_time).text);
    } else {
        str512_append(&text, " is never seen on a cpu.");
    }
    if (snapshot->complete)
        append_verdict(columns, thread->tid, &text);
    status_show(timeline->cursor->status, ROLE_WARNING, "▲ missing", "%s", text.text);
    return has_run;
}
