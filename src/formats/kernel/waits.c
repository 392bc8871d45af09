/* What happens between a thread's switch-out and its next switch-in: its sleep, its wake-up, and
 * its delay in one run queue after another.
 *
 * The kernel writes sched_waking before it waits for the thread to leave its cpu. So a wake-up of a
 * running thread is remembered, and if the thread then goes to sleep at once, it is taken to be
 * ready from its switch-out. Should another wake-up follow, the first had only kept the thread from
 * an earlier sleep, and the second counts. */
#include "sched_tracker.h"

enum {
    /* From sched_waking to the switch-out, the waker spins. A virtual cpu can stall in that. */
    EARLIEST_WAKE_UP_NS = 10000000,
    /* A thread that runs this soon on another cpu was put there when it was woken. */
    PLACEMENT_NS = 1000000,
    /* The kernel chooses a cpu within this time of sched_waking. */
    CHOICE_NS = 50000,
};

static struct readiness readiness_of(struct tracker *tracker, const struct cpu_state *cpu,
                                     const struct kernel_event *event)
{
    struct interrupt interrupt = open_handlers_innermost(&cpu->handlers, event);
    struct readiness ready = { .record = tracker->records,
                               .queued_since = event->time,
                               .cpu = event->target_cpu < 0 ? (int32_t)NO_ID : event->target_cpu,
                               .waker = event->tid == NO_ID ? cpu->current : event->tid,
                               .waker_cpu = event->cpu,
                               .stages = (uint8_t)event->stages,
                               .has_target_cpu = event->stages != STAGE_WAKING };
    if (interrupt.context > CONTEXT_TASK) {
        ready.waker = IDLE_TID;
        ready.interrupt =
            (interrupt.name ? interrupt.name : tracker->context_names[interrupt.context]);
    } else if (interrupt.context == CONTEXT_UNKNOWN && !tracker->has_handler_events) {
        ready.flags |= DELAY_UNKNOWN_CONTEXT;
    }
    return ready;
}

void waits_update_longest_stay(struct tracker *tracker, const struct thread_state *thread,
                               uint64_t now)
{
    const struct readiness *ready = &thread->ready;
    if (thread->state != STATE_READY || ready->cpu == NO_ID)
        return;
    struct cpu_state *cpu = tracker_cpu(tracker, ready->cpu);
    uint64_t ticks = sat_sub(now, ready->queued_since);
    if (ticks > cpu->longest_stay) {
        cpu->longest_stay = ticks;
        cpu->longest_stay_location =
            capture_location(thread->tid, ready->cpu, ready->record, ready->queued_since);
    }
}

/* Returns the thread's stay in its present run queue, if that ends now. */
static struct runqueue_wait stay_until(struct tracker *tracker, const struct thread_state *thread,
                                       uint64_t now)
{
    const struct readiness *ready = &thread->ready;
    const struct cpu_state *cpu = tracker_cpu(tracker, ready->cpu);
    waits_update_longest_stay(tracker, thread, now);
    return (struct runqueue_wait){ .from = ready->queued_since,
                                   .to = now,
                                   .previous = ready->previous_stay,
                                   .latest_run = ready->cpu == NO_ID ? 0 : cpu->latest_run,
                                   .holder_since = cpu->since,
                                   .holder = cpu->run.record != 0 ? cpu->current : (int32_t)NO_ID,
                                   .cpu = ready->cpu };
}

static void change_queue(struct tracker *tracker, struct thread_state *thread, int32_t cpu,
                         uint64_t time)
{
    struct readiness *ready = &thread->ready;
    if (cpu == ready->cpu)
        return;
    if (ready->cpu != NO_ID && time > ready->queued_since) {
        struct runqueue_wait stay = stay_until(tracker, thread, time);
        table_append(tracker->stays, &stay);
        ready->previous_stay = table_count(tracker->stays);
        ready->queued_since = time;
    }
    ready->cpu = cpu;
}

/* Takes the cpu that the kernel has chosen for a thread. Until then it was in no run queue, so it
 * counts as in this one from its wake-up on. */
static void set_target_cpu(struct tracker *tracker, struct thread_state *thread, int32_t cpu,
                           uint64_t time)
{
    struct readiness *ready = &thread->ready;
    if (cpu < 0)
        return;
    bool is_placement = !ready->has_target_cpu && time < ready->queued_since + CHOICE_NS;
    change_queue(tracker, thread, cpu, is_placement ? ready->queued_since : time);
    ready->has_target_cpu = true;
}

static void wake(struct tracker *tracker, struct thread_state *thread, struct readiness ready)
{
    bool was_woken = thread->state == STATE_READY &&
                     !(thread->ready.flags & (DELAY_PREEMPTED | DELAY_EARLY_WAKE_UP));
    if (was_woken) {
        ready.doubts |= DOUBT_WOKEN_TWICE;
        /* It must have run. If its cpu has no events, that counts like an endless stay. */
        waits_update_longest_stay(tracker, thread, UNKNOWN);
    } else if (thread->state != STATE_UNKNOWN) {
        thread->sleep += sat_sub(ready.queued_since, thread->since);
        thread->is_doubtful |= tracker->latest_hole_time > thread->since;
    }
    thread->state = STATE_READY;
    thread->since = ready.queued_since;
    thread->ready = ready;
}

static void wake_running(struct thread_state *thread, struct readiness ready)
{
    if (thread->lacks_wake_up && ready.queued_since == thread->since) {
        /* Within one tick, the wake-up has come after the switch-in that it caused. */
        thread->unseen_waits -= thread->unseen_waits > 0;
        thread->lacks_wake_up = false;
    } else if (thread->ready.stages == STAGE_WAKING && ready.stages == STAGE_WAKEUP) {
        thread->ready.stages |= STAGE_WAKEUP;
    } else {
        thread->ready = ready;
    }
}

void waits_take_wake_up(struct tracker *tracker, const struct cpu_state *cpu,
                        const struct kernel_event *event)
{
    if (event->flags & EVENT_THINNED)
        tracker_count(tracker, &tracker->thinned_wake_ups, event);
    struct thread_state *thread = thread_for_event(tracker, event, event->task_tid, event->comm);
    if (!thread)
        return;
    uint8_t stages = (uint8_t)event->stages;
    struct readiness *ready = &thread->ready;
    if (thread->state == STATE_RUNNING) {
        wake_running(thread, readiness_of(tracker, cpu, event));
    } else if (thread->state == STATE_READY && ready->flags & DELAY_PREEMPTED) {
        /* A thread that is preempted on its way to sleep can be woken, and just stays runnable. */
        if (tracker_has_shifted_states(tracker))
            wake(tracker, thread, readiness_of(tracker, cpu, event));
    } else if (thread->state == STATE_READY && !(ready->stages & stages)) {
        ready->stages |= stages;
        if (stages == STAGE_WAKEUP)
            set_target_cpu(tracker, thread, event->target_cpu,
                           ready->has_target_cpu ? event->time : ready->queued_since);
    } else if (thread->state != STATE_READY || event->time > thread->since ||
               ready->flags & DELAY_EARLY_WAKE_UP) {
        wake(tracker, thread, readiness_of(tracker, cpu, event));
    }
}

void waits_take_migration(struct tracker *tracker, const struct kernel_event *event)
{
    struct thread_state *thread = thread_for_event(tracker, event, event->task_tid, event->comm);
    if (!thread || thread->state != STATE_READY)
        return;
    struct readiness *ready = &thread->ready;
    int32_t origin = (int32_t)event->orig_cpu;
    /* It has migrated meanwhile, with no event for that. */
    if (ready->has_target_cpu && origin >= 0 && ready->cpu != NO_ID && origin != ready->cpu &&
        event->target_cpu != ready->cpu) {
        ready->flags |= DELAY_INFERRED_MOVE;
        change_queue(tracker, thread, origin, ready->queued_since);
    }
    set_target_cpu(tracker, thread, event->target_cpu, event->time);
}

void waits_begin(struct tracker *tracker, struct thread_state *thread,
                 const struct kernel_event *event, bool is_dead)
{
    struct readiness *ready = &thread->ready;
    /* A thread that was running before the capture began is woken as if it had been asleep. */
    bool is_finished = ready->stages & STAGE_WAKEUP;
    bool is_woken =
        (thread->state == STATE_RUNNING || thread->state == STATE_READY) && ready->stages != 0 &&
        !is_dead &&
        event->time <= sat_add(ready->queued_since, is_finished ? CHOICE_NS : EARLIEST_WAKE_UP_NS);
    thread->since = thread->out_time = event->time;
    thread->out_record = tracker->records;
    thread->state = STATE_READY;
    if (event->flags & EVENT_RUNNABLE) {
        *ready = (struct readiness){ .record = tracker->records,
                                     .queued_since = event->time,
                                     .cpu = event->cpu,
                                     .waker = NO_ID,
                                     .flags = DELAY_PREEMPTED,
                                     .has_target_cpu = true };
    } else if (is_woken) {
        ready->queued_since = event->time;
        ready->previous_stay = 0;
        ready->stages |= STAGE_WAKING;
        ready->doubts = 0;
        ready->flags |= DELAY_EARLY_WAKE_UP;
    } else {
        thread->state = is_dead ? STATE_DEAD : STATE_ASLEEP;
    }
}

/* Moves a thread to the cpu where it comes in, when no event has shown the migration. A cpu does
 * not idle while a thread is in its run queue, so the thread had left by then. Else it was pulled
 * just now. */
static void infer_move(struct tracker *tracker, struct thread_state *thread,
                       const struct kernel_event *event)
{
    struct readiness *ready = &thread->ready;
    const struct cpu_state *origin = tracker_cpu(tracker, ready->cpu);
    bool stays_with_waker =
        event->cpu == ready->waker_cpu && origin->has_events && event->task_tid != IDLE_TID;
    bool is_placement = !ready->has_target_cpu &&
                        (stays_with_waker || event->time < ready->queued_since + PLACEMENT_NS);
    uint64_t time = event->time;
    if (is_placement || ready->cpu == NO_ID)
        time = ready->queued_since;
    else if (origin->current == IDLE_TID)
        time = origin->since;
    if (ready->cpu != NO_ID)
        ready->flags |= DELAY_INFERRED_MOVE;
    change_queue(tracker, thread, event->cpu, time);
}

void waits_count(struct thread_state *thread, const struct delay *delay)
{
    struct delay_sum *sum = delay->doubts ? &thread->doubtful : &thread->certain;
    sum->total += delay_ticks(delay);
    sum->longest = max_u64(sum->longest, delay_ticks(delay));
}

static void end_delay(struct tracker *tracker, struct thread_state *thread,
                      const struct kernel_event *event)
{
    const struct readiness *ready = &thread->ready;
    if (event->time <= thread->since)
        return;
    if (event->cpu != ready->cpu && event->cpu != NO_ID)
        infer_move(tracker, thread, event);
    struct delay delay = {
        .ready_time = thread->since,
        .ready_record = ready->record,
        .record = tracker->records,
        .out_record = tracker->latest_hole_time > thread->out_time ? 0 : thread->out_record,
        .stay = stay_until(tracker, thread, event->time),
        .tid = thread->tid,
        .cpu = event->cpu,
        .waker = ready->waker,
        .interrupt = ready->interrupt,
        .thread = thread->number,
        .doubts = ready->doubts,
        .flags = ready->flags,
    };
    if (tracker->latest_hole_time > delay.ready_time)
        delay.doubts |= DOUBT_MISSING_EVENTS;
    if (ready->flags & DELAY_PREEMPTED && tracker_has_shifted_states(tracker))
        delay.doubts |= DOUBT_SHIFTED_STATES;
    waits_count(thread, &delay);
    table_append(tracker->delays, &delay);
}

uint32_t waits_end(struct tracker *tracker, struct thread_state *thread,
                   const struct kernel_event *event)
{
    uint64_t records = 0;
    thread->lacks_wake_up = thread->state == STATE_ASLEEP || thread->state == STATE_DEAD;
    thread->lacks_first_wake_up |= thread->state == STATE_UNKNOWN &&
                                   event->time > sat_add(tracker->totals.first_time, PLACEMENT_NS);
    if (thread->state == STATE_READY) {
        end_delay(tracker, thread, event);
        records = tracker->records - thread->ready.record;
    } else if (thread->lacks_wake_up) {
        thread->sleep += sat_sub(event->time, thread->since);
        thread->unseen_waits++;
        thread->is_doubtful |= tracker->latest_hole_time > thread->since;
    }
    thread->state = STATE_RUNNING;
    thread->since = event->time;
    thread->out_record = thread->out_time = 0;
    thread->ready.stages = 0;
    return (uint32_t)min_u64(records, UINT32_MAX);
}
