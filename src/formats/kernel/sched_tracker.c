#include <stdlib.h>

#include "sched_state.h"
#include "weft/model/limits.h"

static struct cpu_state new_cpu(int32_t cpu)
{
    return (struct cpu_state){ .totals = { .cpu = cpu, .first_tid = NO_ID },
                               .current = NO_ID,
                               .stranded = location_nowhere(),
                               .duplicate_switch_in = location_nowhere() };
}

struct sched_tracker *sched_tracker_new(const struct trace *trace, struct index *index)
{
    struct sched_tracker *tracker = memory_zeroed(1, sizeof *tracker);
    struct pager *pager = index_pager(index);
    tracker->counts_ticks = clock_is_counter(&trace->clock);
    tracker->trace = trace;
    tracker->strings = index_strings(index);
    tracker->index = index;
    tracker->log = index_delay_log(index);
    tracker->threads = thread_store_open(pager);
    tracker->cpu_states.value_size = sizeof(struct cpu_state *);
    tracker->unknown_cpu = new_cpu(NO_ID);
    tracker->visits = table_new(pager, sizeof(uint64_t));
    tracker->holes = table_new(pager, sizeof(struct hole));
    tracker->interrupts.value_size = sizeof(uint32_t);
    tracker->totals = UNKNOWN_TOTALS;
    tracker->totals.switches = tracker->totals.lost_events = 0;
    tracker->first_tie = location_nowhere();
    return tracker;
}

void sched_tracker_free(struct sched_tracker *tracker)
{
    for (size_t i = 0; i < tracker->cpu_states.count; i++)
        free(sched_tracker_cpu_at(tracker, i));
    map_clear(&tracker->cpu_states);
    thread_store_close(&tracker->threads);
    table_free(tracker->visits);
    table_free(tracker->holes);
    map_clear(&tracker->interrupts);
    findings_clear(&tracker->findings);
    free(tracker);
}

void sched_tracker_check_limit(struct sched_tracker *tracker, uint64_t count, uint64_t limit,
                               const char *things)
{
    if (count <= limit)
        return;
    tracker->excess = limit_message(limit, things);
    str512_append(&tracker->excess, "; the events after %s are left out",
                  text_count(tracker->records).text);
}

const char *sched_tracker_excess(const struct sched_tracker *tracker)
{
    return *tracker->excess.text ? tracker->excess.text : NULL;
}

uint64_t sched_tracker_thread_count(const struct sched_tracker *tracker)
{
    return table_count(tracker->threads.rows);
}

struct cpu_state *sched_tracker_cpu(struct sched_tracker *tracker, int32_t cpu)
{
    if (cpu == NO_ID)
        return &tracker->unknown_cpu;
    struct cpu_state **recent = &tracker->recent_cpus[(uint32_t)cpu % RECENT_CPUS];
    if (*recent && (*recent)->totals.cpu == cpu)
        return *recent;
    struct cpu_state **known = map_get_or_add(&tracker->cpu_states, (uint64_t)cpu, NULL);
    if (!*known) {
        *known = memory_zeroed(1, sizeof **known);
        **known = new_cpu(cpu);
        sched_tracker_check_limit(tracker, tracker->cpu_states.count - tracker->cpu_count - 1,
                                  MAX_CPUS, "cpus");
    }
    return *recent = *known;
}

static void take_sample(struct sched_tracker *tracker, const struct kernel_event *event)
{
    struct thread_state *thread =
        thread_for_event(tracker, event, event->subject, event->subject_name);
    if (thread)
        thread->samples++;
    tracker->samples_follow_time |= event->other >= 0;
    tracker->totals.samples_one_mode |= (event->flags & EVENT_ONE_MODE) != 0;
    tracker->totals.first_sample_time = min_u64(tracker->totals.first_sample_time, event->time);
    if (event->other > 0)
        tracker->totals.sample_period_ns = (uint64_t)event->other;
}

static void note_time(struct sched_tracker *tracker, const struct kernel_event *event)
{
    struct trace_totals *totals = &tracker->totals;
    if (totals->last_time == UNKNOWN || event->time > totals->last_time) {
        if (totals->last_time != UNKNOWN)
            totals->step_ns = min_u64(totals->step_ns, event->time - totals->last_time);
        totals->last_time = event->time;
        tracker->counts[COUNT_TIMESTAMPS]++;
        tracker->tie = 0;
    } else if (tracker->first_tie.stream == NO_STREAM) {
        tracker->first_tie = sched_tracker_location(tracker, event, event->tid);
    }
    totals->first_time = min_u64(totals->first_time, event->time);
    tracker->counts[COUNT_LARGEST_TIE] =
        max_u64(tracker->counts[COUNT_LARGEST_TIE], ++tracker->tie);
}

static void note_cpu(struct sched_tracker *tracker, struct cpu_state *cpu_state,
                     const struct kernel_event *event)
{
    if (!cpu_state->has_events && event->cpu != NO_ID)
        sched_tracker_check_limit(tracker, ++tracker->cpu_count, MAX_CPUS, "cpus");
    if (!cpu_state->has_events)
        cpu_state->first_time = event->time;
    cpu_state->has_events = true;
    if (cpu_state->losses.holes > 0 && cpu_state->losses.first.stream == NO_STREAM)
        cpu_state->losses.first = sched_tracker_location(tracker, event, event->tid);
    tracker->has_handler_events |= event->handler != HANDLER_NONE;
    if (event->cpu != NO_ID)
        open_handlers_take(&cpu_state->handlers, event);
}

static void take_record(struct sched_tracker *tracker, const struct kernel_event *event)
{
    struct cpu_state *cpu_state = sched_tracker_cpu(tracker, event->cpu);
    enum capture_count count = COUNT_OTHER_EVENTS;
    note_time(tracker, event);
    note_cpu(tracker, cpu_state, event);
    if (event->kind <= EVENT_SWITCH_IN) {
        count = COUNT_SWITCH_EVENTS;
        switches_take(tracker, cpu_state, event);
    } else if (event->kind == EVENT_WAKE) {
        count = COUNT_WAKE_UPS;
        waits_take_wake_up(tracker, cpu_state, event);
    } else if (event->kind == EVENT_SAMPLE) {
        count = COUNT_SAMPLES;
        take_sample(tracker, event);
    } else if (event->kind == EVENT_MIGRATE) {
        waits_take_migration(tracker, event);
    } else if (event->kind == EVENT_RUNTIME) {
        thread_for_event(tracker, event, event->subject, event->subject_name);
    }
    tracker->counts[count]++;
    cpu_state->latest_time = event->time;
}

void sched_tracker_take(struct sched_tracker *tracker, const struct kernel_event *event)
{
    tracker->records += event_is_record(event);
    if (event->flags & EVENT_LATE)
        check_late_event(tracker, event);
    if (event_is_record(event))
        take_record(tracker, event);
    else if (event->kind == EVENT_LOSS)
        coverage_take_loss(tracker, event);
    else if (event->kind == EVENT_EXIT)
        switches_take_exit(tracker, event);
    else if (event->kind == EVENT_NAME || event->kind == EVENT_FORK)
        thread_take_fork_or_name(tracker, event);
}

void sched_tracker_end(struct sched_tracker *tracker, const struct event_sink *sink)
{
    /* A capture that was set to sample may have caught nothing. */
    if (sink->sample_period_ns > 0 && tracker->counts[COUNT_SAMPLES] == 0) {
        tracker->totals.sample_period_ns = sink->sample_period_ns;
        tracker->samples_follow_time = true;
    }
    switches_end(tracker);
    thread_store_flush(&tracker->threads);
    totals_update(tracker, sink);
    for (uint64_t row = 0; row < sched_tracker_thread_count(tracker); row++) {
        struct thread_state thread = thread_state_at(tracker->threads.rows, row);
        waits_note_stay(tracker, &thread, tracker->totals.last_time);
        switches_cut_unplaced_run(tracker, &thread);
        coverage_judge_open_wait(tracker, &thread);
        table_write(tracker->threads.rows, row, 1, &thread);
    }
    totals_update(tracker, sink);
    coverage_judge_delays(tracker);
}
