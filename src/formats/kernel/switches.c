/* Runs: from a switch that lets a thread in to the one that lets it out.
 *
 * A capture may tell of a switch by a sched_switch, by a pair of switch records, or by both. A
 * record counts unless the tracepoint has just told the same, so the records fill in whatever the
 * tracepoints lack. Without --sample-cpu a record has no cpu. Such a run is *unplaced*, and is kept
 * with its thread until a tracepoint shows its cpu. */
#include "sched_state.h"

static struct index_entry new_run(int32_t tid, int64_t cpu, uint64_t record, uint64_t time)
{
    return (struct index_entry){
        .record = record,
        .instruction = UNKNOWN,
        .length = UNKNOWN,
        .time = time,
        .turn_time = time,
        .tid = tid == IDLE_TID ? NO_ID : tid,
        .cpu = cpu,
        .flags = INDEX_ENTRY_TIMESTAMP | INDEX_ENTRY_MARKER,
    };
}

static void close_run(struct sched_tracker *tracker, struct cpu_state *cpu_state, uint64_t time)
{
    if (cpu_state->run.record == 0)
        return;
    cpu_state->run.end_time = time;
    cpu_state->run.previous_on_cpu = cpu_state->latest_run;
    index_add_entry(tracker->index, &cpu_state->run);
    cpu_state->latest_run = table_count(index_entries(tracker->index, 0));
    cpu_state->run.record = 0;
}

void switches_cut_run(struct sched_tracker *tracker, struct cpu_state *cpu_state)
{
    close_run(tracker, cpu_state, cpu_state->latest_time);
}

/* Takes a thread's unplaced run from it. */
static struct index_entry release_unplaced_run(struct thread_state *thread, int64_t cpu)
{
    struct index_entry run = new_run(thread->tid, cpu, thread->run_record, thread->since);
    run.records_since_ready = thread->records_since_ready;
    thread->run_record = 0;
    return run;
}

void switches_cut_unplaced_run(struct sched_tracker *tracker, struct thread_state *thread)
{
    if (thread->run_record == 0)
        return;
    struct index_entry run = release_unplaced_run(thread, NO_ID);
    run.end_time = thread->last_time;
    thread->last_run = sat_sub(run.end_time, run.time);
    index_add_entry(tracker->index, &run);
}

static void place_on_cpu(struct sched_tracker *tracker, struct thread_state *thread, int32_t cpu)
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

static uint32_t end_reason_flag(const struct sched_tracker *tracker,
                                const struct kernel_event *event)
{
    if (event->flags & EVENT_RUNNABLE)
        return INDEX_ENTRY_PREEMPTED;
    const char *state =
        event->kind == EVENT_SWITCH ? strings_get(tracker->strings, event->value) : "";
    return event->subject == NO_ID || *state == 'X' || *state == 'Z' || *state == 'x'
               ? INDEX_ENTRY_THREAD_EXIT
               : INDEX_ENTRY_BLOCKING;
}

static void note_idle_out(struct sched_tracker *tracker, const struct kernel_event *event)
{
    tracker->idle_outs++;
    if (event->kind == EVENT_SWITCH && !(event->flags & EVENT_RUNNABLE))
        sched_tracker_count(tracker, &tracker->idle_sleeps, event);
}

/* Makes a thread's unplaced run the current one of a cpu, which may be the unknown one. */
static void adopt_unplaced_run(struct sched_tracker *tracker, struct cpu_state *cpu_state,
                               struct thread_state *thread)
{
    switches_cut_run(tracker, cpu_state);
    cpu_state->current = thread->tid;
    cpu_state->since = thread->since;
    cpu_state->duplicate_switch_in = location_nowhere();
    cpu_state->run = release_unplaced_run(thread, cpu_state->totals.cpu);
    place_on_cpu(tracker, thread, (int32_t)cpu_state->totals.cpu);
    if (cpu_state->totals.cpu == NO_ID)
        tracker->totals.has_unplaced_runs = thread->has_unplaced_run = true;
}

/* A switch record does not say who comes next, and counts as a switch to a thread. */
static void count_switch(struct cpu *cpu, int32_t tid, const struct kernel_event *event)
{
    if (tid == IDLE_TID)
        cpu->from_idle++;
    else if (event->kind == EVENT_SWITCH && event->other == IDLE_TID)
        cpu->to_idle++;
    else
        cpu->to_thread++;
}

/* Ends a cpu's run. Returns its ticks, or UNKNOWN if the thread that leaves had not come in. */
static uint64_t leave_cpu(struct sched_tracker *tracker, struct cpu_state *cpu_state, int32_t tid,
                          const struct kernel_event *event)
{
    bool is_paired = tid == cpu_state->current && tid != NO_ID;
    uint64_t ticks = is_paired ? sat_sub(event->time, cpu_state->since) : 0;
    if (event->kind == EVENT_SWITCH && !is_paired && cpu_state->current != NO_ID)
        check_switch_chain(tracker, cpu_state, event);
    if (cpu_state->duplicate_switch_in.stream != NO_STREAM)
        check_duplicate_switch_in(tracker, cpu_state, event);
    if (is_paired)
        cpu_state->run.flags |= end_reason_flag(tracker, event);
    close_run(tracker, cpu_state, is_paired ? event->time : cpu_state->latest_time);
    if (cpu_state->switches++ == 0 && !is_paired && cpu_state->losses.holes == 0) {
        cpu_state->totals.first_tid = tid;
        cpu_state->totals.first_switch_time = event->time;
    }
    count_switch(&cpu_state->totals, tid, event);
    tracker->totals.switches++;
    *(tid == IDLE_TID ? &cpu_state->totals.idle_ns : &cpu_state->totals.busy_ns) += ticks;
    cpu_state->losses.is_new = false;
    cpu_state->current = NO_ID;
    return is_paired ? ticks : UNKNOWN;
}

static void switch_out(struct sched_tracker *tracker, struct cpu_state *cpu_state,
                       const struct kernel_event *event)
{
    /* A thread's last switch record no longer knows its tid. */
    int32_t tid = event->subject == NO_ID ? cpu_state->current : event->subject;
    int32_t cpu = (int32_t)cpu_state->totals.cpu;
    struct thread_state *thread = thread_for_event(tracker, event, tid, event->subject_name);
    if (thread && thread->run_record != 0)
        adopt_unplaced_run(tracker, cpu_state, thread);
    bool spans_hole = cpu_state->losses.is_new;
    uint64_t ticks = leave_cpu(tracker, cpu_state, tid, event);
    if (tid == IDLE_TID) {
        cpu_state->idle_until = event->time;
        note_idle_out(tracker, event);
    }
    thread = thread_find(tracker, tid); /* a finding may have looked up other threads */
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
        thread->unseen_waits += cpu_state->switches > 1;
        place_on_cpu(tracker, thread, cpu);
        cpu_state->run = new_run(tid, cpu, tracker->records, event->time);
        cpu_state->run.flags |= INDEX_ENTRY_START_UNKNOWN;
        close_run(tracker, cpu_state, event->time);
    }
    /* Within one tick, it may have been seen on its next cpu already. */
    if (thread->cpu == cpu || cpu == NO_ID || thread->state != STATE_RUNNING)
        waits_begin(tracker, thread, event,
                    end_reason_flag(tracker, event) == INDEX_ENTRY_THREAD_EXIT);
}

/* The cpu that a thread is known to be running on, or NULL. */
static struct cpu_state *cpu_running(struct sched_tracker *tracker,
                                     const struct thread_state *thread)
{
    struct cpu_state *latest = thread && thread->state == STATE_RUNNING && thread->cpu != NO_ID
                                   ? sched_tracker_cpu(tracker, thread->cpu)
                                   : NULL;
    return latest && latest->current == thread->tid ? latest : NULL;
}

static void switch_in(struct sched_tracker *tracker, struct cpu_state *cpu_state,
                      const struct kernel_event *event, int32_t tid, uint32_t name)
{
    switches_cut_run(tracker, cpu_state);
    cpu_state->current = NO_ID;
    struct thread_state *thread = thread_for_event(tracker, event, tid, name);
    uint32_t records_since_ready = 0;
    if (thread) {
        struct cpu_state *other = cpu_running(tracker, thread);
        if (other && other != cpu_state && event->cpu != NO_ID)
            other->duplicate_switch_in = sched_tracker_location(tracker, event, tid);
        switches_cut_unplaced_run(tracker, thread);
        records_since_ready = waits_end(tracker, thread, event);
        thread->left_by_tracepoint = false;
        place_on_cpu(tracker, thread, event->cpu);
    }
    if (thread && event->cpu == NO_ID) {
        thread->run_record = tracker->records;
        thread->records_since_ready = records_since_ready;
    } else if (tid != NO_ID && event->cpu != NO_ID) {
        cpu_state->current = tid;
        cpu_state->since = event->time;
        cpu_state->duplicate_switch_in = location_nowhere();
        cpu_state->run = new_run(tid, event->cpu, tracker->records, event->time);
        cpu_state->run.records_since_ready = records_since_ready;
    }
}

/* The cpu of an event that is about the running thread, also if the event has none. */
static struct cpu_state *cpu_of_subject(struct sched_tracker *tracker,
                                        const struct kernel_event *event)
{
    struct cpu_state *running =
        event->cpu == NO_ID ? cpu_running(tracker, thread_find(tracker, event->subject)) : NULL;
    return running ? running : sched_tracker_cpu(tracker, event->cpu);
}

static bool repeats_tracepoint(struct sched_tracker *tracker, struct cpu_state *cpu_state,
                               const struct kernel_event *event)
{
    bool is_next_on_cpu = event->cpu != NO_ID && cpu_state->left_by_tracepoint;
    cpu_state->left_by_tracepoint = false;
    if (event->kind == EVENT_SWITCH_IN) {
        bool is_told = cpu_state->came_by_tracepoint &&
                       (event->subject == cpu_state->current || event->subject == NO_ID);
        cpu_state->came_by_tracepoint = false;
        return is_told;
    }
    struct thread_state *thread = thread_find(tracker, event->subject);
    if (!thread)
        return is_next_on_cpu;
    bool is_repeat = thread->left_by_tracepoint;
    thread->left_by_tracepoint = false;
    return is_repeat;
}

static void take_record(struct sched_tracker *tracker, const struct kernel_event *event)
{
    struct cpu_state *cpu_state = cpu_of_subject(tracker, event);
    tracker->has_switch_records = true;
    if (repeats_tracepoint(tracker, cpu_state, event))
        return;
    cpu_state->came_by_tracepoint = false;
    if (event->kind == EVENT_SWITCH_OUT)
        switch_out(tracker, cpu_state, event);
    else
        switch_in(tracker, sched_tracker_cpu(tracker, event->cpu), event, event->subject,
                  event->subject_name);
}

void switches_take(struct sched_tracker *tracker, struct cpu_state *cpu_state,
                   const struct kernel_event *event)
{
    if (event->kind != EVENT_SWITCH) {
        take_record(tracker, event);
        return;
    }
    if (event->flags & EVENT_THINNED)
        sched_tracker_count(tracker, &tracker->thinned_switches, event);
    switch_out(tracker, cpu_state, event);
    switch_in(tracker, cpu_state, event, event->other, event->other_name);
    cpu_state->left_by_tracepoint = cpu_state->came_by_tracepoint = true;
    if (event->flags & EVENT_THINNED && !tracker->has_switch_records) {
        /* Any number of switches may lie before the next one that was sampled. */
        cpu_state->run.record = 0;
        cpu_state->current = NO_ID;
    }
}

/* Where only some threads are recorded, a thread's last run ends with no switch. */
void switches_take_exit(struct sched_tracker *tracker, const struct kernel_event *event)
{
    struct cpu_state *cpu_state = cpu_of_subject(tracker, event);
    struct thread_state *thread = thread_find(tracker, event->subject);
    if (!thread)
        return;
    thread->has_exited = true;
    if (cpu_state->current != event->subject && thread->run_record == 0)
        return;
    thread->last_time = event->time;
    thread->last_run = sat_sub(event->time, thread->since);
    if (cpu_state->current == event->subject)
        cpu_state->latest_time = event->time;
}

void switches_end(struct sched_tracker *tracker)
{
    for (size_t i = 0; i < tracker->cpu_states.count; i++) {
        struct cpu_state *cpu_state = sched_tracker_cpu_at(tracker, i);
        if (cpu_state->duplicate_switch_in.stream != NO_STREAM)
            check_duplicate_switch_in(tracker, cpu_state, NULL);
        struct thread_state *thread =
            cpu_state->run.record != 0 ? thread_find(tracker, cpu_state->current) : NULL;
        if (thread && !thread->has_exited && cpu_running(tracker, thread) == cpu_state)
            thread->last_run = sat_sub(cpu_state->latest_time, cpu_state->since);
        switches_cut_run(tracker, cpu_state);
    }
}
