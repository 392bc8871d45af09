/* `weft stats`: a schedule's statistics, with delays by thread, interrupts and spans. */
#include <stdlib.h>

#include "output.h"
#include "weft/view/statistics.h"

static enum exit_status print(const struct invocation *invocation, const struct snapshot *snapshot,
                              struct error *error)
{
    struct scope scope;
    struct statistics statistics;
    struct breakdown breakdown;
    if (!check_has_schedule(snapshot->trace, error) ||
        !scope_of_options(invocation, snapshot, &scope, error))
        return STATUS_TROUBLE;
    statistics_take(snapshot, &scope, NO_PROGRESS_CB, &statistics);
    breakdown_take(snapshot, &scope, &statistics, NO_PROGRESS_CB, &breakdown);
    struct statistics_report report = { snapshot, &scope, &statistics, &breakdown,
                                        invocation->count };
    if (given(invocation, OPTION_JSON)) {
        struct json json = output_json();
        scope_write_json(&scope, snapshot, &json);
        statistics_write_json(&report, &json);
        json_end_object(&json);
    } else {
        struct text_block block = { 0 };
        if (!given(invocation, OPTION_COUNT))
            report.max_rows = STATISTICS_ROWS;
        output_scope(invocation, snapshot, &scope);
        statistics_print(&report, &block);
        output_text_block(invocation, &block);
    }
    breakdown_clear(&breakdown);
    free(statistics.cpus.items);
    return STATUS_CLEAN;
}

const struct command command_stats = {
    .name = "stats",
    .operands = "PATH",
    .summary = "statistics: switches, delays by thread, interrupts and spans",
    .example = "weft stats samples/plain.perf.data",
    .options = SCOPE_OPTIONS | OPTION_BIT(OPTION_COUNT),
    .max_paths = 1,
    .run = run_on_snapshot,
    .tables = SNAPSHOT_RUNS,
    .print = print,
};
