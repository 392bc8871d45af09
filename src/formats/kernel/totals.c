/* From the tracker's state to a census. A figure that the events cannot support becomes UNKNOWN. */
#include <stdio.h>

#include "sched_state.h"

enum {
    /* A sum is given while what is doubtful or missing is at most this fraction of it. */
    TOLERATED_FRACTION = 10,
    /* Threads miss a wake-up at either end of a capture, where perf turns events on and off. */
    TOLERATED_UNSEEN_WAITS = 2,
};

void totals_update(struct sched_tracker *tracker, const struct event_sink *sink)
{
    struct census_totals *totals = &tracker->totals;
    totals->is_thinned = tracker->thinned_switches.count > 0 && !tracker->has_switch_records;
    totals->has_shifted_states = sched_tracker_has_shifted_states(tracker);
    /* The idle task belongs to no process, so only a capture of whole cpus has its switch-outs. */
    totals->is_system_wide =
        tracker->idle_outs > 0 || (!tracker->has_switch_records && tracker->cpu_count > 0 &&
                                   tracker->counts[COUNT_CHAIN_BREAKS] <= totals->switches / 4);
    totals->omits_cpus = sink->omits_cpus;
    for (size_t i = 0; i < tracker->cpu_states.count; i++)
        totals->omits_cpus |= coverage_is_unrecorded(tracker, sched_tracker_cpu_at(tracker, i));
    totals->is_coarse =
        !tracker->counts_ticks &&
        clock_is_coarse(totals->step_ns, tracker->records - tracker->counts[COUNT_TIMESTAMPS],
                        tracker->records);
}

static bool has_durations(const struct sched_tracker *tracker)
{
    const struct census_totals *totals = &tracker->totals;
    return tracker->counts[COUNT_SWITCH_EVENTS] > 0 && totals->last_time != 0 &&
           !tracker->counts_ticks && !totals->is_thinned;
}

static void set_run_time(const struct sched_tracker *tracker, const struct thread_state *thread,
                         struct task *task)
{
    const struct census_totals *totals = &tracker->totals;
    bool is_open = thread->state == STATE_RUNNING && !thread->has_exited;
    bool has_whole_run =
        thread->switch_outs > thread->unpaired_outs || (!is_open && thread->last_run > 0);
    bool never_ran = thread->state == STATE_READY && thread->switch_outs == 0 &&
                     thread->samples == 0 && totals->is_system_wide && !totals->omits_cpus &&
                     !totals->has_loss && !thread->is_doubtful;
    task->run_ns = task->last_run_ns = task->open_run_ns = UNKNOWN;
    task->has_partial_runs = is_open || thread->unpaired_outs > 0 || totals->omits_cpus;
    if (!has_durations(tracker))
        return;
    task->open_run_ns = is_open ? thread->last_run : 0;
    if (has_whole_run || never_ran) {
        task->run_ns = thread->run;
        task->last_run_ns = is_open ? 0 : thread->last_run;
    }
}

static void set_waits(const struct sched_tracker *tracker, const struct thread_state *thread,
                      struct task *task)
{
    const struct census_totals *totals = &tracker->totals;
    bool lacks_waits = thread->unseen_waits > TOLERATED_UNSEEN_WAITS &&
                       thread->unseen_waits > thread->switch_outs / TOLERATED_FRACTION;
    bool is_recorded = totals->is_system_wide || thread->switch_outs > thread->unpaired_outs ||
                       thread->certain.total > 0;
    task->wait_ns = task->open_wait_ns = task->sleep_ns = task->worst_delay_ns = UNKNOWN;
    if (!has_durations(tracker) || tracker->counts[COUNT_WAKE_UPS] == 0 || lacks_waits ||
        !is_recorded || totals->omits_cpus || totals->has_shifted_states ||
        tracker->thinned_wake_ups.count > 0)
        return;
    if (thread->unended_sleeps <= thread->switch_outs / TOLERATED_FRACTION)
        task->sleep_ns = thread->sleep;
    task->has_partial_sleep =
        thread->state == STATE_ASLEEP && sat_sub(totals->last_time, thread->since) > thread->sleep;
    task->has_partial_waits = thread->unseen_waits > 0 || thread->lacks_first_wake_up;
    task->open_wait_ns = coverage_open_wait(tracker, thread);
    if (thread->doubtful.total <= thread->certain.total / TOLERATED_FRACTION)
        task->wait_ns = thread->certain.total;
    if (thread->doubtful.longest <= thread->certain.longest)
        task->worst_delay_ns = thread->certain.longest;
}

static struct task task_of(const struct sched_tracker *tracker, const struct thread_state *thread,
                           uint64_t cpu_count)
{
    bool has_switches = tracker->counts[COUNT_SWITCH_EVENTS] > 0;
    bool has_samples =
        tracker->counts[COUNT_SAMPLES] > 0 || tracker->totals.sample_period_ns != UNKNOWN;
    bool knows_cpus = cpu_count > 0 && !thread->has_unplaced_run && !tracker->totals.is_thinned &&
                      !tracker->totals.omits_cpus;
    struct task task = {
        .tid = thread->tid,
        .pid = thread->pid,
        .switch_outs = has_switches && !tracker->totals.is_thinned ? thread->switch_outs : UNKNOWN,
        .unpaired_outs = has_switches ? thread->unpaired_outs : UNKNOWN,
        .migrations = knows_cpus ? thread->migrations : UNKNOWN,
        .cpu_count = knows_cpus ? cpu_count : UNKNOWN,
        .samples = has_samples ? thread->samples : UNKNOWN,
        .first_time = thread->first_time,
        .last_time = thread->last_time,
        .first_record = thread->first_record,
        .execs = thread->execs,
        .is_launched = thread->is_launched,
        .is_workload = thread->is_workload,
        .is_doubtful = thread->is_doubtful || thread->doubtful.total > 0,
    };
    snprintf(task.name, sizeof task.name, "%s", strings_get(tracker->strings, thread->name));
    snprintf(task.first_program, sizeof task.first_program, "%s",
             strings_get(tracker->strings, thread->first_program));
    set_run_time(tracker, thread, &task);
    set_waits(tracker, thread, &task);
    return task;
}

static int by_tid_and_birth(const void *left, const void *right)
{
    const struct task *a = left;
    const struct task *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->first_record, b->first_record);
    return 0;
}

static int by_number(const void *left, const void *right)
{
    ORDER_BY(*(const uint64_t *)left, *(const uint64_t *)right);
    return 0;
}

/* Counts the cpus of the thread whose sorted visits start at `*row`, and the thread for each cpu.
 */
static uint64_t count_visits(struct sched_tracker *tracker, uint32_t thread, uint64_t *row)
{
    uint64_t count = 0;
    for (uint64_t visit, before = UNKNOWN; *row < table_count(tracker->visits);
         before = visit, ++*row) {
        table_read(tracker->visits, *row, 1, &visit);
        if (visit >> 32 != thread)
            break;
        count += visit != before;
        sched_tracker_cpu(tracker, (int32_t)(uint32_t)visit)->totals.threads += visit != before;
    }
    return count;
}

static struct table *list_tasks(struct sched_tracker *tracker)
{
    struct table *tasks = table_new(index_pager(tracker->index), sizeof(struct task));
    uint64_t visit_row = 0;
    thread_store_flush(&tracker->threads);
    table_sort(tracker->visits, by_number);
    for (size_t i = 0; i < tracker->cpu_states.count; i++)
        sched_tracker_cpu_at(tracker, i)->totals.threads = 0;
    for (uint64_t row = 0; row < sched_tracker_thread_count(tracker); row++) {
        struct thread_state thread = thread_state_at(tracker->threads.rows, row);
        struct task task =
            task_of(tracker, &thread, count_visits(tracker, thread.number, &visit_row));
        if (thread.is_listed)
            table_append(tasks, &task);
    }
    table_sort(tasks, by_tid_and_birth);
    return tasks;
}

static void list_cpus(const struct sched_tracker *tracker, struct census *census)
{
    for (size_t i = 0; i < tracker->cpu_states.count; i++) {
        const struct cpu_state *cpu_state = sched_tracker_cpu_at(tracker, i);
        struct cpu_totals cpu = cpu_state->totals;
        cpu.first_event_time = cpu_state->first_time;
        if (!has_durations(tracker) || census->totals.has_unplaced_runs)
            cpu.busy_ns = UNKNOWN;
        if (cpu.busy_ns == UNKNOWN || !census->totals.is_system_wide)
            cpu.idle_ns = UNKNOWN;
        if (cpu_state->latest_time > 0)
            VECTOR_PUSH(&census->cpus, cpu);
    }
    VECTOR_SORT(&census->cpus, compare_ids); /* each starts with its id */
}

struct census sched_tracker_census(struct sched_tracker *tracker, const struct event_sink *sink)
{
    totals_update(tracker, sink);
    struct census census = { .totals = tracker->totals, .log = tracker->log };
    struct census_totals *totals = &census.totals;
    totals->delays = table_count(tracker->log.delays);
    if (tracker->counts[COUNT_SWITCH_EVENTS] == 0)
        totals->switches = UNKNOWN;
    if (tracker->counts_ticks)
        totals->step_ns = UNKNOWN;
    if (tracker->has_uncounted_loss ||
        (totals->lost_events == 0 && (totals->has_loss || !sink->tells_loss)))
        totals->lost_events = UNKNOWN;
    census.tasks = list_tasks(tracker);
    list_cpus(tracker, &census);
    for (size_t i = 0; i < tracker->interrupts.count; i++) {
        uint64_t key = tracker->interrupts.keys[i];
        struct interrupt interrupt = { (enum event_context)(key >> 32), (uint32_t)key };
        VECTOR_PUSH(&census.interrupts, interrupt_name(interrupt, tracker->strings));
    }
    return census;
}
