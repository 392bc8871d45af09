/* `weft sched`: a trace's runs. */
#include "output.h"

/* Returns a run's ticks, if both its ends were recorded. */
static uint64_t duration_of(const struct snapshot *snapshot, const struct run *run)
{
    return trace_has(snapshot->trace, CAP_EXACT_RUNS) ? run_duration(run) : UNKNOWN;
}

static void write_json_run(struct json *json, const struct snapshot *snapshot,
                           const struct run *run)
{
    struct location location = snapshot_run_location(snapshot, run);
    json_begin_object(json, NULL);
    json_id(json, "cpu", run->cpu);
    json_id(json, "tid", run->tid);
    json_count(json, "start", run->start);
    json_count(json, "length", run->length);
    json_count(json, "duration_ns", clock_ns(&snapshot->trace->clock, duration_of(snapshot, run)));
    output_json_location(json, snapshot, &location);
    json_end_object(json);
}

static void write_run(const struct snapshot *snapshot, const struct run *run)
{
    struct location location = snapshot_run_location(snapshot, run);
    if (trace_has(snapshot->trace, CAP_EXACT_RUNS)) {
        output_line("%6s %14s %9s %10s  %s", text_id(run->cpu).text,
                    snapshot_time_text(snapshot, run->time).text,
                    clock_duration_text(&snapshot->trace->clock, duration_of(snapshot, run)).text,
                    position_text(snapshot->trace, &location).text,
                    snapshot_thread_name(snapshot, run->tid, run->time).text);
        return;
    }
    output_line("%6s %10s %15s %15s %14s %18s  %s", text_id(run->cpu).text, text_id(run->tid).text,
                text_count(run->start).text, text_count(run->length).text,
                snapshot_time_text(snapshot, run->time).text,
                text_id((int64_t)snapshot_timestamp(snapshot, location.stream, run->time)).text,
                position_text(snapshot->trace, &location).text);
}

static int by_order(const void *left, const void *right)
{
    ORDER_BY(((const struct run *)left)->order, ((const struct run *)right)->order);
    return 0;
}

/* Lists one thread's runs in its own order, a serial file's in the file's, and others by cpu. */
static uint64_t write_runs(const struct invocation *invocation, const struct snapshot *snapshot,
                           const struct schedule *schedule)
{
    bool as_json = given(invocation, OPTION_JSON);
    struct table *runs = runs_sorted(schedule->runs, given(invocation, OPTION_THREAD) ? run_compare
                                                     : schedule->is_serial            ? by_order
                                                                           : run_compare_by_cpu);
    struct json json = { 0 };
    if (as_json) {
        json = output_json();
        json_string(&json, "format", snapshot->trace->format_name);
        json_string(&json, "account", schedule->name);
        json_begin_array(&json, "runs");
    } else if (trace_has(snapshot->trace, CAP_EXACT_RUNS)) {
        output_heading(invocation, "%6s %14s %9s %10s  %s", "cpu", "time", "duration", "position",
                       "thread");
    } else {
        output_heading(invocation, "%6s %10s %15s %15s %14s %18s  %s", "cpu", "tid", "start",
                       "length", "time", "timestamp", "position");
    }
    uint64_t written = 0;
    for (uint64_t i = 0; i < table_count(runs) && written < invocation->count; i++) {
        struct run run = run_at(runs, i);
        if ((given(invocation, OPTION_THREAD) && run.tid != invocation->filter.tid) ||
            (given(invocation, OPTION_CPU) && run.cpu != invocation->filter.cpu))
            continue;
        if (as_json)
            write_json_run(&json, snapshot, &run);
        else
            write_run(snapshot, &run);
        written++;
    }
    if (as_json) {
        json_end_array(&json);
        json_end_object(&json);
    }
    table_free(runs);
    return written;
}

static enum status report(const struct invocation *invocation, const struct snapshot *snapshot,
                          struct error *error)
{
    if (!check_has_schedule(snapshot->trace, error))
        return STATUS_TROUBLE;
    struct schedule own = { .name = snapshot->trace->texts.schedule_source,
                            .runs = snapshot->runs };
    struct schedule *listed = NULL;
    if (trace_has(snapshot->trace, CAP_RUN_RECORDS) &&
        !(listed =
              listing_schedule(snapshot, invocation->trace_path, &invocation->workspace, error)))
        return STATUS_TROUBLE;
    bool filtered = given(invocation, OPTION_THREAD) || given(invocation, OPTION_CPU);
    bool no_match = write_runs(invocation, snapshot, listed ? listed : &own) == 0 && filtered &&
                    invocation->count > 0;
    if (no_match)
        output_complaint("%s: no run matches", snapshot->trace->path);
    schedule_free(listed);
    return no_match ? STATUS_FOUND : STATUS_CLEAN;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    return with_snapshot(invocation, SNAPSHOT_RUNS, error, report);
}

const struct command command_sched = {
    .name = "sched",
    .operands = "PATH",
    .summary = "a schedule's runs, or a schedule file's entries",
    .example = "weft sched samples/pool8/trace/cpu_schedule.bin.zip --thread 162",
    .options = OPTION_BIT(OPTION_CPU) | OPTION_BIT(OPTION_THREAD) | OPTION_BIT(OPTION_COUNT),
    .max_paths = 1,
    .run = run,
};
