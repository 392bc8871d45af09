#include "weft/gaps.h"

#include "output.h"

enum {
    DEFAULT_COUNT = 20
};

static void write_json_delay(struct json *json, const struct survey *survey, const struct gap *gap)
{
    const struct delay *delay = &gap->delay;
    json_id(json, "waker", delay->waker);
    json_count(json, "ready_record", delay->ready_record);
    json_id(json, "holder", delay->holder);
    json_count(json, "held_ns", delay->held_ns);
    json_bool(json, "spans_loss", delay->spans_loss);
    json_bool(json, "coarse_clock", gap->is_rounded);
    json_string(json, "message", gap_story(survey, gap).text);
}

static void write_delays(const struct invocation *invocation, const struct survey *survey,
                         const struct table *gaps)
{
    for (uint64_t i = 0; i < table_count(gaps); i++) {
        struct gap gap = gap_at(gaps, i);
        output_heading(invocation, "%s  until %s, %s", text_duration(gap.duration_ns).text,
                       position_text(survey->trace, &gap.place).text,
                       survey_time_text(survey, gap.place.time).text);
        output_line("    %s", gap_story(survey, &gap).text);
    }
}

static void write_json(const struct survey *survey, const struct table *gaps)
{
    struct json json = output_json();
    json_begin_array(&json, "gaps");
    for (uint64_t i = 0; i < table_count(gaps); i++) {
        struct gap gap = gap_at(gaps, i);
        struct word name = gap_reason_text(survey->trace, &gap);
        json_begin_object(&json, NULL);
        json_count(&json, "duration_ns", gap.duration_ns);
        json_id(&json, "tid", gap.place.tid);
        json_id(&json, "cpu", gap.place.cpu);
        json_string(&json, "reason", gap_reason_id(gap.reason));
        json_string(&json, "system_call", gap.reason == GAP_SYSCALL ? name.text : NULL);
        json_bool(&json, "blocking", gap.blocking);
        json_count(&json, "instruction", gap.place.instruction);
        json_count(&json, "length", gap.instructions);
        output_json_place(&json, survey, &gap.place);
        if (traits_of(survey->trace).has_delays)
            write_json_delay(&json, survey, &gap);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void write_text(const struct invocation *invocation, const struct survey *survey,
                       const struct table *gaps)
{
    output_heading(invocation, "%9s %10s %6s %14s %12s  %-18s %s", "gap", "tid", "cpu", "from",
                   "instructions", "reason", "position");
    for (uint64_t i = 0; i < table_count(gaps); i++) {
        struct gap gap = gap_at(gaps, i);
        output_line("%9s %10s %6s %14s %12s  %-18s %s", text_duration(gap.duration_ns).text,
                    text_id(gap.place.tid).text, text_id(gap.place.cpu).text,
                    survey_time_text(survey, gap.place.time).text,
                    text_count(gap.instructions).text, gap_reason_text(survey->trace, &gap).text,
                    position_text(survey->trace, &gap.place).text);
    }
}

static enum status report(const struct invocation *invocation, const struct survey *survey,
                          struct error *error)
{
    if (!check_has_schedule(survey->trace, error))
        return STATUS_TROUBLE;
    if (trace_is_listing(survey->trace)) {
        error_set(
            error,
            "%s: a list of runs leaves out most timestamps, so it shows no gaps; name its trace",
            survey->trace->path);
        return STATUS_TROUBLE;
    }
    bool limited = given(invocation, OPTION_COUNT) || given(invocation, OPTION_MIN);
    struct table *gaps =
        gaps_longest(survey, invocation->min_ns, limited ? invocation->count : DEFAULT_COUNT);
    if (given(invocation, OPTION_JSON))
        write_json(survey, gaps);
    else if (table_count(gaps) == 0 && invocation->count > 0)
        output_line("%s", invocation->min_ns > 0 ? "None is that long."
                                                 : traits_of(survey->trace).without_gaps);
    else if (traits_of(survey->trace).has_delays)
        write_delays(invocation, survey, gaps);
    else
        write_text(invocation, survey, gaps);
    table_free(gaps);
    return STATUS_CLEAN;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    return with_survey(invocation, SURVEY_TOTALS, error, report);
}

const struct command command_gaps = {
    .name = "gaps",
    .operands = "PATH",
    .summary = "the longest gaps between timestamps, or scheduling delays",
    .example = "weft gaps samples/pool8 --min 500ms",
    .options = OPTION_BIT(OPTION_MIN) | OPTION_BIT(OPTION_COUNT),
    .most_paths = 1,
    .run = run,
};
