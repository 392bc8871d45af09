/* When DynamoRIO's scheduler makes its own schedule, it rewrites each timestamp as
 *
 *     the first timestamp that this core met + (its instructions + its idle ticks) / 1000
 *
 * All cores start together, but the first term differs from core to core by as much as their first
 * threads' starts did in the recording. Taking that difference out puts them on one axis. The
 * second term also dates the start and the end of a turn, where there is no timestamp.
 *
 * No field says that timestamps were rewritten, so they count as such if all follow this rule. */
#include "core_clocks.h"

#include <stdlib.h>

enum {
    STEPS_PER_TICK = 1000, /* a step is an instruction or an idle marker */
    SLACK_TICKS = 1,       /* the scheduler's count of steps can be slightly ahead of the file's */
};

/* Reads a core's slices in order, and counts its steps. */
struct walk {
    const struct surveyed_stream *stream;
    uint64_t next_row;
    struct slice slice;
    uint64_t idle_steps;
    uint64_t start_ticks, end_ticks; /* of that slice, since the core started */
};

static bool walk_next(struct walk *walk)
{
    const struct summary *summary = &walk->stream->summary;
    if (walk->next_row == summary->slice_count)
        return false;
    const struct slice *slice = &walk->slice;
    walk->slice = slice_at(walk->stream->indexed_slices, walk->next_row++);
    uint64_t start = capped_sum(slice->instruction, walk->idle_steps);
    /* An idle slice is all idle markers, after the header of a core that starts with no thread. */
    uint64_t header = slice->flags & SLICE_MARKER ? slice->marker_offset + 1U : 0;
    uint64_t idle = 0;
    if (slice->tid == NO_ID && walk->next_row < summary->slice_count)
        idle = capped_difference(slice_at(walk->stream->indexed_slices, walk->next_row).record,
                                 slice->record + header);
    walk->idle_steps = capped_sum(walk->idle_steps, idle);
    walk->start_ticks = start / STEPS_PER_TICK;
    walk->end_ticks = capped_sum(start, capped_sum(slice->length, idle)) / STEPS_PER_TICK;
    return true;
}

struct core_clock {
    uint64_t base; /* the rule's first term, or UNKNOWN for a core with no timestamp */
    bool follows_rule;
    bool has_advanced; /* by more than the slack, so the rule has been tested */
};

static struct core_clock measure(const struct surveyed_stream *stream)
{
    struct core_clock clock = { .base = UNKNOWN, .follows_rule = true };
    uint64_t latest_base = UNKNOWN;
    uint64_t first_ticks = 0;
    for (struct walk walk = { .stream = stream }; clock.follows_rule && walk_next(&walk);) {
        if (!(walk.slice.flags & SLICE_STAMP))
            continue;
        uint64_t base = capped_difference(walk.slice.time, walk.start_ticks);
        if (clock.base == UNKNOWN) {
            clock.base = latest_base = base;
            first_ticks = walk.start_ticks;
        }
        clock.follows_rule = greater(base, latest_base) - lesser(base, latest_base) <= SLACK_TICKS;
        clock.has_advanced |= clock.follows_rule && walk.start_ticks > first_ticks + SLACK_TICKS;
        latest_base = base;
    }
    return clock;
}

void core_clocks_detect(struct survey *survey)
{
    size_t count = survey->trace->streams.count;
    uint64_t origin = UNKNOWN;
    bool is_tested = false;
    bool follows_rule = survey->cpus_are_cores;
    uint64_t *bases = memory_zeroed(count, sizeof *bases);
    for (size_t i = 0; i < count && follows_rule; i++) {
        struct core_clock clock = measure(&survey->streams[i]);
        /* Damage hides steps. A stream that is not scanned yet has its header's timestamp. */
        follows_rule = clock.follows_rule || survey->streams[i].summary.damaged;
        is_tested |= clock.has_advanced;
        bases[i] = clock.base != UNKNOWN ? clock.base : survey->trace->streams.items[i].time;
        origin = lesser(origin, bases[i]);
    }
    survey->has_simulated_clock = follows_rule && is_tested;
    for (size_t i = 0; i < count && survey->has_simulated_clock; i++)
        survey->streams[i].clock_shift = bases[i] == UNKNOWN ? 0 : bases[i] - origin;
    if (survey->has_simulated_clock)
        survey->start_time = survey->end_time = origin;
    free(bases);
}

struct table *core_clocks_apply(const struct survey *survey, uint32_t stream)
{
    const struct surveyed_stream *surveyed = &survey->streams[stream];
    struct table *slices = table_new(table_pager(survey->slices), sizeof(struct slice));
    uint64_t base = survey->start_time;
    uint64_t latest = survey->start_time;
    for (struct walk walk = { .stream = surveyed }; walk_next(&walk);) {
        struct slice slice = walk.slice;
        slice.start = 0;
        slice.end_time = UNKNOWN;
        if (survey->has_simulated_clock) {
            /* Each timestamp corrects the count of steps, which damage may have put out. */
            if (slice.flags & SLICE_STAMP)
                base = capped_difference(capped_difference(slice.time, surveyed->clock_shift),
                                         walk.start_ticks);
            slice.time = capped_sum(base, walk.start_ticks);
            if (!(slice.flags & SLICE_STAMP))
                slice.time = greater(slice.time, latest);
            slice.end_time = greater(capped_sum(base, walk.end_ticks), slice.time);
            latest = slice.time;
        }
        table_append(slices, &slice);
    }
    return slices;
}
