/* Which cpu each core of a replay stands for, and what its timestamps do. */
#include "weft/survey.h"

static bool has_marker(const struct survey *recording, const struct slice *marker)
{
    const struct thread *thread = survey_thread(recording, marker->tid);
    uint64_t last = thread && marker->time != UNKNOWN
                        ? survey_find_time(recording, thread, marker->time)
                        : UNKNOWN;
    for (uint64_t end = last + 1; last != UNKNOWN && end > thread->first; end--) {
        struct slice slice = slice_at(recording->slices, end - 1);
        if (slice.time != marker->time)
            break;
        if (slice.flags & SLICE_MARKER && slice.cpu == marker->cpu)
            return true;
    }
    return false;
}

bool survey_has_own_clock(const struct survey *replay, const struct survey *recording)
{
    if (!replay->cpus_are_cores || replay->has_simulated_clock ||
        recording->trace->sharding != BY_THREAD || replay->recorded_cpus.count == 0)
        return replay->cpus_are_cores;
    for (uint64_t row = 0; row < table_count(replay->slices); row++) {
        struct slice slice = slice_at(replay->slices, row);
        const struct thread *thread = survey_thread(recording, slice.tid);
        if (slice.flags & SLICE_MARKER && !(thread && thread->goes_back) &&
            !has_marker(recording, &slice))
            return true;
    }
    return false;
}

static bool lacks_work_of(const struct survey *recording, const struct survey *replay)
{
    bool lacks = recording->damaged;
    for (size_t i = 0; i < replay->threads.count; i++)
        lacks |= !survey_thread(recording, replay->threads.items[i].tid);
    return lacks;
}

bool survey_map_cores(const struct survey *replay, const struct survey *recording,
                      struct cpu_list filed, int64_t *cpus)
{
    const struct trace *trace = replay->trace;
    bool as_traced = recording->trace->whole && !survey_has_own_clock(replay, recording);
    /* The replay has the markers of what the recording has lost. */
    if (replay->recorded_cpus.count > recording->recorded_cpus.count && as_traced &&
        lacks_work_of(recording, replay))
        recording = replay;
    bool follows_file =
        filed.count == trace->streams.count && filed.count != recording->recorded_cpus.count;
    const int64_t *ranked = follows_file ? filed.items : recording->recorded_cpus.items;
    size_t known = follows_file ? filed.count : recording->recorded_cpus.count;
    for (size_t i = 0; i < trace->streams.count; i++)
        as_traced &= !replay->streams[i].has_work || (size_t)trace->streams.items[i].id < known;
    for (size_t i = 0; i < trace->streams.count; i++) {
        int64_t core = trace->streams.items[i].id;
        cpus[i] = core;
        if (as_traced)
            cpus[i] = (size_t)core < known ? ranked[core] : NO_ID;
    }
    return as_traced;
}

static uint64_t shift_of(const struct survey *survey, uint32_t stream)
{
    return stream == NO_STREAM ? 0 : survey->streams[stream].clock_shift;
}

uint64_t survey_timestamp(const struct survey *survey, uint32_t stream, uint64_t time)
{
    return clock_timestamp(&survey->trace->clock, sum_if_known(time, shift_of(survey, stream)));
}

uint64_t survey_time(const struct survey *survey, uint32_t stream, uint64_t timestamp,
                     uint64_t near)
{
    uint64_t shift = shift_of(survey, stream);
    uint64_t time = clock_time(&survey->trace->clock, timestamp, sum_if_known(near, shift));
    return time == UNKNOWN ? UNKNOWN : capped_difference(time, shift);
}
