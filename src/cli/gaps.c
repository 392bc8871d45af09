/* `weft gaps`: the longest gaps between timestamps, or scheduling delays. */
#include "output.h"
#include "sites.h"
#include "weft/analysis/delays.h"

enum {
    DEFAULT_COUNT = 20
};

static void write_delays(const struct invocation *invocation, const struct snapshot *snapshot,
                         const struct table *gaps, struct sites *sites)
{
    for (uint64_t i = 0; i < table_count(gaps) && !ferror(stdout); i++) {
        struct gap gap = gap_at(gaps, i);
        output_heading(
            invocation, "%s%s  until %s, %s",
            clock_duration_text(&snapshot->trace->clock, wait_runnable_ticks(&gap.wait)).text,
            delay_is_doubtful(&gap) ? " (?)" : "",
            position_text(snapshot->trace, &gap.location).text,
            snapshot_time_text(snapshot, gap.location.time).text);
        output_line("    %s", gap_text(snapshot, &gap).text);
        struct site site = sites_get(sites, site_key_of_gap(&gap));
        struct str512 sentence = site_sentence(&site, &gap);
        if (*sentence.text)
            output_line("    %s", sentence.text);
    }
}

static enum exit_status print(const struct invocation *invocation, const struct snapshot *snapshot,
                              struct error *error)
{
    if (!check_has_schedule(snapshot->trace, error))
        return STATUS_TROUBLE;
    if (trace_has(snapshot->trace, CAP_RUN_RECORDS))
        return TROUBLE(
            error,
            "%s: a list of runs leaves out most timestamps, so it shows no gaps; name its trace",
            snapshot->trace->path);
    if (given(invocation, OPTION_MIN) && clock_is_counter(&snapshot->trace->clock))
        return TROUBLE(
            error, "%s: its clock is a counter of unknown rate, so --min cannot be applied; try -n",
            snapshot->trace->path);
    bool limited = given(invocation, OPTION_COUNT) || given(invocation, OPTION_MIN);
    struct table *gaps =
        gaps_longest(snapshot, invocation->min_ns, limited ? invocation->count : DEFAULT_COUNT);
    struct view view = with_sites(invocation, view_of_gaps(snapshot, gaps));
    if (given(invocation, OPTION_JSON)) {
        struct json json = output_json();
        render_json(view, &json);
        json_end_object(&json);
    } else if (view.count == 0 && invocation->count > 0) {
        output_line("%s", invocation->min_ns > 0 ? "None is that long."
                                                 : snapshot->trace->texts.without_gaps);
    } else if (trace_has(snapshot->trace, CAP_WAKEUPS)) {
        write_delays(invocation, snapshot, gaps, view.sites);
    } else {
        output_table(invocation, view);
    }
    sites_free(view.sites);
    table_free(gaps);
    return STATUS_CLEAN;
}

const struct command command_gaps = {
    .name = "gaps",
    .operands = "PATH",
    .summary = "the longest gaps between timestamps, or scheduling delays",
    .example = "weft gaps samples/pool8 --min 500ms",
    .options = OPTION_BIT(OPTION_MIN) | OPTION_BIT(OPTION_COUNT),
    .max_paths = 1,
    .run = run_on_snapshot,
    .tables = SNAPSHOT_WAITS,
    .print = print,
};
