#include <stdlib.h>

#include "output.h"
#include "weft/check.h"

static enum style style_of(enum severity severity)
{
    static const enum style styles[] = { STYLE_ERROR, STYLE_WARNING, STYLE_NOTE };
    return styles[severity];
}

static void list_as_json(void)
{
    struct json json = output_json();
    json_begin_array(&json, "checks");
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const struct check_entry *entry = check_entry(check);
        json_begin_object(&json, NULL);
        json_string(&json, "check", entry->id);
        json_string(&json, "severity", severity_name(entry->severity));
        json_string(&json, "meaning", entry->meaning);
        json_string(&json, "causes", entry->causes);
        json_string(&json, "dynamorio_message", entry->upstream);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void list_as_text(const struct invocation *invocation)
{
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const struct check_entry *entry = check_entry(check);
        output_text(invocation, STYLE_HEADING, "%s", entry->id);
        output_text(invocation, style_of(entry->severity), "  %s", severity_name(entry->severity));
        output_newline();
        output_line("    %s", entry->meaning);
        output_line("    Usual causes: %s", entry->causes);
        if (entry->upstream)
            output_line("    DynamoRIO says: \"%s\"", entry->upstream);
    }
}

static void write_json_finding(struct json *json, const struct survey *survey,
                               const struct finding *finding)
{
    struct word other = position_text(survey->trace, &finding->other);
    json_begin_object(json, NULL);
    json_string(json, "check", check_entry(finding->check)->id);
    json_string(json, "severity", severity_name(finding->severity));
    json_string(json, "message", finding->message);
    json_id(json, "tid", finding->place.tid);
    json_id(json, "cpu", finding->place.cpu);
    json_count(json, "instruction", finding->place.instruction);
    output_json_place(json, survey, &finding->place);
    json_string(json, "other_position", *other.text ? other.text : NULL);
    json_string(json, "contradicts", *finding->contradicts ? finding->contradicts : NULL);
    json_count(json, "count", finding->count);
    json_count(json, "consequences", finding->consequences);
    json_end_object(json);
}

static void write_json(const struct survey *survey, const struct report *report, size_t shown)
{
    struct json json = output_json();
    json_string(&json, "path", survey->trace->path);
    json_count(&json, "errors", findings_with_severity(&report->findings, SEVERITY_ERROR));
    json_count(&json, "warnings", findings_with_severity(&report->findings, SEVERITY_WARNING));
    json_begin_array(&json, "findings");
    for (size_t i = 0; i < shown; i++)
        write_json_finding(&json, survey, &report->findings.items[i]);
    json_end_array(&json);
    json_begin_array(&json, "skipped");
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (!report->skipped[check])
            continue;
        json_begin_object(&json, NULL);
        json_string(&json, "check", check_entry(check)->id);
        json_string(&json, "reason", report->skipped[check]);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void write_finding(const struct invocation *invocation, const struct survey *survey,
                          const struct finding *finding)
{
    const struct place *place = &finding->place;
    struct word position = position_text(survey->trace, place);
    struct sentence details = { "" };
    if (*position.text)
        text_append(&details, "  at %s", position.text);
    if (place->instruction != UNKNOWN)
        text_append(&details, ", instruction %s", text_count(place->instruction).text);
    if (place->time != UNKNOWN)
        text_append(&details, "%s %s", *details.text ? "," : "  at",
                    survey_time_text(survey, place->time).text);

    text_append(&details, "%s", finding_folded_text(finding, "  ").text);

    output_text(invocation, style_of(finding->severity), "%s", severity_name(finding->severity));
    output_text(invocation, STYLE_HEADING, " %s", check_entry(finding->check)->id);
    output_line("%s", details.text);
    output_line("    %s", finding->message);
    if (*finding->contradicts)
        output_line("    compare %s", finding->contradicts);
}

/* One line for each reason, with the checks that it rules out, or their number. */
static void write_skipped(const struct report *report)
{
    enum {
        MOST_NAMED = 3
    };
    bool written[CHECK_COUNT] = { false };
    for (enum check first = 0; first < CHECK_COUNT; first++) {
        struct sentence names = { "" };
        uint64_t count = 0;
        for (enum check check = first; check < CHECK_COUNT && report->skipped[first]; check++) {
            if (written[check] || report->skipped[check] != report->skipped[first])
                continue;
            written[check] = true;
            if (count++ < MOST_NAMED)
                text_append(&names, "%s%s", count > 1 ? ", " : "", check_entry(check)->id);
        }
        if (count > MOST_NAMED)
            text_append(&names, " and %s more", text_count(count - MOST_NAMED).text);
        if (count > 0)
            output_line("skipped %s: %s", names.text, report->skipped[first]);
    }
}

static void write_text(const struct invocation *invocation, const struct survey *survey,
                       const struct report *report, size_t shown)
{
    for (size_t i = 0; i < shown; i++)
        write_finding(invocation, survey, &report->findings.items[i]);
    write_skipped(report);
    output_text(
        invocation, report_violations(report) == 0 ? STYLE_GOOD : STYLE_HEADING, "%s: %s, %s in %s",
        survey->trace->path,
        text_counted(findings_with_severity(&report->findings, SEVERITY_ERROR), "error").text,
        text_counted(findings_with_severity(&report->findings, SEVERITY_WARNING), "warning").text,
        text_counted(survey->records, "record").text);
    output_newline();
}

static enum status check_trace(const struct invocation *invocation, const struct trace *trace)
{
    struct subject subject = subject_open(trace, &invocation->workspace);
    subject.depth = SURVEY_TOTALS;
    subject_complete(&subject, &invocation->workspace);
    struct report report;
    check_survey(subject.survey, &report);

    size_t shown = (size_t)lesser(report.findings.count, invocation->count);
    if (given(invocation, OPTION_JSON))
        write_json(subject.survey, &report, shown);
    else
        write_text(invocation, subject.survey, &report, shown);
    bool failed =
        report.findings.count > 0 && report.findings.items[0].severity <= invocation->fail_on;
    report_clear(&report);
    subject_close(&subject);
    return failed ? STATUS_FOUND : STATUS_CLEAN;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    if (given(invocation, OPTION_LIST)) {
        if (given(invocation, OPTION_JSON))
            list_as_json();
        else
            list_as_text(invocation);
        return STATUS_CLEAN;
    }
    struct trace *named = open_path(invocation, invocation->paths[0], error);
    struct trace *trace =
        named ? trace_to_check(invocation, named, trace_is_listing(named), error) : NULL;
    enum status status = trace ? check_trace(invocation, trace) : STATUS_TROUBLE;
    if (trace != named)
        trace_close(trace);
    trace_close(named);
    return status;
}

const struct command command_check = {
    .name = "check",
    .operands = "PATH",
    .summary = "every finding, the first violation first",
    .example = "weft check samples/late-thread",
    .options = OPTION_BIT(OPTION_FAIL_ON) | OPTION_BIT(OPTION_SKIP) | OPTION_BIT(OPTION_LIST) |
               OPTION_BIT(OPTION_COUNT),
    .most_paths = 1,
    .run = run,
};
