#include "weft/export/export.h"

#include "output.h"
#include "weft/session/check.h"

static struct table *sched_log_stints(const struct invocation *invocation,
                                      const struct snapshot *snapshot, struct error *error)
{
    struct sched_log *sched_log =
        sched_log_load(snapshot->trace, invocation->workspace.scan_config.pager);
    struct schedule *schedule = schedule_with_recording(invocation, snapshot, sched_log, error);
    struct table *stints = schedule ? stints_of_sched_log(sched_log, schedule) : NULL;
    schedule_free(schedule);
    sched_log_free(sched_log);
    return stints;
}

static enum status write_out(const struct invocation *invocation, const struct snapshot *snapshot,
                             struct error *error)
{
    struct record_filter filter;
    if (!check_has_schedule(snapshot->trace, error) ||
        !check_thread_option(invocation, snapshot, error) ||
        !record_filter_of_options(invocation, snapshot, &filter, error))
        return STATUS_TROUBLE;
    if (invocation->export_format == EXPORT_PERFETTO &&
        (snapshot->start_time == UNKNOWN || clock_is_counter(&snapshot->trace->clock))) {
        error_set(error, "%s: it has no timestamps %s; try --format csv", snapshot->trace->path,
                  snapshot->start_time == UNKNOWN ? "to draw by"
                                                  : "in seconds, only the ticks of a counter");
        return STATUS_TROUBLE;
    }
    struct table *stints = NULL;
    if (snapshot->trace->sharding == BY_OUTPUT &&
        !(stints = sched_log_stints(invocation, snapshot, error)))
        return STATUS_TROUBLE;
    struct check_results report = { 0 };
    struct schedule *markers = schedule_from_markers(snapshot);
    struct export export = { snapshot, markers, stints, &report.findings, &filter, stdout };
    if (invocation->export_format == EXPORT_PERFETTO) {
        check_run((struct recording){ snapshot, markers, NULL }, &report);
        export_perfetto(&export);
    } else {
        export_csv(&export);
    }
    check_results_clear(&report);
    schedule_free(markers);
    table_free(stints);
    return STATUS_CLEAN;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    if (given(invocation, OPTION_FORMAT))
        return with_snapshot(invocation, SNAPSHOT_WHOLE, error, write_out);
    error_set(error, "which format? give --format perfetto or --format csv");
    return STATUS_TROUBLE;
}

const struct command command_export = {
    .name = "export",
    .operands = "PATH",
    .summary = "the schedule for Perfetto, or as CSV",
    .example = "weft export samples/pool8 --format perfetto >pool8.json",
    .options = OPTION_BIT(OPTION_FORMAT) | OPTION_BIT(OPTION_THREAD) | OPTION_BIT(OPTION_CPU) |
               OPTION_BIT(OPTION_FROM) | OPTION_BIT(OPTION_TO),
    .max_paths = 1,
    .run = run,
};
