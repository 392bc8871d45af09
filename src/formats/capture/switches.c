/* Runs: from a switch that lets a thread in to the one that lets it out.
 *
 * A capture may tell of a switch by a sched_switch, by a pair of switch records, or by both. A
 * record counts unless the tracepoint has just told the same, so the records fill in whatever the
 * tracepoints lack. Without --sample-cpu a record has no cpu. Such a run is *unplaced*, and is kept
 * with its thread until a tracepoint shows its cpu. */
#include "tracking.h"

static struct slice new_run(int32_t tid, int64_t cpu, uint64_t record, uint64_t time)
{
    return (struct slice){
        .record = record,
        .instruction = UNKNOWN,
        .length = UNKNOWN,
        .time = time,
        .turn_time = time,
        .tid = tid == IDLE_TID ? NO_ID : tid,
        .cpu = cpu,
        .flags = SLICE_STAMP | SLICE_MARKER,
    };
}

static void close_run(struct tracker *tracker, struct processor *processor, uint64_t time)
{
    if (processor->run.record == 0)
        return;
    processor->run.end_time = time;
    processor->run.previous_on_cpu = processor->latest_run;
    index_add_slice(tracker->index, &processor->run);
    processor->latest_run = table_count(index_slices(tracker->index, 0));
    processor->run.record = 0;
}

void switches_cut_run(struct tracker *tracker, struct processor *processor)
{
    close_run(tracker, processor, processor->latest_time);
}

/* Takes a thread's unplaced run from it. */
static struct slice release_unplaced_run(struct followed *thread, int64_t cpu)
{
    struct slice run = new_run(thread->tid, cpu, thread->run_record, thread->since);
    run.records_since_ready = thread->records_since_ready;
    thread->run_record = 0;
    return run;
}

void switches_cut_unplaced_run(struct tracker *tracker, struct followed *thread)
{
    if (thread->run_record == 0)
        return;
    struct slice run = release_unplaced_run(thread, NO_ID);
    run.end_time = thread->last_time;
    thread->last_run = capped_difference(run.end_time, run.time);
    index_add_slice(tracker->index, &run);
}

static void place_on_cpu(struct tracker *tracker, struct followed *thread, int32_t cpu)
{
    if (thread->cpu == cpu || cpu == NO_ID)
        return;
    uint64_t visit = (uint64_t)thread->number << 32 | (uint32_t)cpu;
    uint64_t *recent =
        &tracker->recent_visits[(visit * UINT64_C(0x9e3779b97f4a7c15) >> 40) % RECENT_VISITS];
    if (*recent != visit + 1)
        table_append(tracker->visits, &visit);
    *recent = visit + 1;
    thread->migrations += thread->cpu != NO_ID;
    thread->cpu = cpu;
}

static uint32_t leaving_flag(const struct tracker *tracker, const struct kernel_event *event)
{
    if (event->flags & EVENT_RUNNABLE)
        return SLICE_PREEMPTED;
    const char *state =
        event->kind == EVENT_SWITCH ? lexicon_name(tracker->lexicon, event->value) : "";
    return event->subject == NO_ID || *state == 'X' || *state == 'Z' || *state == 'x'
               ? SLICE_THREAD_EXIT
               : SLICE_BLOCKING;
}

static void note_idle_out(struct tracker *tracker, const struct kernel_event *event)
{
    tracker->idle_outs++;
    if (event->kind == EVENT_SWITCH && !(event->flags & EVENT_RUNNABLE))
        tracker_count(tracker, &tracker->idle_sleeps, event);
}

/* Makes a thread's unplaced run the current one of a cpu, which may be the unknown one. */
static void adopt_unplaced_run(struct tracker *tracker, struct processor *processor,
                               struct followed *thread)
{
    switches_cut_run(tracker, processor);
    processor->current = thread->tid;
    processor->since = thread->since;
    processor->rival = place_nowhere();
    processor->run = release_unplaced_run(thread, processor->totals.cpu);
    place_on_cpu(tracker, thread, (int32_t)processor->totals.cpu);
    if (processor->totals.cpu == NO_ID)
        tracker->totals.has_unplaced_runs = thread->has_unplaced_run = true;
}

/* Ends a cpu's run. Returns its ticks, or UNKNOWN if the thread that leaves had not come in. */
static uint64_t leave_cpu(struct tracker *tracker, struct processor *processor, int32_t tid,
                          const struct kernel_event *event)
{
    bool is_paired = tid == processor->current && tid != NO_ID;
    uint64_t ticks = is_paired ? capped_difference(event->time, processor->since) : 0;
    if (event->kind == EVENT_SWITCH && !is_paired && processor->current != NO_ID)
        doubt_chain(tracker, processor, event);
    if (processor->rival.stream != NO_STREAM)
        doubt_rival(tracker, processor, event);
    if (is_paired)
        processor->run.flags |= leaving_flag(tracker, event);
    close_run(tracker, processor, is_paired ? event->time : processor->latest_time);
    if (processor->totals.switches++ == 0 && !is_paired && processor->losses.holes == 0) {
        processor->totals.first_tid = tid;
        processor->totals.first_switch_time = event->time;
    }
    tracker->totals.switches++;
    *(tid == IDLE_TID ? &processor->totals.idle_ns : &processor->totals.busy_ns) += ticks;
    processor->losses.is_new = false;
    processor->current = NO_ID;
    return is_paired ? ticks : UNKNOWN;
}

static void switch_out(struct tracker *tracker, struct processor *processor,
                       const struct kernel_event *event)
{
    /* A thread's last switch record no longer knows its tid. */
    int32_t tid = event->subject == NO_ID ? processor->current : event->subject;
    int32_t cpu = (int32_t)processor->totals.cpu;
    struct followed *thread = births_meet(tracker, event, tid, event->subject_name);
    if (thread && thread->run_record != 0)
        adopt_unplaced_run(tracker, processor, thread);
    bool spans_hole = processor->losses.is_new;
    uint64_t ticks = leave_cpu(tracker, processor, tid, event);
    if (tid == IDLE_TID) {
        processor->idle_until = event->time;
        note_idle_out(tracker, event);
    }
    thread = births_find(tracker, tid); /* a finding may have looked up other threads */
    if (!thread)
        return;
    thread->switch_outs++;
    thread->last_run = 0;
    thread->left_by_tracepoint = event->kind == EVENT_SWITCH;
    thread->is_doubtful |= spans_hole;
    if (ticks != UNKNOWN) {
        thread->run += ticks;
    } else {
        /* All that is known is that it was here at this moment. */
        thread->unpaired_outs++;
        thread->unended_sleeps += thread->state == STATE_ASLEEP;
        thread->unseen_waits += processor->totals.switches > 1;
        place_on_cpu(tracker, thread, cpu);
        processor->run = new_run(tid, cpu, tracker->records, event->time);
        processor->run.flags |= SLICE_GLIMPSE;
        close_run(tracker, processor, event->time);
    }
    /* Within one tick, it may have been seen on its next cpu already. */
    if (thread->cpu == cpu || cpu == NO_ID || thread->state != STATE_RUNNING)
        waits_begin(tracker, thread, event, leaving_flag(tracker, event) == SLICE_THREAD_EXIT);
}

/* The cpu that a thread is known to be running on, or NULL. */
static struct processor *processor_running(struct tracker *tracker, const struct followed *thread)
{
    struct processor *latest = thread && thread->state == STATE_RUNNING && thread->cpu != NO_ID
                                   ? tracker_processor(tracker, thread->cpu)
                                   : NULL;
    return latest && latest->current == thread->tid ? latest : NULL;
}

static void switch_in(struct tracker *tracker, struct processor *processor,
                      const struct kernel_event *event, int32_t tid, uint32_t name)
{
    switches_cut_run(tracker, processor);
    processor->current = NO_ID;
    struct followed *thread = births_meet(tracker, event, tid, name);
    uint32_t records_since_ready = 0;
    if (thread) {
        struct processor *other = processor_running(tracker, thread);
        if (other && other != processor && event->cpu != NO_ID)
            other->rival = tracker_place(tracker, event, tid);
        switches_cut_unplaced_run(tracker, thread);
        records_since_ready = waits_end(tracker, thread, event);
        thread->left_by_tracepoint = false;
        place_on_cpu(tracker, thread, event->cpu);
    }
    if (thread && event->cpu == NO_ID) {
        thread->run_record = tracker->records;
        thread->records_since_ready = records_since_ready;
    } else if (tid != NO_ID && event->cpu != NO_ID) {
        processor->current = tid;
        processor->since = event->time;
        processor->rival = place_nowhere();
        processor->run = new_run(tid, event->cpu, tracker->records, event->time);
        processor->run.records_since_ready = records_since_ready;
    }
}

/* The cpu of an event that is about the running thread, also if the event has none. */
static struct processor *processor_of_subject(struct tracker *tracker,
                                              const struct kernel_event *event)
{
    struct processor *running =
        event->cpu == NO_ID ? processor_running(tracker, births_find(tracker, event->subject))
                            : NULL;
    return running ? running : tracker_processor(tracker, event->cpu);
}

static bool repeats_tracepoint(struct tracker *tracker, struct processor *processor,
                               const struct kernel_event *event)
{
    bool is_next_on_cpu = event->cpu != NO_ID && processor->left_by_tracepoint;
    processor->left_by_tracepoint = false;
    if (event->kind == EVENT_SWITCH_IN) {
        bool is_told = processor->came_by_tracepoint &&
                       (event->subject == processor->current || event->subject == NO_ID);
        processor->came_by_tracepoint = false;
        return is_told;
    }
    struct followed *thread = births_find(tracker, event->subject);
    if (!thread)
        return is_next_on_cpu;
    bool is_repeat = thread->left_by_tracepoint;
    thread->left_by_tracepoint = false;
    return is_repeat;
}

static void take_record(struct tracker *tracker, const struct kernel_event *event)
{
    struct processor *processor = processor_of_subject(tracker, event);
    tracker->has_switch_records = true;
    if (repeats_tracepoint(tracker, processor, event))
        return;
    processor->came_by_tracepoint = false;
    if (event->kind == EVENT_SWITCH_OUT)
        switch_out(tracker, processor, event);
    else
        switch_in(tracker, tracker_processor(tracker, event->cpu), event, event->subject,
                  event->subject_name);
}

void switches_take(struct tracker *tracker, struct processor *processor,
                   const struct kernel_event *event)
{
    if (event->kind != EVENT_SWITCH) {
        take_record(tracker, event);
        return;
    }
    if (event->flags & EVENT_THINNED)
        tracker_count(tracker, &tracker->thinned_switches, event);
    switch_out(tracker, processor, event);
    switch_in(tracker, processor, event, event->other, event->other_name);
    processor->left_by_tracepoint = processor->came_by_tracepoint = true;
    if (event->flags & EVENT_THINNED && !tracker->has_switch_records) {
        /* Any number of switches may lie before the next one that was sampled. */
        processor->run.record = 0;
        processor->current = NO_ID;
    }
}

/* Where only some threads are recorded, a thread's last run ends with no switch. */
void switches_take_exit(struct tracker *tracker, const struct kernel_event *event)
{
    struct processor *processor = processor_of_subject(tracker, event);
    struct followed *thread = births_find(tracker, event->subject);
    if (!thread)
        return;
    thread->has_exited = true;
    if (processor->current != event->subject && thread->run_record == 0)
        return;
    thread->last_time = event->time;
    thread->last_run = capped_difference(event->time, thread->since);
    if (processor->current == event->subject)
        processor->latest_time = event->time;
}

void switches_end(struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->processors.count; i++) {
        struct processor *processor = tracker_processor_at(tracker, i);
        if (processor->rival.stream != NO_STREAM)
            doubt_rival(tracker, processor, NULL);
        struct followed *thread =
            processor->run.record != 0 ? births_find(tracker, processor->current) : NULL;
        if (thread && !thread->has_exited && processor_running(tracker, thread) == processor)
            thread->last_run = capped_difference(processor->latest_time, processor->since);
        switches_cut_run(tracker, processor);
    }
}
