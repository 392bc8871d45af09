#include <stdlib.h>

#include "output.h"
#include "weft/analysis/delays.h"

enum {
    DEFAULT_COUNT = 20
};

static void write_json_name(struct json *json, const struct snapshot *snapshot, int64_t tid,
                            uint64_t time)
{
    struct task task;
    snapshot_task(snapshot, snapshot_thread_at(snapshot, tid, time), &task);
    json_string(json, "name", *task.name ? task.name : NULL);
}

static void write_json_holders(struct json *json, const struct snapshot *snapshot,
                               const struct delay *delay)
{
    const struct clock *clock = &snapshot->trace->clock;
    struct holders holders = delay_holders(snapshot, delay);
    json_id(json, "holder", holders.count > 0 ? holders.items[0].tid : NO_ID);
    json_count(json, "held_ns",
               holders.count > 0 ? clock_ns(clock, holders.items[0].ticks) : UNKNOWN);
    json_begin_array(json, "holders");
    for (size_t i = 0; i < holders.count; i++) {
        const struct holder *holder = &holders.items[i];
        json_begin_object(json, NULL);
        json_id(json, "tid", holder->tid);
        write_json_name(json, snapshot, holder->tid, holder->time);
        json_count(json, "ns", clock_ns(clock, holder->ticks));
        json_end_object(json);
    }
    json_end_array(json);
    free(holders.items);
}

static void write_json_delay(struct json *json, const struct snapshot *snapshot,
                             const struct gap *gap)
{
    const struct delay *delay = &gap->delay;
    write_json_name(json, snapshot, delay->tid, gap->location.time);
    json_string(json, "state", "R");
    json_id(json, "waker", delay->waker);
    json_string(json, "interrupt", delay_interrupt(snapshot, delay));
    json_count(json, "ready_record", delay->ready_record);
    json_id(json, "queued_cpu", delay_queued_cpu(snapshot, delay));
    write_json_holders(json, snapshot, delay);
    json_bool(json, "doubtful", delay_is_doubtful(gap));
    json_bool(json, "spans_loss", delay->doubts & DOUBT_MISSING_EVENTS);
    json_bool(json, "coarse_clock", gap->is_rounded);
    json_string(json, "message", delay_story(snapshot, gap).text);
}

static void write_delays(const struct invocation *invocation, const struct snapshot *snapshot,
                         const struct table *gaps)
{
    for (uint64_t i = 0; i < table_count(gaps) && !ferror(stdout); i++) {
        struct gap gap = gap_at(gaps, i);
        output_heading(invocation, "%s%s  until %s, %s",
                       clock_duration_text(&snapshot->trace->clock, delay_ticks(&gap.delay)).text,
                       delay_is_doubtful(&gap) ? " (?)" : "",
                       position_text(snapshot->trace, &gap.location).text,
                       snapshot_time_text(snapshot, gap.location.time).text);
        output_line("    %s", gap_story(snapshot, &gap).text);
    }
}

static void write_json(const struct snapshot *snapshot, const struct table *gaps)
{
    struct json json = output_json();
    json_begin_array(&json, "gaps");
    for (uint64_t i = 0; i < table_count(gaps) && !ferror(stdout); i++) {
        struct gap gap = gap_at(gaps, i);
        struct str64 name = gap_reason_text(snapshot->trace, &gap);
        json_begin_object(&json, NULL);
        json_count(&json, "duration_ns", gap.duration_ns);
        json_id(&json, "tid", gap.location.tid);
        json_id(&json, "cpu", gap.location.cpu);
        json_string(&json, "reason", gap_reason_id(gap.reason));
        json_string(&json, "system_call", gap.reason == GAP_SYSCALL ? name.text : NULL);
        json_bool(&json, "blocking", gap.blocking);
        json_count(&json, "instruction", gap.location.instruction);
        json_count(&json, "length", gap.instructions);
        output_json_location(&json, snapshot, &gap.location);
        if (traits_of(snapshot->trace).has_delays)
            write_json_delay(&json, snapshot, &gap);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void write_text(const struct invocation *invocation, const struct snapshot *snapshot,
                       const struct table *gaps)
{
    output_heading(invocation, "%9s %10s %6s %14s %12s  %-18s %s", "gap", "tid", "cpu", "from",
                   "instructions", "reason", "position");
    for (uint64_t i = 0; i < table_count(gaps) && !ferror(stdout); i++) {
        struct gap gap = gap_at(gaps, i);
        output_line("%9s %10s %6s %14s %12s  %-18s %s", text_duration(gap.duration_ns).text,
                    text_id(gap.location.tid).text, text_id(gap.location.cpu).text,
                    snapshot_time_text(snapshot, gap.location.time).text,
                    text_count(gap.instructions).text, gap_reason_text(snapshot->trace, &gap).text,
                    position_text(snapshot->trace, &gap.location).text);
    }
}

static enum status report(const struct invocation *invocation, const struct snapshot *snapshot,
                          struct error *error)
{
    if (!check_has_schedule(snapshot->trace, error))
        return STATUS_TROUBLE;
    if (trace_is_listing(snapshot->trace)) {
        error_set(
            error,
            "%s: a list of runs leaves out most timestamps, so it shows no gaps; name its trace",
            snapshot->trace->path);
        return STATUS_TROUBLE;
    }
    if (given(invocation, OPTION_MIN) && clock_is_counter(&snapshot->trace->clock)) {
        error_set(error,
                  "%s: its clock is a counter of unknown rate, so --min cannot be applied; try -n",
                  snapshot->trace->path);
        return STATUS_TROUBLE;
    }
    bool limited = given(invocation, OPTION_COUNT) || given(invocation, OPTION_MIN);
    struct table *gaps =
        gaps_longest(snapshot, invocation->min_ns, limited ? invocation->count : DEFAULT_COUNT);
    if (given(invocation, OPTION_JSON))
        write_json(snapshot, gaps);
    else if (table_count(gaps) == 0 && invocation->count > 0)
        output_line("%s", invocation->min_ns > 0 ? "None is that long."
                                                 : traits_of(snapshot->trace).without_gaps);
    else if (traits_of(snapshot->trace).has_delays)
        write_delays(invocation, snapshot, gaps);
    else
        write_text(invocation, snapshot, gaps);
    table_free(gaps);
    return STATUS_CLEAN;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    return with_snapshot(invocation, SNAPSHOT_TOTALS, error, report);
}

const struct command command_gaps = {
    .name = "gaps",
    .operands = "PATH",
    .summary = "the longest gaps between timestamps, or scheduling delays",
    .example = "weft gaps samples/pool8 --min 500ms",
    .options = OPTION_BIT(OPTION_MIN) | OPTION_BIT(OPTION_COUNT),
    .max_paths = 1,
    .run = run,
};
