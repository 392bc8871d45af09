/* The view of a runs table. */
#include "weft/view/views.h"

static void add_run(struct view_row *row, bool has_duration)
{
    const struct snapshot *snapshot = row->view->snapshot;
    const struct trace *trace = snapshot->trace;
    const struct run *run = row->item;
    struct location location =
        row->index == UNKNOWN ? location_nowhere() : snapshot_run_location(snapshot, run);
    uint64_t ticks = has_duration ? run_duration(run) : UNKNOWN;
    COLUMN_ID(row, "cpu", run->cpu);
    COLUMN_ID(row, "tid", run->tid);
    COLUMN_COUNT(row, "start", run->start);
    COLUMN_COUNT(row, "length", run->length);
    COLUMN_NS(row, "duration_ns", clock_ns(&trace->clock, ticks));
    view_add_location(row, &location);

    row->is_extra = true;
    COLUMN_SHOWN(row, "duration", ticks, clock_duration_text(&trace->clock, ticks).text);
    COLUMN_TEXT(row, "name",
                snapshot_thread_comm(snapshot, snapshot_thread_at(snapshot, run->tid, run->time)));
    COLUMN_TEXT(row, "thread", snapshot_thread_name(snapshot, run->tid, run->time).text);
    COLUMN_WORD(row, "ended_by", end_reason_id(run->end_reason));
    COLUMN_WORD(row, "system_call",
                run->syscall == NO_SYSCALL
                    ? NULL
                    : trace_syscall_name(trace, location.stream, run->syscall).text);
}

static void run_columns(struct view_row *row)
{
    add_run(row, trace_has(row->view->snapshot->trace, CAP_EXACT_RUNS));
}

static void estimated_run_columns(struct view_row *row)
{
    add_run(row, true);
}

struct view view_of_runs(const struct snapshot *snapshot, const struct table *runs,
                         bool estimates_durations)
{
    static const struct text_column with_instructions[] = {
        { "cpu", "cpu", 0, 6 },           { "tid", "tid", 1, 10 },
        { "start", "start", 1, 15 },      { "length", "length", 1, 15 },
        { "time", "time", 1, 14 },        { "timestamp", "timestamp", 1, 18 },
        { "position", "position", 2, 0 }, { 0 },
    };
    static const struct text_column with_times[] = {
        { "cpu", "cpu", 0, 6 },           { "time", "time", 1, 14 },
        { "duration", "duration", 1, 9 }, { "position", "position", 1, 10 },
        { "thread", "thread", 2, 0 },     { 0 },
    };
    return (struct view){ "runs", estimates_durations ? estimated_run_columns : run_columns,
                          trace_has(snapshot->trace, CAP_EXACT_RUNS) ? with_times
                                                                     : with_instructions,
                          VIEW_TABLE(runs), .snapshot = snapshot };
}
