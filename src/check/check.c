#include "weft/check.h"

#include "claims.h"
#include "journal.h"
#include "weft/format.h"
#include "weft/gaps.h"

static void check_clock(const struct survey *survey, struct report *report)
{
    struct clock_quality quality = gaps_clock_quality(survey);
    if (quality.coarse)
        findings_add(&report->findings, finding_at(CHECK_COARSE_CLOCK, quality.first_tie),
                     "the clock ticks only every %s: %u%% of the timestamps equal the one before, "
                     "and the order of threads within a tick is unknown",
                     text_duration(quality.step_ns).text,
                     (unsigned)share_of(100, quality.ties, quality.gaps));
}

static void drop_declined(const struct trace *trace, struct report *report)
{
    struct findings all = report->findings;
    report->findings = (struct findings){ 0 };
    for (size_t i = 0; i < all.count; i++) {
        if (!trace->declined[all.items[i].check])
            findings_add(&report->findings, all.items[i], "%s", all.items[i].message);
    }
    findings_clear(&all);
    for (enum check check = 0; check < CHECK_COUNT; check++)
        report->skipped[check] =
            trace->declined[check] ? trace->declined[check] : report->skipped[check];
}

static unsigned inputs_of(const struct trace *trace)
{
    if (trace_is_dynamorios(trace))
        return FOR_RECORDS | FOR_SCHEDULE_FILES | FOR_RECORD_FILES;
    if (trace_is_capture(trace))
        return FOR_CAPTURES;
    return trace_is_report(trace) ? FOR_REPORTS : FOR_PIN_TRACES;
}

static void skip_foreign_checks(const struct trace *trace, struct report *report)
{
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (!(check_entry(check)->inputs & inputs_of(trace)))
            report->skipped[check] = "they are for other kinds of input";
    }
}

void check_run(struct recording recording, struct report *report)
{
    const struct survey *survey = recording.survey;
    const struct trace *trace = survey->trace;
    *report = (struct report){ 0 };
    findings_copy(&report->findings, &survey->findings);
    if (trace->format->list_skipped)
        trace->format->list_skipped(trace, report->skipped);
    skip_foreign_checks(trace, report);
    if (survey->complete && trace_is_dynamorios(trace)) {
        check_clock(survey, report);
        check_claims(recording, report);
        check_journal(recording, report);
    }
    /* A check that has found something was not skipped. */
    for (size_t i = 0; i < report->findings.count; i++)
        report->skipped[report->findings.items[i].check] = NULL;
    drop_declined(trace, report);
    findings_sort(&report->findings);
}

void check_survey(const struct survey *survey, struct report *report)
{
    /* Only a trace of threads is checked against schedule files and journals. */
    struct schedule *markers =
        survey->trace->sharding == BY_THREAD ? schedule_from_markers(survey) : NULL;
    check_run((struct recording){ survey, markers, NULL }, report);
    schedule_free(markers);
}

bool check_tells_of_cut_file(const struct survey *survey, const struct finding *finding)
{
    return finding->check == CHECK_HAS_EXIT &&
           survey->streams[finding->place.stream].summary.damaged;
}

void check_list_damage(const struct survey *survey, struct findings *findings)
{
    for (size_t i = 0; i < survey->findings.count; i++) {
        const struct finding *finding = &survey->findings.items[i];
        if (check_is_damage(finding->check))
            findings_add(findings, *finding, "%s", finding->message);
        else if (check_tells_of_cut_file(survey, finding))
            findings_add(findings, finding_at(CHECK_CUT_FILE, finding->place), "%s",
                         finding->message);
    }
}

void report_clear(struct report *report)
{
    findings_clear(&report->findings);
}

size_t report_violations(const struct report *report)
{
    return report->findings.count - findings_with_severity(&report->findings, SEVERITY_NOTE);
}
