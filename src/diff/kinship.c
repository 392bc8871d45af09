/* Tids alone do not tell: they recur from run to run, and in containers nearly always. */
#include "weft/kinship.h"

static uint64_t first_stamp(const struct survey *survey, const struct thread *thread)
{
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct slice slice = slice_at(survey->slices, row);
        if (slice.flags & SLICE_STAMP)
            return slice.time;
    }
    return UNKNOWN;
}

static bool has_stamp(const struct survey *survey, const struct thread *thread, uint64_t time)
{
    uint64_t row = time == UNKNOWN ? UNKNOWN : survey_find_time(survey, thread, time);
    return row != UNKNOWN && slice_at(survey->slices, row).time == time;
}

bool kinship_of_surveys(const struct survey *recording, const struct survey *other)
{
    bool has_own_clock = recording->cpus_are_cores || other->cpus_are_cores;
    size_t shared = 0;
    for (size_t i = 0; i < other->threads.count; i++) {
        const struct thread *theirs = &other->threads.items[i];
        const struct thread *ours = survey_thread(recording, theirs->tid);
        if (!ours)
            continue;
        shared++;
        /* Either may be an excerpt of the other. */
        if (ours->start_time == UNKNOWN || has_stamp(recording, ours, first_stamp(other, theirs)) ||
            has_stamp(other, theirs, first_stamp(recording, ours)))
            return true;
        bool overlap = ours->start_time <= theirs->end_time && theirs->start_time <= ours->end_time;
        if (ours->instructions > 0 && ours->instructions == theirs->instructions &&
            (has_own_clock || overlap))
            return true;
    }
    /* A simulation that skips or ends early has no thread whole, but no stranger either. */
    return has_own_clock && shared > 0 && shared == other->threads.count;
}

static bool starts_within(const struct survey *whole, const struct survey *part)
{
    for (size_t i = 0; i < part->threads.count; i++) {
        const struct thread *own = &part->threads.items[i];
        const struct thread *source = survey_thread(whole, own->tid);
        uint64_t time = first_stamp(part, own);
        if (source && time > source->start_time && own->instructions < source->instructions &&
            has_stamp(whole, source, time) &&
            slice_at(whole->slices, survey_find_time(whole, source, time)).start > 0)
            return true;
    }
    return false;
}

bool kinship_is_shifted(const struct survey *a, const struct survey *b)
{
    return starts_within(a, b) || starts_within(b, a);
}

bool kinship_of_schedule(const struct survey *recording, const struct schedule *schedule)
{
    bool is_journal = schedule->account == ACCOUNT_REPLAY;
    for (uint64_t i = 0; i < table_count(schedule->runs); i++) {
        struct run run = run_at(schedule->runs, i);
        const struct thread *thread = survey_thread(recording, run.tid);
        if (thread && (is_journal || thread->start_time == UNKNOWN ||
                       (run.time >= thread->start_time && run.time <= thread->end_time)))
            return true;
    }
    return is_journal && table_count(schedule->runs) == 0;
}

int64_t kinship_first_stranger(const struct survey *recording, const struct schedule *schedule)
{
    for (uint64_t i = 0; i < table_count(schedule->runs);) {
        int64_t tid = run_at(schedule->runs, i).tid;
        if (tid != NO_ID && !survey_thread(recording, tid))
            return tid;
        i = greater(schedule_seek(schedule, tid, UNKNOWN), i + 1);
    }
    return NO_ID;
}
