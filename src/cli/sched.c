/* `weft sched`: a trace's runs. */
#include "output.h"

static int by_order(const void *left, const void *right)
{
    ORDER_BY(((const struct run *)left)->order, ((const struct run *)right)->order);
    return 0;
}

/* Returns the runs that the options ask for: one thread's in its own order, a serial file's in the
 * file's, and others by cpu. */
static struct table *select_runs(const struct invocation *invocation, const struct scope *scope,
                                 const struct schedule *schedule)
{
    bool by_thread = given(invocation, OPTION_THREAD);
    struct table *runs = runs_sorted(schedule->runs, by_thread             ? run_compare
                                                     : schedule->is_serial ? by_order
                                                                           : run_compare_by_cpu);
    if (scope_is_whole(scope))
        return runs;
    uint64_t kept = 0;
    for (uint64_t i = 0; i < table_count(runs) && kept < invocation->count; i++) {
        struct run run = run_at(runs, i);
        if (scope_has_run(scope, &run))
            table_write(runs, kept++, 1, &run);
    }
    table_truncate(runs, kept);
    return runs;
}

static enum exit_status print(const struct invocation *invocation, const struct snapshot *snapshot,
                              struct error *error)
{
    struct record_filter filter;
    if (!check_has_schedule(snapshot->trace, error) ||
        !record_filter_of_options(invocation, snapshot, &filter, error))
        return STATUS_TROUBLE;
    struct schedule own = { .name = snapshot->trace->texts.schedule_source,
                            .runs = snapshot->runs };
    struct schedule *listed = NULL;
    if (trace_has(snapshot->trace, CAP_RUN_RECORDS) &&
        !(listed =
              listing_schedule(snapshot, invocation->trace_path, &invocation->workspace, error)))
        return STATUS_TROUBLE;
    const struct schedule *schedule = listed ? listed : &own;
    struct table *runs = select_runs(invocation, &filter.scope, schedule);
    struct view view = view_head(view_of_runs(snapshot, runs, false), invocation->count);
    if (given(invocation, OPTION_JSON)) {
        struct json json = output_json();
        json_string(&json, "format", snapshot->trace->format_name);
        json_string(&json, "account", schedule->name);
        scope_write_json(&filter.scope, snapshot, &json);
        render_json(view, &json);
        json_end_object(&json);
    } else {
        /* Each row shows its thread and its cpu. */
        if (invocation->given & SCOPE_OPTIONS &
            ~(OPTION_BIT(OPTION_THREAD) | OPTION_BIT(OPTION_CPU)))
            output_scope(invocation, snapshot, &filter.scope);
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
    .summary = "which thread ran on which cpu, and when",
    .example = "weft sched samples/pool8/trace/cpu_schedule.bin.zip --thread 162",
    .options = SCOPE_OPTIONS | OPTION_BIT(OPTION_COUNT),
    .max_paths = 1,
    .run = run_on_snapshot,
    .tables = SNAPSHOT_RUNS,
    .print = print,
};
