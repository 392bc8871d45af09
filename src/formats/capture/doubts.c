/* The checks of a kernel capture. Captures are lossy by nature, so none of these is an error. */
#include <string.h>

#include "tracking.h"

enum {
    MOST_UNSAMPLED_FINDINGS = 20 /* past that, more threads are only counted */
};

/* "worker-0 (T150)", or "the idle task". */
static struct word thread_name(const struct tracker *tracker, int64_t tid)
{
    const struct followed *thread = map_find(&tracker->threads, (uint64_t)tid);
    return text_task(tid, thread ? lexicon_name(tracker->lexicon, thread->name) : "");
}

void doubt_late_event(struct tracker *tracker, const struct kernel_event *event)
{
    struct place place = tracker_place(tracker, event, event->tid);
    tracker->counts[COUNT_LATE_EVENTS]++;
    for (size_t i = 0; i < tracker->findings.count && tracker->counts[COUNT_LATE_EVENTS] == 2;
         i++) {
        if (tracker->findings.items[i].check == CHECK_LATE_EVENT)
            finding_contradicts(&tracker->findings.items[i], place,
                                "the next late event, record %s on cpu %s",
                                text_count(place.record).text, text_id(place.cpu).text);
    }
    findings_fold(
        &tracker->findings, 0, finding_at(CHECK_LATE_EVENT, place),
        "an event of cpu %s was written after newer ones had been flushed. perf takes it out of "
        "order (\"Timestamp below last timeslice flush\"); weft has put it in its place",
        text_id(event->cpu).text);
}

void doubt_chain(struct tracker *tracker, struct processor *processor,
                 const struct kernel_event *event)
{
    tracker->counts[COUNT_CHAIN_BREAKS]++;
    if (processor->has_new_hole) {
        processor->breaks_after_holes++;
        return;
    }
    bool is_repeat = event->time == processor->since && event->other == processor->current;
    if (!is_repeat)
        tracker->latest_hole_time = event->time;
    findings_fold(&tracker->findings, 0,
                  finding_at(CHECK_SWITCH_CHAIN, tracker_place(tracker, event, event->subject)),
                  "cpu %s switches away from %s, but the last to come in there was %s: %s",
                  text_id(event->cpu).text, thread_name(tracker, event->subject).text,
                  thread_name(tracker, processor->current).text,
                  is_repeat ? "one switch seems to be stored twice"
                            : "a switch between them was not recorded. If only some threads were, "
                              "add --switch-events");
}

void doubt_rival(struct tracker *tracker, struct processor *processor,
                 const struct kernel_event *event)
{
    struct finding finding = finding_at(CHECK_TWO_CPUS, processor->rival);
    const char *cause = "";
    processor->rival = place_nowhere();
    /* The missing switch-out is then reported as what it is. */
    if (processor->has_new_hole || (event && event->subject != processor->current))
        return;
    if (!event)
        cause = ": that cpu stopped recording first";
    else if (event->time == finding.place.time || processor->since == finding.place.time)
        cause = ": it was on both within one tick, and the order of a tick's events on different "
                "cpus is not known";
    if (*cause)
        finding.severity = SEVERITY_NOTE;
    if (event && !*cause)
        finding_contradicts(&finding, tracker_place(tracker, event, event->subject),
                            "its switch-out on cpu %s, %s later", text_id(event->cpu).text,
                            text_duration(capped_difference(event->time, finding.place.time)).text);
    findings_fold(&tracker->findings, 0, finding,
                  "%s comes in on cpu %s while it still seems to run on cpu %s%s",
                  thread_name(tracker, processor->current).text, text_id(finding.place.cpu).text,
                  text_id(processor->totals.cpu).text, cause);
}

static void doubt_losses(const struct tracker *tracker, struct findings *findings)
{
    for (size_t i = 0; i < tracker->processors.count; i++) {
        const struct processor *processor = map_value(&tracker->processors, i);
        struct finding finding = finding_at(CHECK_LOST_EVENTS, processor->first_hole);
        if (processor->holes == 0)
            continue;
        finding.place.cpu = processor->totals.cpu;
        finding.count = processor->holes;
        finding.consequences = processor->breaks_after_holes;
        if (processor->totals.cpu == NO_ID)
            findings_add(findings, finding,
                         "%s were lost, and the capture does not say how many on each cpu",
                         text_counted(processor->lost, "event").text);
        else if (processor->lost == 0)
            findings_add(findings, finding,
                         "the buffer of cpu %s was overwritten up to here; what ran there before "
                         "is not known",
                         text_id(processor->totals.cpu).text);
        else
            findings_add(
                findings, finding,
                "cpu %s lost %s in %s, of %s on all cpus; what ran there meanwhile is not known",
                text_id(processor->totals.cpu).text, text_counted(processor->lost, "event").text,
                text_counted(processor->holes, "hole").text,
                text_count(tracker->totals.lost_events).text);
    }
}

static void doubt_unsampled(const struct tracker *tracker, const struct census *census,
                            struct findings *findings)
{
    /* An event that is no clock has no period in time, so go by the threads that have samples. */
    uint64_t run_ns = 0;
    for (size_t i = 0; i < census->tasks.count; i++)
        run_ns = capped_sum(run_ns, census->tasks.items[i].run_ns);
    uint64_t period_ns = census->totals.sample_period_ns != UNKNOWN
                             ? census->totals.sample_period_ns
                             : greater(run_ns / tracker->counts[COUNT_SAMPLES], 1);
    size_t first = findings->count;
    for (size_t i = 0; i < census->tasks.count; i++) {
        const struct task *task = &census->tasks.items[i];
        uint64_t own_ns = task_known_run_ns(task);
        if (task->samples > 0 || own_ns == 0 || own_ns == UNKNOWN)
            continue;
        struct place place = { 0, task->tid, NO_ID, task->first_record, UNKNOWN, task->first_time };
        findings_fold(
            findings, (size_t)lesser(findings->count, first + MOST_UNSAMPLED_FINDINGS - 1),
            finding_at(CHECK_UNSAMPLED_THREAD, place),
            "%s ran for %s but has no sample, so a profile lacks it; at one every %s, "
            "that time predicts %.2f%s",
            text_task(task->tid, task->name).text, text_duration(own_ns).text,
            text_duration(period_ns).text, (double)own_ns / (double)period_ns,
            census->totals.samples_one_mode ? ", if it was all in the one mode that was sampled"
                                            : "");
    }
}

static void doubt_clock(const struct tracker *tracker, struct findings *findings)
{
    struct finding finding = finding_at(CHECK_UNKNOWN_CLOCK, place_nowhere());
    if (tracker->totals.last_time == 0 && tracker->records > 1)
        findings_add(findings, finding,
                     "the events have no timestamps, so nothing can be timed. Record with -T, and "
                     "without --no-timestamp");
    else if (tracker->counts[COUNT_LATE_EVENTS] > tracker->records / 2 + 10)
        findings_add(findings, finding,
                     "most events are out of order, so their times may not be times at all, as "
                     "with `perf script --deltatime`");
}

uint64_t tracker_results(const struct tracker *tracker, const struct census *census, bool done,
                         struct findings *findings, uint64_t *counts)
{
    bool has_switches = census->totals.switches != UNKNOWN;
    memcpy(counts, tracker->counts, sizeof tracker->counts);
    findings_copy(findings, &tracker->findings);
    doubt_losses(tracker, findings);
    if (census->totals.is_coarse)
        findings_add(
            findings, finding_at(CHECK_COARSE_CLOCK, tracker->first_tie),
            "the clock ticks only every %s: %u%% of the events have the time of the one before, "
            "and up to %s share one. Shorter runs and delays cannot be measured, nor the order of "
            "a tick's events on different cpus",
            text_duration(census->totals.step_ns).text,
            (unsigned)share_of(100, tracker->records - counts[COUNT_TIMESTAMPS], tracker->records),
            text_count(counts[COUNT_LARGEST_TIE]).text);
    if (done && has_switches && tracker->samples_follow_time)
        doubt_unsampled(tracker, census, findings);
    doubt_clock(tracker, findings);
    if (done && !has_switches && findings_with_severity(findings, SEVERITY_ERROR) == 0)
        findings_add(
            findings, finding_at(CHECK_NO_SCHEDULER_EVENTS, place_nowhere()),
            "the capture has no scheduler events, so it shows no schedule. Record them with `perf "
            "sched record`, `perf record --switch-events` or `trace-cmd record -e sched`");
    return tracker->records;
}
