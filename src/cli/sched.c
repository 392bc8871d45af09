/* `weft sched`: a trace's runs. */
#include "output.h"

static int by_order(const void *left, const void *right)
{
    ORDER_BY(((const struct run *)left)->order, ((const struct run *)right)->order);
    return 0;
}

/* Returns the runs that the options ask for: one thread's in its own order, a serial file's in the
 * file's, and others by cpu. */
static struct table *select_runs(const struct invocation *invocation,
                                 const struct schedule *schedule)
{
    bool by_thread = given(invocation, OPTION_THREAD);
    struct table *runs = runs_sorted(schedule->runs, by_thread             ? run_compare
                                                     : schedule->is_serial ? by_order
                                                                           : run_compare_by_cpu);
    if (!by_thread && !given(invocation, OPTION_CPU))
        return runs;
    uint64_t kept = 0;
    for (uint64_t i = 0; i < table_count(runs) && kept < invocation->count; i++) {
        struct run run = run_at(runs, i);
        if ((!by_thread || run.tid == invocation->filter.scope.tid) &&
            (!given(invocation, OPTION_CPU) || run.cpu == invocation->filter.scope.cpu))
            table_write(runs, kept++, 1, &run);
    }
    table_truncate(runs, kept);
    return runs;
}

static enum exit_status print(const struct invocation *invocation, const struct snapshot *snapshot,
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
    const struct schedule *schedule = listed ? listed : &own;
    struct table *runs = select_runs(invocation, schedule);
    struct view view = view_head(view_of_runs(snapshot, runs, false), invocation->count);
    if (given(invocation, OPTION_JSON)) {
        struct json json = output_json();
        json_string(&json, "format", snapshot->trace->format_name);
        json_string(&json, "account", schedule->name);
        render_json(view, &json);
        json_end_object(&json);
    } else {
        output_table(invocation, view);
    }
    bool no_match = view.count == 0 && invocation->given & FILTER_OPTIONS && invocation->count > 0;
    if (no_match)
        output_warning("%s: no run matches", snapshot->trace->path);
    table_free(runs);
    schedule_free(listed);
    return no_match ? STATUS_FOUND : STATUS_CLEAN;
}

const struct command command_sched = {
    .name = "sched",
    .operands = "PATH",
    .summary = "a schedule's runs, or a schedule file's entries",
    .example = "weft sched samples/pool8/trace/cpu_schedule.bin.zip --thread 162",
    .options = OPTION_BIT(OPTION_CPU) | OPTION_BIT(OPTION_THREAD) | OPTION_BIT(OPTION_COUNT),
    .max_paths = 1,
    .run = run_on_snapshot,
    .tables = SNAPSHOT_RUNS,
    .print = print,
};
