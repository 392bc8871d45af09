/* Tids alone do not identify a run: they recur between runs, and nearly always in containers. */
#include "same_run.h"

static uint64_t first_timestamp(const struct snapshot *snapshot, const struct thread_ref *thread)
{
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct index_entry entry = index_entry_at(snapshot->entries, row);
        if (entry.flags & INDEX_ENTRY_TIMESTAMP)
            return entry.time;
    }
    return UNKNOWN;
}

static bool has_timestamp(const struct snapshot *snapshot, const struct thread_ref *thread,
                          uint64_t time)
{
    uint64_t row = time == UNKNOWN ? UNKNOWN : snapshot_find_time(snapshot, thread, time);
    return row != UNKNOWN && index_entry_at(snapshot->entries, row).time == time;
}

bool same_run_as_snapshot(const struct snapshot *recording, const struct snapshot *other)
{
    bool has_own_clock = recording->cpus_are_cores || other->cpus_are_cores;
    size_t shared = 0;
    for (size_t i = 0; i < other->threads.count; i++) {
        const struct thread_ref *theirs = &other->threads.items[i];
        const struct thread_ref *ours = snapshot_thread(recording, theirs->tid);
        if (!ours)
            continue;
        shared++;
        /* Either may be an excerpt of the other. */
        if (ours->start_time == UNKNOWN ||
            has_timestamp(recording, ours, first_timestamp(other, theirs)) ||
            has_timestamp(other, theirs, first_timestamp(recording, ours)))
            return true;
        bool overlap = ours->start_time <= theirs->end_time && theirs->start_time <= ours->end_time;
        if (ours->instructions > 0 && ours->instructions == theirs->instructions &&
            (has_own_clock || overlap))
            return true;
    }
    /* A simulation that skips or ends early has only partial threads, so known tids are enough. */
    return has_own_clock && shared > 0 && shared == other->threads.count;
}

static bool starts_within(const struct snapshot *whole, const struct snapshot *part)
{
    for (size_t i = 0; i < part->threads.count; i++) {
        const struct thread_ref *own = &part->threads.items[i];
        const struct thread_ref *source = snapshot_thread(whole, own->tid);
        uint64_t time = first_timestamp(part, own);
        if (source && time > source->start_time && own->instructions < source->instructions &&
            has_timestamp(whole, source, time) &&
            index_entry_at(whole->entries, snapshot_find_time(whole, source, time)).start > 0)
            return true;
    }
    return false;
}

bool same_run_is_shifted(const struct snapshot *a, const struct snapshot *b)
{
    return starts_within(a, b) || starts_within(b, a);
}

bool same_run_as_schedule(const struct snapshot *recording, const struct schedule *schedule)
{
    bool is_sched_log = schedule->source == SCHEDULE_FROM_REPLAY;
    for (uint64_t i = 0; i < table_count(schedule->runs); i++) {
        struct run run = run_at(schedule->runs, i);
        const struct thread_ref *thread = snapshot_thread(recording, run.tid);
        if (thread && (is_sched_log || thread->start_time == UNKNOWN ||
                       (run.time >= thread->start_time && run.time <= thread->end_time)))
            return true;
    }
    return is_sched_log && table_count(schedule->runs) == 0;
}

int64_t same_run_first_unknown_tid(const struct snapshot *recording,
                                   const struct schedule *schedule)
{
    for (uint64_t i = 0; i < table_count(schedule->runs);) {
        int64_t tid = run_at(schedule->runs, i).tid;
        if (tid != NO_ID && !snapshot_thread(recording, tid))
            return tid;
        i = max_u64(schedule_seek(schedule, tid, UNKNOWN), i + 1);
    }
    return NO_ID;
}
