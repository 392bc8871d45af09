#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracking.h"

enum {
    MOST_VISITS = 2000000,
    LONGEST_SWITCH_NS = 100000, /* from the record of a switch-out to that of the switch-in */
};

struct tracker *tracker_new(const struct lexicon *lexicon, struct index *index)
{
    struct tracker *tracker = memory_zeroed(1, sizeof *tracker);
    tracker->lexicon = lexicon;
    tracker->index = index;
    tracker->threads.value_size = sizeof(struct followed);
    tracker->processors.value_size = sizeof(struct processor);
    tracker->visits.value_size = 1;
    tracker->totals = census_empty().totals;
    tracker->totals.switches = tracker->totals.lost_events = 0;
    tracker->least_delay_ns = 1;
    tracker->first_tie = place_nowhere();
    return tracker;
}

void tracker_free(struct tracker *tracker)
{
    map_clear(&tracker->threads);
    map_clear(&tracker->processors);
    map_clear(&tracker->visits);
    findings_clear(&tracker->findings);
    free(tracker->delays.items);
    free(tracker);
}

static void mind_limit(struct tracker *tracker, uint64_t count, uint64_t limit, const char *things)
{
    if (count <= limit)
        return;
    tracker->excess = limit_passed(limit, things);
    text_append(&tracker->excess, "; the events after %s are left out",
                text_count(tracker->records).text);
}

const char *tracker_excess(const struct tracker *tracker)
{
    return *tracker->excess.text ? tracker->excess.text : NULL;
}

/* NULL for the idle task and for nobody. It is valid until the next call. */
static struct followed *thread_of(struct tracker *tracker, int64_t tid)
{
    if (tid <= IDLE_TID)
        return NULL;
    struct followed **recent = &tracker->recent_threads[(uint64_t)tid % RECENT];
    if (*recent && (*recent)->task.tid == tid)
        return *recent;
    bool added;
    struct followed *thread = map_obtain(&tracker->threads, (uint64_t)tid, &added);
    if (added) {
        *thread = (struct followed){ .task = { .tid = tid, .pid = NO_ID }, .cpu = NO_ID };
        memset(tracker->recent_threads, 0, sizeof tracker->recent_threads);
        mind_limit(tracker, tracker->threads.count, MAX_STREAMS, "threads");
    }
    return *recent = thread;
}

static void give_name(const struct tracker *tracker, struct followed *thread, uint32_t name)
{
    if (name == 0 || name == thread->name)
        return;
    /* In some texts a name's leading blanks cannot be told from the padding before it. */
    const char *old = lexicon_name(tracker->lexicon, thread->name);
    if (strcmp(old + strspn(old, " "), lexicon_name(tracker->lexicon, name)) != 0)
        thread->name = name;
}

/* A thread that a record shows to be at work. */
static struct followed *meet(struct tracker *tracker, const struct kernel_event *event, int64_t tid,
                             uint32_t name)
{
    struct followed *thread = thread_of(tracker, tid);
    if (!thread)
        return NULL;
    if (!thread->is_listed) {
        thread->task.first_time = event->time;
        thread->task.first_record = tracker->records;
    }
    thread->is_listed = true;
    thread->task.last_time = event->time;
    if (tid == event->tid && event->pid != NO_ID)
        thread->task.pid = event->pid;

    give_name(tracker, thread, name);
    return thread;
}

/* Where events have no cpu, each thread stands for one. */
static uint64_t processor_key(int64_t cpu, int64_t tid)
{
    return cpu != NO_ID ? (uint64_t)cpu : UINT64_C(1) << 32 | (uint32_t)tid;
}

static struct processor *processor_for(struct tracker *tracker, const struct kernel_event *event,
                                       int64_t tid)
{
    struct processor **recent = &tracker->recent_processors[(uint32_t)event->cpu % RECENT];
    if (*recent && (*recent)->totals.cpu == event->cpu && event->cpu != NO_ID)
        return *recent;
    bool added;
    struct processor *processor =
        map_obtain(&tracker->processors, processor_key(event->cpu, tid), &added);
    if (added) {
        *processor = (struct processor){
            .totals.cpu = event->cpu, .current = NO_ID, .holder = NO_ID, .rival = place_nowhere()
        };
        memset(tracker->recent_processors, 0, sizeof tracker->recent_processors);
        tracker->cpu_count += event->cpu != NO_ID;
        mind_limit(tracker, tracker->cpu_count, MAX_CPUS, "cpus");
        mind_limit(tracker, tracker->processors.count - tracker->cpu_count, MAX_STREAMS, "threads");
    }
    return *recent = processor;
}

static struct processor *processor_of(struct tracker *tracker, const struct kernel_event *event)
{
    return processor_for(tracker, event, event->kind == EVENT_SWITCH ? event->subject : event->tid);
}

static void open_run(const struct tracker *tracker, struct processor *processor,
                     const struct kernel_event *event, int64_t tid)
{
    processor->run = (struct slice){
        .record = tracker->records,
        .instruction = UNKNOWN,
        .length = UNKNOWN,
        .time = event->time,
        .turn_time = event->time,
        .tid = tid == IDLE_TID ? NO_ID : tid,
        .cpu = event->cpu,
        .flags = SLICE_STAMP | SLICE_MARKER,
    };
}

static void close_run(struct tracker *tracker, struct processor *processor, uint64_t time)
{
    processor->run.end_time = time;
    if (processor->run.record != 0)
        index_add_slice(tracker->index, &processor->run);
    processor->run.record = 0;
}

static void place_on_cpu(struct tracker *tracker, struct followed *thread,
                         struct processor *processor)
{
    int64_t cpu = processor->totals.cpu;
    if (thread->cpu == cpu || cpu == NO_ID)
        return;
    bool is_first;
    map_obtain(&tracker->visits, (uint64_t)cpu << 32 | (uint32_t)thread->task.tid, &is_first);
    mind_limit(tracker, tracker->visits.count, MOST_VISITS, "pairs of a thread and a cpu");
    thread->task.cpu_count += is_first;
    processor->totals.threads += is_first;
    thread->task.migrations += thread->cpu != NO_ID;
    thread->cpu = cpu;
}

static void become_ready(struct tracker *tracker, struct followed *thread,
                         const struct kernel_event *event, int64_t waker)
{
    if (thread->state == STATE_ASLEEP)
        thread->task.sleep_ns += capped_difference(event->time, thread->since);
    thread->state = STATE_READY;
    thread->delay = (struct delay){ .ready_time = event->time,
                                    .ready_record = tracker->records,
                                    .waker = waker,
                                    .was_preempted = event->kind != EVENT_WAKE };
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

static void switch_out(struct tracker *tracker, struct processor *processor,
                       const struct kernel_event *event)
{
    /* A thread's last switch record no longer knows its tid. */
    int64_t tid = event->subject == NO_ID ? processor->current : event->subject;
    bool is_paired = tid == processor->current && tid != NO_ID;
    uint64_t ran_ns = is_paired ? capped_difference(event->time, processor->since) : 0;
    struct followed *thread = meet(tracker, event, tid, event->subject_name);
    if (event->kind == EVENT_SWITCH && !is_paired && processor->current != NO_ID)
        doubt_chain(tracker, processor, event);
    if (processor->rival.stream != NO_STREAM)
        doubt_rival(tracker, processor, event);
    if (is_paired)
        processor->run.flags |= leaving_flag(tracker, event);
    close_run(tracker, processor, is_paired ? event->time : processor->latest_time);
    tracker->has_seen_idle |= tid == IDLE_TID;
    tracker->totals.switches++;
    processor->totals.switches++;
    *(tid == IDLE_TID ? &processor->totals.idle_ns : &processor->totals.busy_ns) += ran_ns;
    processor->has_new_hole = false;
    processor->current = NO_ID;

    if (!thread)
        return;
    thread->task.switch_outs++;
    thread->task.run_ns += ran_ns;
    thread->task.last_run_ns = 0;
    if (!is_paired) {
        /* All that is known is that it was here at this moment. */
        thread->task.unpaired_outs++;
        place_on_cpu(tracker, thread, processor);
        open_run(tracker, processor, event, tid);
        processor->run.flags |= SLICE_GLIMPSE;
        close_run(tracker, processor, event->time);
    } else if (thread->cpu != event->cpu && thread->state == STATE_RUNNING) {
        return; /* within one tick, it has been seen on its next cpu already */
    }
    thread->state = event->flags & EVENT_RUNNABLE ? STATE_UNKNOWN : STATE_ASLEEP;
    thread->since = event->time;
    if (event->flags & EVENT_RUNNABLE)
        become_ready(tracker, thread, event, NO_ID);
}

static int worst_first(const void *left, const void *right)
{
    const struct delay *a = left;
    const struct delay *b = right;
    ORDER_BY(b->duration_ns, a->duration_ns);
    ORDER_BY(a->record, b->record);
    return 0;
}

static void keep_worst_delays(struct tracker *tracker)
{
    VECTOR_SORT(&tracker->delays, worst_first);
    if (tracker->delays.count < MOST_DELAYS)
        return;
    tracker->delays.count = MOST_DELAYS;
    tracker->least_delay_ns = tracker->delays.items[MOST_DELAYS - 1].duration_ns + 1;
}

static void end_delay(struct tracker *tracker, struct followed *thread, struct processor *processor,
                      const struct kernel_event *event)
{
    struct delay *delay = &thread->delay;
    delay->duration_ns = capped_difference(event->time, delay->ready_time);
    thread->task.wait_ns += delay->duration_ns;
    thread->task.worst_delay_ns = greater(thread->task.worst_delay_ns, delay->duration_ns);
    processor->run.records_since_ready =
        (uint32_t)lesser(tracker->records - delay->ready_record, UINT32_MAX);
    if (delay->duration_ns < tracker->least_delay_ns)
        return;
    delay->record = tracker->records;
    delay->tid = thread->task.tid;
    delay->cpu = event->cpu;
    /* Where only some threads are recorded, another may have come between. */
    bool follows_holder =
        processor->holder != delay->tid && processor->holder_left >= delay->ready_time &&
        event->time <= capped_sum(processor->holder_left, LONGEST_SWITCH_NS) && event->cpu != NO_ID;
    delay->holder = follows_holder ? processor->holder : NO_ID;
    delay->held_ns =
        processor->held_ns == UNKNOWN ? UNKNOWN : lesser(processor->held_ns, delay->duration_ns);
    delay->spans_loss = tracker->latest_hole_time > delay->ready_time;
    VECTOR_PUSH(&tracker->delays, *delay);
    if (tracker->delays.count == 2 * (size_t)MOST_DELAYS)
        keep_worst_delays(tracker);
}

static void switch_in(struct tracker *tracker, struct processor *processor,
                      const struct kernel_event *event, int64_t tid, uint32_t name)
{
    close_run(tracker, processor, processor->latest_time);
    processor->current = tid;
    processor->since = event->time;
    processor->rival = place_nowhere();
    if (tid != NO_ID)
        open_run(tracker, processor, event, tid);
    struct followed *thread = meet(tracker, event, tid, name);
    if (!thread)
        return;
    if (thread->state == STATE_READY) {
        end_delay(tracker, thread, processor, event);
    } else if (thread->state == STATE_ASLEEP) {
        thread->task.sleep_ns += capped_difference(event->time, thread->since);
    } else if (thread->state == STATE_RUNNING && thread->cpu != event->cpu && event->cpu != NO_ID) {
        struct processor *other = map_find(&tracker->processors, (uint64_t)thread->cpu);
        if (other && other->current == tid)
            other->rival = tracker_place(tracker, event, tid);
    }
    thread->state = STATE_RUNNING;
    place_on_cpu(tracker, thread, processor);
}

/* Without --sample-cpu a switch record has no cpu, though a tracepoint has. So the cpu of a run
 * that the one has begun shows when the other ends it. */
static void adopt_placeless_run(struct tracker *tracker, struct processor *processor, int64_t tid)
{
    struct processor *own = map_find(&tracker->processors, processor_key(NO_ID, tid));
    struct followed *thread = own && own->current == tid ? thread_of(tracker, tid) : NULL;
    if (!thread || own == processor)
        return;
    close_run(tracker, processor, processor->latest_time);
    processor->current = tid;
    processor->since = own->since;
    processor->rival = place_nowhere();
    processor->run = own->run;
    processor->run.cpu = processor->totals.cpu;
    own->run.record = 0;
    own->current = NO_ID;
    place_on_cpu(tracker, thread, processor);
}

/* The processor that an event's subject runs on, also if the event has no cpu. */
static struct processor *processor_of_subject(struct tracker *tracker, struct processor *processor,
                                              const struct kernel_event *event)
{
    const struct followed *thread =
        event->cpu == NO_ID ? map_find(&tracker->threads, (uint64_t)event->subject) : NULL;
    struct processor *latest = thread && thread->state == STATE_RUNNING
                                   ? map_find(&tracker->processors, (uint64_t)thread->cpu)
                                   : NULL;
    return latest && latest->current == event->subject ? latest : processor;
}

static void take_switch(struct tracker *tracker, struct processor *processor,
                        const struct kernel_event *event)
{
    /* A capture that has both kinds tells of most switches twice. But one of some threads has no
     * tracepoint where they follow an unrecorded thread. */
    if (event->kind == EVENT_SWITCH && event->subject > IDLE_TID)
        tracker->has_kernel_tids = event->subject == event->tid;
    tracker->has_tracepoint_switches |= event->kind == EVENT_SWITCH;
    if (event->kind != EVENT_SWITCH && tracker->has_tracepoint_switches &&
        (event->kind == EVENT_SWITCH_OUT ||
         event->subject == processor_of_subject(tracker, processor, event)->current ||
         !tracker->has_kernel_tids))
        return;
    if (event->kind == EVENT_SWITCH && tracker->processors.count > tracker->cpu_count)
        adopt_placeless_run(tracker, processor, event->subject);
    if (event->kind != EVENT_SWITCH_IN) {
        processor->holder = event->subject;
        processor->holder_left = event->time;
        processor->held_ns = event->subject == processor->current
                                 ? capped_difference(event->time, processor->since)
                                 : UNKNOWN;
        switch_out(tracker, processor, event);
    }
    if (event->kind == EVENT_SWITCH_IN)
        switch_in(tracker, processor, event, event->subject, event->subject_name);
    else if (event->kind == EVENT_SWITCH && event->cpu != NO_ID)
        switch_in(tracker, processor, event, event->other, event->other_name);
    else if (event->kind == EVENT_SWITCH && event->other > IDLE_TID)
        switch_in(tracker, processor_for(tracker, event, event->other), event, event->other,
                  event->other_name);
}

static void take_wake_up(struct tracker *tracker, const struct processor *processor,
                         const struct kernel_event *event)
{
    /* In a container, an event's own tid is not the kernel's. */
    int64_t waker =
        processor->current != NO_ID && !processor->has_new_hole ? processor->current : event->tid;
    struct followed *thread = meet(tracker, event, event->subject, event->subject_name);
    if (!thread || thread->state == STATE_RUNNING)
        return;
    /* A sched_wakeup repeats its sched_waking. A second of one type means an unrecorded run. */
    if (thread->state == STATE_READY &&
        (thread->delay.was_preempted || thread->wake_type != event->type_name))
        return;
    thread->wake_type = event->type_name;
    become_ready(tracker, thread, event, waker);
}

static void take_sample(struct tracker *tracker, const struct kernel_event *event)
{
    struct followed *thread = meet(tracker, event, event->subject, event->subject_name);
    if (thread)
        thread->task.samples++;
    tracker->samples_follow_time |= event->other >= 0;
    tracker->totals.samples_one_mode |= (event->flags & EVENT_ONE_MODE) != 0;
    tracker->totals.first_sample_time = lesser(tracker->totals.first_sample_time, event->time);
    if (event->other > 0)
        tracker->totals.sample_period_ns = (uint64_t)event->other;
}

static void note_time(struct tracker *tracker, const struct kernel_event *event)
{
    struct census_totals *totals = &tracker->totals;
    if (totals->last_time == UNKNOWN || event->time > totals->last_time) {
        if (totals->last_time != UNKNOWN)
            totals->step_ns = lesser(totals->step_ns, event->time - totals->last_time);
        totals->last_time = event->time;
        tracker->counts[COUNT_TIMESTAMPS]++;
        tracker->tie = 0;
    } else if (tracker->first_tie.stream == NO_STREAM) {
        tracker->first_tie = tracker_place(tracker, event, event->tid);
    }
    totals->first_time = lesser(totals->first_time, event->time);
    tracker->counts[COUNT_LARGEST_TIE] =
        greater(tracker->counts[COUNT_LARGEST_TIE], ++tracker->tie);
}

static void take_record(struct tracker *tracker, const struct kernel_event *event)
{
    struct processor *processor = processor_of(tracker, event);
    enum capture_count count = COUNT_OTHER_EVENTS;
    note_time(tracker, event);
    if (processor->holes > 0 && processor->first_hole.stream == NO_STREAM)
        processor->first_hole = tracker_place(tracker, event, event->tid);
    if (event->kind <= EVENT_SWITCH_IN) {
        count = COUNT_SWITCH_EVENTS;
        take_switch(tracker, processor, event);
        if (event->cpu == NO_ID) /* it may have moved */
            processor = processor_of(tracker, event);
    } else if (event->kind == EVENT_WAKE) {
        count = COUNT_WAKE_UPS;
        take_wake_up(tracker, processor, event);
    } else if (event->kind == EVENT_SAMPLE) {
        count = COUNT_SAMPLES;
        take_sample(tracker, event);
    } else if (event->kind != EVENT_OTHER) {
        meet(tracker, event, event->subject, event->subject_name);
    }
    tracker->counts[count]++;
    processor->latest_time = event->time;
}

static void take_loss(struct tracker *tracker, const struct kernel_event *event)
{
    struct processor *processor = processor_of(tracker, event);
    close_run(tracker, processor, processor->latest_time);
    if (processor->holes++ == 0)
        processor->first_hole = place_nowhere();
    processor->lost = capped_sum(processor->lost, event->value);
    processor->has_new_hole = true;
    tracker->totals.lost_events = capped_sum(tracker->totals.lost_events, event->value);
    tracker->latest_hole_time = event->time;
}

static void take_exec(const struct tracker *tracker, struct followed *thread, uint32_t name)
{
    const char *before = lexicon_name(tracker->lexicon, thread->name);
    if (!thread->task.is_workload &&
        (strcmp(before, "perf-exec") == 0 || strcmp(before, "perf") == 0))
        thread->task.is_workload = thread->task.is_launched = true;
    if (thread->task.execs++ == 0)
        snprintf(thread->task.first_program, sizeof thread->task.first_program, "%s",
                 lexicon_name(tracker->lexicon, name));
}

static void take_birth_or_name(struct tracker *tracker, const struct kernel_event *event)
{
    const struct followed *parent =
        event->kind == EVENT_FORK ? thread_of(tracker, event->other) : NULL;
    uint32_t name = parent ? parent->name : event->subject_name;
    bool is_workload = parent && parent->task.is_workload;
    struct followed *thread = thread_of(tracker, event->subject);
    if (!thread)
        return;
    thread->task.is_workload |= is_workload;
    if (event->flags & EVENT_EXEC)
        take_exec(tracker, thread, name);
    give_name(tracker, thread, name);
    if (event->pid != NO_ID)
        thread->task.pid = event->pid;
}

/* Where only some threads are recorded, a thread's last run ends with no switch. */
static void take_exit(struct tracker *tracker, const struct kernel_event *event)
{
    struct processor *processor =
        processor_of_subject(tracker, processor_of(tracker, event), event);
    struct followed *thread =
        processor->current == event->subject ? thread_of(tracker, event->subject) : NULL;
    if (!thread)
        return;
    processor->latest_time = thread->task.last_time = event->time;
    thread->task.last_run_ns = capped_difference(event->time, processor->since);
}

void tracker_take(struct tracker *tracker, const struct kernel_event *event)
{
    tracker->records += event_is_record(event);
    if (event->flags & EVENT_LATE)
        doubt_late_event(tracker, event);
    if (event_is_record(event))
        take_record(tracker, event);
    else if (event->kind == EVENT_LOSS)
        take_loss(tracker, event);
    else if (event->kind == EVENT_EXIT)
        take_exit(tracker, event);
    else if (event->kind != EVENT_NONE)
        take_birth_or_name(tracker, event);
}

void tracker_expect_samples(struct tracker *tracker, uint64_t period_ns)
{
    if (period_ns > 0 && tracker->counts[COUNT_SAMPLES] == 0) {
        tracker->totals.sample_period_ns = period_ns;
        tracker->samples_follow_time = true;
    }
}

void tracker_end(struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->processors.count; i++) {
        struct processor *processor = map_value(&tracker->processors, i);
        if (processor->rival.stream != NO_STREAM)
            doubt_rival(tracker, processor, NULL);
        close_run(tracker, processor, processor->latest_time);
    }
}

static struct task task_of(const struct tracker *tracker, const struct followed *thread)
{
    struct task task = thread->task;
    snprintf(task.name, sizeof task.name, "%s", lexicon_name(tracker->lexicon, thread->name));
    bool has_switches = tracker->counts[COUNT_SWITCH_EVENTS] > 0;
    if (!has_switches)
        task.run_ns = task.switch_outs = task.unpaired_outs = UNKNOWN;
    if (!has_switches || tracker->counts[COUNT_WAKE_UPS] == 0)
        task.wait_ns = task.sleep_ns = task.worst_delay_ns = UNKNOWN;
    if (tracker->totals.last_time == 0)
        task.run_ns = task.wait_ns = task.sleep_ns = task.worst_delay_ns = UNKNOWN;
    if (tracker->counts[COUNT_SAMPLES] == 0 && tracker->totals.sample_period_ns == UNKNOWN)
        task.samples = UNKNOWN;
    return task;
}

struct census tracker_census(struct tracker *tracker)
{
    struct census census = { .totals = tracker->totals };
    census.totals.is_coarse =
        clock_is_coarse(census.totals.step_ns, tracker->records - tracker->counts[COUNT_TIMESTAMPS],
                        tracker->records);
    if (tracker->counts[COUNT_SWITCH_EVENTS] == 0)
        census.totals.switches = UNKNOWN;
    for (size_t i = 0; i < tracker->threads.count; i++) {
        const struct followed *thread = map_value(&tracker->threads, i);
        if (thread->is_listed)
            VECTOR_PUSH(&census.tasks, task_of(tracker, thread));
    }
    for (size_t i = 0; i < tracker->processors.count; i++) {
        const struct processor *processor = map_value(&tracker->processors, i);
        struct cpu_totals totals = processor->totals;
        if (!tracker->has_seen_idle && !tracker->has_tracepoint_switches)
            totals.idle_ns = UNKNOWN;
        if (totals.cpu != NO_ID && processor->latest_time > 0)
            VECTOR_PUSH(&census.cpus, totals);
    }
    /* Both start with their id. */
    VECTOR_SORT(&census.tasks, compare_ids);
    VECTOR_SORT(&census.cpus, compare_ids);
    keep_worst_delays(tracker);
    for (size_t i = 0; i < tracker->delays.count; i++)
        VECTOR_PUSH(&census.delays, tracker->delays.items[i]);
    return census;
}
