#include <stdlib.h>

#include "tracking.h"

static struct processor new_processor(int32_t cpu)
{
    return (struct processor){ .totals = { .cpu = cpu, .first_tid = NO_ID },
                               .current = NO_ID,
                               .stranded = place_nowhere(),
                               .rival = place_nowhere() };
}

struct tracker *tracker_new(const struct clock *clock, const struct lexicon *lexicon,
                            struct index *index)
{
    struct tracker *tracker = memory_zeroed(1, sizeof *tracker);
    struct pager *pager = index_pager(index);
    tracker->counts_ticks = clock_is_counter(clock);
    tracker->lexicon = lexicon;
    tracker->index = index;
    tracker->log = index_delay_log(index);
    tracker->threads = thread_store_open(pager);
    tracker->processors.value_size = sizeof(struct processor *);
    tracker->unknown_cpu = new_processor(NO_ID);
    tracker->visits = table_new(pager, sizeof(uint64_t));
    tracker->holes = table_new(pager, sizeof(struct hole));
    tracker->interrupts.value_size = sizeof(uint32_t);
    tracker->totals = census_empty().totals;
    tracker->totals.switches = tracker->totals.lost_events = 0;
    tracker->first_tie = place_nowhere();
    return tracker;
}

void tracker_free(struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->processors.count; i++)
        free(tracker_processor_at(tracker, i));
    map_clear(&tracker->processors);
    thread_store_close(&tracker->threads);
    table_free(tracker->visits);
    table_free(tracker->holes);
    map_clear(&tracker->interrupts);
    findings_clear(&tracker->findings);
    free(tracker);
}

void tracker_mind_limit(struct tracker *tracker, uint64_t count, uint64_t limit, const char *things)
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

uint64_t tracker_thread_count(const struct tracker *tracker)
{
    return table_count(tracker->threads.rows);
}

struct processor *tracker_processor(struct tracker *tracker, int32_t cpu)
{
    if (cpu == NO_ID)
        return &tracker->unknown_cpu;
    struct processor **recent = &tracker->recent_processors[(uint32_t)cpu % RECENT_CPUS];
    if (*recent && (*recent)->totals.cpu == cpu)
        return *recent;
    struct processor **known = map_obtain(&tracker->processors, (uint64_t)cpu, NULL);
    if (!*known) {
        *known = memory_zeroed(1, sizeof **known);
        **known = new_processor(cpu);
        tracker_mind_limit(tracker, tracker->processors.count - tracker->cpu_count - 1, MAX_CPUS,
                           "cpus");
    }
    return *recent = *known;
}

static void take_sample(struct tracker *tracker, const struct kernel_event *event)
{
    struct followed *thread = births_meet(tracker, event, event->subject, event->subject_name);
    if (thread)
        thread->samples++;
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

static void note_cpu(struct tracker *tracker, struct processor *processor,
                     const struct kernel_event *event)
{
    if (!processor->has_events && event->cpu != NO_ID)
        tracker_mind_limit(tracker, ++tracker->cpu_count, MAX_CPUS, "cpus");
    if (!processor->has_events)
        processor->first_time = event->time;
    processor->has_events = true;
    if (processor->losses.holes > 0 && processor->losses.first.stream == NO_STREAM)
        processor->losses.first = tracker_place(tracker, event, event->tid);
    tracker->has_handler_events |= event->handler != HANDLER_NONE;
    if (event->cpu != NO_ID)
        open_handlers_take(&processor->handlers, event);
}

static void take_record(struct tracker *tracker, const struct kernel_event *event)
{
    struct processor *processor = tracker_processor(tracker, event->cpu);
    enum capture_count count = COUNT_OTHER_EVENTS;
    note_time(tracker, event);
    note_cpu(tracker, processor, event);
    if (event->kind <= EVENT_SWITCH_IN) {
        count = COUNT_SWITCH_EVENTS;
        switches_take(tracker, processor, event);
    } else if (event->kind == EVENT_WAKE) {
        count = COUNT_WAKE_UPS;
        waits_take_wake_up(tracker, processor, event);
    } else if (event->kind == EVENT_SAMPLE) {
        count = COUNT_SAMPLES;
        take_sample(tracker, event);
    } else if (event->kind == EVENT_MIGRATE) {
        waits_take_migration(tracker, event);
    } else if (event->kind == EVENT_RUNTIME) {
        births_meet(tracker, event, event->subject, event->subject_name);
    }
    tracker->counts[count]++;
    processor->latest_time = event->time;
}

void tracker_take(struct tracker *tracker, const struct kernel_event *event)
{
    tracker->records += event_is_record(event);
    if (event->flags & EVENT_LATE)
        doubt_late_event(tracker, event);
    if (event_is_record(event))
        take_record(tracker, event);
    else if (event->kind == EVENT_LOSS)
        coverage_take_loss(tracker, event);
    else if (event->kind == EVENT_EXIT)
        switches_take_exit(tracker, event);
    else if (event->kind == EVENT_NAME || event->kind == EVENT_FORK)
        births_take(tracker, event);
}

void tracker_end(struct tracker *tracker, const struct intake *intake)
{
    /* A capture that was set to sample may have caught nothing. */
    if (intake->sample_period_ns > 0 && tracker->counts[COUNT_SAMPLES] == 0) {
        tracker->totals.sample_period_ns = intake->sample_period_ns;
        tracker->samples_follow_time = true;
    }
    switches_end(tracker);
    thread_store_flush(&tracker->threads);
    totals_update(tracker, intake);
    for (uint64_t row = 0; row < tracker_thread_count(tracker); row++) {
        struct followed thread = followed_at(tracker->threads.rows, row);
        waits_note_stay(tracker, &thread, tracker->totals.last_time);
        switches_cut_unplaced_run(tracker, &thread);
        coverage_judge_open_wait(tracker, &thread);
        table_write(tracker->threads.rows, row, 1, &thread);
    }
    totals_update(tracker, intake);
    coverage_judge_delays(tracker);
}
