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

void check_run(struct recording recording, struct report *report)
{
    const struct survey *survey = recording.survey;
    *report = (struct report){ 0 };
    findings_copy(&report->findings, &survey->findings);
    survey->trace->format->list_skipped(survey->trace, report->skipped);
    for (enum check check = CHECK_LATE_EVENT;
         check < CHECK_COUNT && !trace_is_capture(survey->trace); check++)
        report->skipped[check] = "it is no kernel capture";
    if (survey->complete && !trace_is_capture(survey->trace)) {
        check_clock(survey, report);
        check_claims(recording, report);
        check_journal(recording, report);
    }
    drop_declined(survey->trace, report);
    findings_sort(&report->findings);
}

void report_clear(struct report *report)
{
    findings_clear(&report->findings);
}

size_t report_violations(const struct report *report)
{
    return report->findings.count - findings_with_severity(&report->findings, SEVERITY_NOTE);
}
