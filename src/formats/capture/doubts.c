/* The checks of a kernel capture. Captures are lossy by nature, so none of these is an error. */
#include <string.h>

#include "tracking.h"

enum {
    MOST_UNSAMPLED_FINDINGS = 20, /* past that, more threads are only counted */
    LEAST_PREDICTED_PERCENT = 10, /* of one sample, for its absence to be worth a note */
};

/* "worker-0 (T150)", or "the idle task". */
static struct word thread_name(struct tracker *tracker, int32_t tid)
{
    const struct followed *thread = births_find(tracker, tid);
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
    if (processor->losses.is_new) {
        processor->losses.breaks++;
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
    if (processor->losses.is_new || (event && event->subject != processor->current))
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
                            "its later switch-out on cpu %s", text_id(event->cpu).text);
    findings_fold(&tracker->findings, 0, finding,
                  "%s comes in on cpu %s while it still seems to run on cpu %s%s",
                  thread_name(tracker, processor->current).text, text_id(finding.place.cpu).text,
                  text_id(processor->totals.cpu).text, cause);
}

static struct sentence loss_text(const struct tracker *tracker, const struct processor *processor)
{
    const struct losses *losses = &processor->losses;
    struct word cpu = text_id(processor->totals.cpu);
    struct word events = text_word("%s%.40s", losses->uncounted_holes > 0 ? "more than " : "",
                                   text_counted(losses->events, "event").text);
    if (losses->events == 0)
        events = text_word("an unknown number of events");
    if (processor->totals.cpu == NO_ID)
        return text_sentence("%s were lost, and the capture does not say how many on each cpu",
                             events.text);
    if (losses->events == 0 && losses->uncounted_holes == 0)
        return text_sentence("the buffer of cpu %s was overwritten up to here; what ran there "
                             "before is not known",
                             cpu.text);
    struct sentence text = text_sentence("cpu %s lost %s in %s", cpu.text, events.text,
                                         text_counted(losses->holes, "hole").text);
    if (!tracker->has_uncounted_loss)
        text_append(&text, ", of %s on all cpus", text_count(tracker->totals.lost_events).text);
    text_append(&text, "; what ran there meanwhile is not known");
    return text;
}

static void doubt_losses(const struct tracker *tracker, const struct processor *processor,
                         struct findings *findings)
{
    struct finding finding = finding_at(CHECK_LOST_EVENTS, processor->losses.first);
    finding.place.cpu = processor->totals.cpu;
    finding.count = processor->losses.holes;
    finding.consequences = processor->losses.breaks;
    if (finding.count > 0)
        findings_add(findings, finding, "%s", loss_text(tracker, processor).text);
}

static void doubt_unrecorded_cpus(const struct tracker *tracker, struct findings *findings)
{
    size_t first = findings->count;
    for (size_t i = 0; i < tracker->processors.count; i++) {
        const struct processor *processor = tracker_processor_at(tracker, i);
        if (coverage_is_unrecorded(tracker, processor))
            findings_fold(findings, first,
                          finding_at(CHECK_UNRECORDED_CPUS, processor->longest_stay_place),
                          "%s is queued on cpu %s, of which the capture has no event. A thread "
                          "that seems to wait or sleep may be running there; record all cpus",
                          text_thread(processor->longest_stay_place.tid).text,
                          text_id(processor->totals.cpu).text);
    }
    if (findings->count == first)
        findings_add(findings, finding_at(CHECK_UNRECORDED_CPUS, place_nowhere()),
                     "only some of the machine's cpus were recorded. A thread that seems to wait "
                     "or sleep may be running on another; record without -C");
}

static void doubt_stranded(const struct tracker *tracker, const struct processor *processor,
                           struct findings *findings)
{
    if (processor->stranded.stream == NO_STREAM)
        return;
    uint64_t silence =
        tracker->totals.last_time - greater(processor->latest_time, processor->stranded.time);
    findings_add(findings, finding_at(CHECK_UNRECORDED_CPUS, processor->stranded),
                 "%s is queued on cpu %s, which has no event in the capture's last %s. Either that "
                 "cpu's recording stopped early, or one thread held it all that time",
                 text_thread(processor->stranded.tid).text, text_id(processor->totals.cpu).text,
                 tracker->counts_ticks ? text_counted(silence, "tick").text
                                       : text_duration(silence).text);
}

static void doubt_thinning(const struct tracker *tracker, struct findings *findings)
{
    static const char remedy[] = "Give each tracepoint /period=1/, or record it without -F and -c";
    struct finding finding = finding_at(CHECK_THINNED_EVENTS, tracker->thinned_switches.first);
    if (tracker->totals.is_thinned) {
        findings_add(findings, finding,
                     "sched_switch was sampled, so switches are missing and no run or delay can be "
                     "timed. %s",
                     remedy);
    } else if (tracker->thinned_switches.count > 0) {
        finding.severity = SEVERITY_NOTE;
        findings_add(findings, finding,
                     "sched_switch was sampled, so the switch records supply what it lacks");
    }
    if (tracker->thinned_wake_ups.count > 0)
        findings_add(findings, finding_at(CHECK_THINNED_EVENTS, tracker->thinned_wake_ups.first),
                     "the wake-ups were sampled, so delays are missing. %s", remedy);
}

/* An event that is no clock has no period in time, so this goes by the threads that have samples.
 */
static uint64_t sample_period_ns(const struct tracker *tracker, const struct census *census)
{
    uint64_t run_ns = 0;
    if (census->totals.sample_period_ns != UNKNOWN)
        return census->totals.sample_period_ns;
    for (uint64_t row = 0; row < table_count(census->tasks); row++) {
        struct task task = task_at(census->tasks, row);
        run_ns = capped_sum(run_ns, task.run_ns == UNKNOWN ? 0 : task_known_run_ns(&task));
    }
    return greater(run_ns / tracker->counts[COUNT_SAMPLES], 1);
}

static void doubt_unsampled(const struct tracker *tracker, const struct census *census,
                            enum severity severity, struct findings *findings)
{
    uint64_t period_ns = sample_period_ns(tracker, census);
    size_t first = findings->count;
    for (uint64_t row = 0; row < table_count(census->tasks); row++) {
        struct task task = task_at(census->tasks, row);
        uint64_t own_ns = task_known_run_ns(&task);
        struct place place = { 0, task.tid, NO_ID, task.first_record, UNKNOWN, task.first_time };
        struct finding finding = finding_at(CHECK_UNSAMPLED_THREAD, place);
        finding.severity = own_ns >= period_ns ? SEVERITY_WARNING : SEVERITY_NOTE;
        if (task.samples > 0 || own_ns == UNKNOWN || finding.severity != severity ||
            share_of(100, lesser(own_ns, period_ns), period_ns) < LEAST_PREDICTED_PERCENT)
            continue;
        findings_fold(
            findings, (size_t)lesser(findings->count, first + MOST_UNSAMPLED_FINDINGS - 1), finding,
            "%s ran for %s but has no sample, so a profile lacks it; at one every %s, "
            "that time predicts %.2f%s",
            text_task(task.tid, task.name).text, text_duration(own_ns).text,
            text_duration(period_ns).text, (double)own_ns / (double)period_ns,
            census->totals.samples_one_mode ? ", if it was all in the one mode that was sampled"
                                            : "");
    }
}

static void doubt_clock(const struct tracker *tracker, struct findings *findings)
{
    struct finding finding = finding_at(CHECK_UNKNOWN_CLOCK, place_nowhere());
    if (tracker->counts_ticks)
        findings_add(findings, finding,
                     "the trace_clock is a counter of unknown rate, so durations are known only in "
                     "its ticks. The clocks local, global and mono are in seconds");
    else if (tracker->totals.last_time == 0 && tracker->records > 1)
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
    doubt_losses(tracker, &tracker->unknown_cpu, findings);
    for (size_t i = 0; i < tracker->processors.count; i++) {
        doubt_losses(tracker, tracker_processor_at(tracker, i), findings);
        doubt_stranded(tracker, tracker_processor_at(tracker, i), findings);
    }
    if (done && census->totals.omits_cpus)
        doubt_unrecorded_cpus(tracker, findings);
    doubt_thinning(tracker, findings);
    if (census->totals.has_shifted_states)
        findings_add(findings, finding_at(CHECK_SHIFTED_STATES, tracker->idle_sleeps.first),
                     "the idle task, which never sleeps, leaves in a state of sleep. So the states "
                     "are shifted, and a thread that seems to be preempted may be asleep");
    if (census->totals.is_coarse)
        findings_add(
            findings, finding_at(CHECK_COARSE_CLOCK, tracker->first_tie),
            "the clock ticks only every %s: %u%% of the events have the time of the one before, "
            "and up to %s share one. Shorter runs and delays cannot be measured, nor the order of "
            "a tick's events on different cpus",
            text_duration(census->totals.step_ns).text,
            (unsigned)share_of(100, tracker->records - counts[COUNT_TIMESTAMPS], tracker->records),
            text_count(counts[COUNT_LARGEST_TIE]).text);
    if (done && has_switches && tracker->samples_follow_time) {
        doubt_unsampled(tracker, census, SEVERITY_WARNING, findings);
        doubt_unsampled(tracker, census, SEVERITY_NOTE, findings);
    }
    doubt_clock(tracker, findings);
    if (done && !has_switches && findings_with_severity(findings, SEVERITY_ERROR) == 0)
        findings_add(
            findings, finding_at(CHECK_NO_SCHEDULER_EVENTS, place_nowhere()),
            "the capture has no scheduler events, so it shows no schedule. Record them with `perf "
            "sched record`, `perf record --switch-events` or `trace-cmd record -e sched`");
    return tracker->records;
}
