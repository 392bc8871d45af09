#include "weft/replay/checks.h"

#include "schedule_checks.h"
#include "weft/analysis/gaps.h"
#include "weft/model/format.h"

static void check_clock(const struct snapshot *snapshot, struct check_results *results)
{
    struct clock_quality quality = gaps_clock_quality(snapshot);
    if (quality.coarse)
        findings_add(&results->findings, finding_at(CHECK_COARSE_CLOCK, quality.first_tie),
                     "the clock ticks only every %s: %u%% of the timestamps equal the one before, "
                     "and the order of threads within a tick is unknown",
                     text_duration(quality.step_ns).text,
                     (unsigned)scale_u64(100, quality.ties, quality.gaps));
}

const char check_is_for_other_input[] = "they are for other kinds of input";

static void drop_skipped_checks(const struct trace *trace, struct check_results *results)
{
    struct findings all = results->findings;
    results->findings = (struct findings){ 0 };
    for (size_t i = 0; i < all.count; i++) {
        if (!trace->skipped_checks[all.items[i].check])
            findings_add(&results->findings, all.items[i], "%s", all.items[i].message);
    }
    findings_clear(&all);
    for (enum check check = 0; check < CHECK_COUNT; check++)
        results->skipped[check] =
            trace->skipped_checks[check] ? trace->skipped_checks[check] : results->skipped[check];
}

void check_recording(struct recording recording, struct check_results *results)
{
    const struct snapshot *snapshot = recording.snapshot;
    const struct trace *trace = snapshot->trace;
    *results = (struct check_results){ 0 };
    findings_copy(&results->findings, &snapshot->findings);
    if (trace->format->list_skipped)
        trace->format->list_skipped(trace, results->skipped);
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (!(check_entry(check)->inputs & trace->format->check_inputs))
            results->skipped[check] = check_is_for_other_input;
    }
    if (snapshot->complete && trace_has(trace, CAP_SECOND_SCHEDULE)) {
        check_clock(snapshot, results);
        check_schedule_files(recording, results);
        check_sched_log(recording, results);
    }
    /* A check that has found something was not skipped. */
    for (size_t i = 0; i < results->findings.count; i++)
        results->skipped[results->findings.items[i].check] = NULL;
    drop_skipped_checks(trace, results);
    findings_sort(&results->findings);
}

void check_snapshot(const struct snapshot *snapshot, struct check_results *results)
{
    /* Only a trace of threads is checked against schedule files and scheduler logs. */
    struct schedule *markers =
        trace_has(snapshot->trace, CAP_THREAD_STREAMS) ? schedule_from_markers(snapshot) : NULL;
    check_recording((struct recording){ snapshot, markers, NULL }, results);
    schedule_free(markers);
}

size_t check_count_violations(const struct check_results *results)
{
    return results->findings.count - findings_with_severity(&results->findings, SEVERITY_NOTE);
}
