/* From a position to its place. */
#include "weft/position.h"

#include <inttypes.h>

struct lookup {
    const struct position *position;
    const struct survey *survey;
    struct place *place;
    struct error *error;
    uint32_t core; /* whose clock a timestamp is read by, or NO_STREAM */
};

static enum resolution absent(const struct lookup *lookup, struct sentence cause)
{
    error_set(lookup->error, "%s: %s", lookup->survey->trace->path, cause.text);
    return POSITION_ABSENT;
}

static struct word scope_name(const struct position *position)
{
    static const char *const prefixes[] = { "", "T", "core ", "cpu " };
    if (position->scope == SCOPE_TRACE)
        return text_word("the trace");
    return text_word("%s%" PRId64, prefixes[position->scope], position->id);
}

static enum resolution beyond_end(const struct lookup *lookup, uint64_t count)
{
    const char *unit = lookup->position->unit == AT_RECORD ? "record" : "instruction";
    return absent(lookup, text_sentence("%s has only %s", scope_name(lookup->position).text,
                                        text_counted(count, unit).text));
}

static enum resolution in_stream(const struct lookup *lookup, uint32_t number)
{
    const struct position *position = lookup->position;
    const struct stream *stream = &lookup->survey->trace->streams.items[number];
    const struct summary *summary = &lookup->survey->streams[number].summary;
    bool by_record = position->unit == AT_RECORD || position->value == 0;
    uint64_t count = by_record ? summary->records : summary->instructions;
    if (summary->done && position->value > count)
        return beyond_end(lookup, count);
    *lookup->place = place_nowhere();
    lookup->place->stream = number;
    lookup->place->tid = stream->tid;
    if (by_record)
        lookup->place->record = greater(position->value, 1);
    else
        lookup->place->instruction = position->value;
    return POSITION_FOUND;
}

static uint32_t stream_named(const struct position *position, const struct trace *trace)
{
    static const enum position_scope scopes[] = {
        [BY_THREAD] = SCOPE_THREAD, [BY_CORE] = SCOPE_CORE,    [BY_LIST] = SCOPE_CPU,
        [BY_OUTPUT] = SCOPE_CORE,   [BY_KERNEL] = SCOPE_TRACE, [BY_ADDRESS] = SCOPE_TRACE,
        [BY_FIGURE] = SCOPE_TRACE,
    };
    if (position->scope == SCOPE_TRACE)
        return trace->streams.count == 1 ? 0 : NO_STREAM;
    for (uint32_t i = 0; i < trace->streams.count; i++) {
        if (position->scope == scopes[trace->sharding] &&
            trace->streams.items[i].id == position->id)
            return i;
    }
    return NO_STREAM;
}

static enum resolution at_ordinal(const struct lookup *lookup)
{
    const struct position *position = lookup->position;
    const struct survey *survey = lookup->survey;
    if (trace_is_capture(survey->trace) && position->value > 0 &&
        (position->unit == AT_INSTRUCTION || position->scope != SCOPE_TRACE))
        return absent(lookup, text_sentence("a kernel capture has no instructions, and numbers all "
                                            "its events as one; try r120, T165@+1s or cpu3@+1s"));
    if (trace_is_flat(survey->trace) &&
        (position->scope != SCOPE_TRACE ||
         (position->unit == AT_INSTRUCTION && !survey->trace->lists_instructions)))
        return absent(lookup, text_sentence("a %s has only records to go to, as in r120",
                                            survey->trace->format_name));
    uint32_t stream = stream_named(position, survey->trace);
    if (stream != NO_STREAM)
        return in_stream(lookup, stream);
    if (position->scope != SCOPE_THREAD)
        return absent(lookup, position->scope == SCOPE_TRACE
                                  ? text_sentence("an ordinal needs its thread, as in T165:i1855")
                                  : text_sentence("no stream is %s", scope_name(position).text));
    if (!survey->complete)
        return POSITION_NEEDS_SCAN;
    const struct thread *thread = survey_thread(survey, position->id);
    if (!thread)
        return absent(lookup, text_sentence("there is no thread %" PRId64, position->id));
    if (survey->trace->sharding == BY_THREAD && position->value > 0)
        return in_stream(lookup, thread->stream); /* an interleaved file is numbered as one */
    if (position->unit == AT_RECORD && position->value > 0)
        return absent(lookup, text_sentence("records are numbered by %s here, not by thread",
                                            survey->trace->sharding == BY_CORE ? "core" : "list"));
    uint64_t unbroken = thread->first_unnumbered == UNKNOWN
                            ? thread->instructions
                            : slice_at(survey->slices, thread->first_unnumbered).start;
    if (position->value > unbroken && unbroken < thread->instructions)
        return absent(
            lookup,
            text_sentence(
                "the files lack some of %s's work after its first %s, so its later instructions "
                "have no number; name one by its core, as in core0:i55",
                scope_name(position).text, text_counted(unbroken, "instruction").text));
    if (position->value > thread->instructions)
        return beyond_end(lookup, thread->instructions);
    *lookup->place = survey_instruction_place(survey, thread, position->value);
    return POSITION_FOUND;
}

static bool in_scope(const struct lookup *lookup, const struct slice *slice)
{
    const struct position *position = lookup->position;
    const struct trace *trace = lookup->survey->trace;
    if (position->scope == SCOPE_THREAD)
        return slice->tid == position->id;
    if (position->scope == SCOPE_CPU)
        return survey_cpu_of(lookup->survey, slice) == position->id;
    return position->scope == SCOPE_TRACE ||
           (trace->sharding == BY_CORE && trace->streams.items[slice->stream].id == position->id);
}

/* A simulated clock dates the start of each turn too. */
static bool is_candidate(const struct lookup *lookup, const struct slice *slice)
{
    bool takes_turns =
        lookup->survey->has_simulated_clock && lookup->position->unit != AT_TIMESTAMP;
    uint32_t dated = SLICE_STAMP | (takes_turns ? SLICE_TURN : 0U);
    return slice->flags & dated && in_scope(lookup, slice) &&
           (lookup->core == NO_STREAM || slice->stream == lookup->core);
}

static uint64_t time_of_timestamp(const struct lookup *lookup, uint32_t stream)
{
    const struct survey *survey = lookup->survey;
    return survey_time(survey, stream, lookup->position->value,
                       survey->start_time + (survey->end_time - survey->start_time) / 2);
}

/* Each simulated core has a clock of its own, so a timestamp is read by the one that has the
 * nearest to it. NO_STREAM if it is read by the shared axis. */
static uint32_t core_of_timestamp(const struct lookup *lookup)
{
    const struct survey *survey = lookup->survey;
    uint32_t core = NO_STREAM;
    uint64_t least = UNKNOWN;
    if (!survey->has_simulated_clock || lookup->position->unit != AT_TIMESTAMP)
        return NO_STREAM;
    for (uint64_t row = 0; row < table_count(survey->slices); row++) {
        struct slice slice = slice_at(survey->slices, row);
        uint64_t time = time_of_timestamp(lookup, slice.stream);
        uint64_t distance = greater(time, slice.time) - lesser(time, slice.time);
        if (distance < least && time >= survey->start_time && time <= survey->end_time &&
            is_candidate(lookup, &slice)) {
            least = distance;
            core = slice.stream;
        }
    }
    return core;
}

static uint64_t time_meant(const struct lookup *lookup)
{
    const struct position *position = lookup->position;
    const struct survey *survey = lookup->survey;
    if (position->unit == AT_TIMESTAMP)
        return time_of_timestamp(lookup, lookup->core);
    if (position->unit == AT_OFFSET_NS)
        return capped_sum(survey->start_time, position->value / survey->trace->clock.ns_per_tick);
    return survey->start_time +
           share_of(survey->end_time - survey->start_time, position->value, 1000000);
}

/* The latest timestamp that is not after the time, else the earliest of all. */
static bool is_nearer(uint64_t candidate, uint64_t best, uint64_t time)
{
    if (best > time)
        return candidate < best;
    return candidate <= time && candidate > best;
}

/* For a thread whose time never goes back: a row before which it has no nearer slice than after,
 * or its end if it has none nearer than `best`. */
static uint64_t first_worth_trying(const struct lookup *lookup, const struct thread *thread,
                                   uint64_t time, uint64_t best)
{
    const struct survey *survey = lookup->survey;
    for (uint64_t row = survey_find_time(survey, thread, time); row > thread->first; row--) {
        struct slice slice = slice_at(survey->slices, row);
        if (slice.time == UNKNOWN || slice.time == 0)
            break;
        if (best <= time && slice.time <= best)
            return thread->end;
        if (is_candidate(lookup, &slice))
            return survey_find_time(survey, thread, slice.time - 1);
    }
    return thread->first;
}

/* Of slices with one time, the first wins. */
static void seek_nearer(const struct lookup *lookup, const struct thread *thread, uint64_t time,
                        struct slice *best)
{
    uint64_t row =
        thread->goes_back ? thread->first : first_worth_trying(lookup, thread, time, best->time);
    uint64_t latest = survey_find_time(lookup->survey, thread, time);
    uint64_t unbeatable = slice_at(lookup->survey->slices, latest).time;
    for (; row < thread->end; row++) {
        struct slice slice = slice_at(lookup->survey->slices, row);
        if (is_candidate(lookup, &slice) && is_nearer(slice.time, best->time, time))
            *best = slice;
        bool is_past = slice.time != UNKNOWN && slice.time > time && slice.time >= best->time;
        if (!thread->goes_back && (is_past || (best->time == unbeatable && unbeatable <= time)))
            return;
    }
}

static bool check_unit(const struct position *position, const struct survey *survey,
                       struct error *error)
{
    bool needs_rate =
        position->is_in_seconds || (position->unit == AT_OFFSET_NS && position->value > 0);
    return !needs_rate || !clock_is_counter(&survey->trace->clock) ||
           error_set(error, "%s: its clock is a counter of unknown rate; try @TIMESTAMP or 50%%",
                     survey->trace->path);
}

static enum resolution at_time(const struct lookup *lookup)
{
    const struct survey *survey = lookup->survey;
    if (!check_unit(lookup->position, survey, lookup->error))
        return POSITION_ABSENT;
    if (!survey->complete)
        return POSITION_NEEDS_SCAN;
    if (survey->start_time == UNKNOWN)
        return absent(lookup, text_sentence("the trace has no timestamps"));
    uint64_t time = time_meant(lookup);
    if (time < survey->start_time || time > survey->end_time)
        return absent(lookup,
                      text_sentence("that time is outside the trace, which lasts %s from "
                                    "timestamp %" PRIu64,
                                    survey_duration_text(survey).text,
                                    clock_timestamp(&survey->trace->clock, survey->start_time)));
    struct slice best = { .time = UNKNOWN };
    for (size_t i = 0; i < survey->threads.count; i++) {
        const struct thread *thread = &survey->threads.items[i];
        bool is_meant =
            lookup->position->scope != SCOPE_THREAD || thread->tid == lookup->position->id;
        if (is_meant && thread->first < thread->end)
            seek_nearer(lookup, thread, time, &best);
    }
    if (best.time == UNKNOWN)
        return absent(lookup,
                      text_sentence("nothing ran as %s", scope_name(lookup->position).text));
    *lookup->place = slice_place(&best);
    lookup->place->record = best.record + best.stamp_offset;
    return POSITION_FOUND;
}

enum resolution position_resolve(const struct position *position, const struct survey *survey,
                                 struct place *place, struct error *error)
{
    struct lookup lookup = { position, survey, place, error, NO_STREAM };
    lookup.core = core_of_timestamp(&lookup);
    bool is_ordinal = position->unit == AT_RECORD || position->unit == AT_INSTRUCTION;
    return is_ordinal ? at_ordinal(&lookup) : at_time(&lookup);
}

bool position_time(const struct position *position, const struct survey *survey, uint64_t *time,
                   struct error *error)
{
    struct place place;
    if (!check_unit(position, survey, error))
        return false;
    if (position->unit != AT_RECORD && position->unit != AT_INSTRUCTION &&
        survey->start_time != UNKNOWN) {
        struct lookup lookup = { position, survey, &place, error, NO_STREAM };
        lookup.core = core_of_timestamp(&lookup);
        *time = time_meant(&lookup);
        return true;
    }
    if (position_resolve(position, survey, &place, error) != POSITION_FOUND)
        return false;
    uint64_t row = survey_find_place(survey, &place);
    *time = row != UNKNOWN ? slice_at(survey->slices, row).time : UNKNOWN;
    return *time != UNKNOWN ||
           error_set(error, "%s: that position has no time; name one such as +250ms or 50%%",
                     survey->trace->path);
}

struct goal position_goal(const struct place *place)
{
    if (place->record != UNKNOWN)
        return (struct goal){ GOAL_RECORD, greater(place->record, 1) };
    return (struct goal){ GOAL_INSTRUCTION,
                          place->instruction == UNKNOWN ? 0 : place->instruction };
}
