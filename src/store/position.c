#include "weft/position.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "weft/pattern.h"

static const char typed_form[] =
    "^\\s* (?: (?: (?<thread>t) | (?<core>core) | (?<cpu>cpu) ) \\s* (?<id>\\d+) )? \\s* [:@]? \\s*"
    "(?: r (?<record>[\\d,]+) | i (?<instruction>[\\d,]+) | \\+ (?<offset>.+?)"
    "  | (?<=@) (?<timestamp>\\d+) | (?<percent>\\d+(?:\\.\\d+)?) \\s* % )? \\s*$";

/* "ref #" is a record, except in a report on a schedule entry, where it is an instruction. */
static const char checker_form[] =
    "failure \\s in \\s (?: (?<thread>T) | (?<core>core) \\s ) (?<id>\\d+) \\s at \\s ref \\s \\# "
    "\\s*"
    "(?: (?<instruction>\\d+) .* schedule \\s entry | (?<record>\\d+) )";

static bool read_value(const struct pattern *pattern, struct position *position)
{
    struct sentence text;
    if (pattern_group(pattern, "record", &text))
        return text_parse_count(text.text, &position->value);
    position->unit = AT_INSTRUCTION;
    if (pattern_group(pattern, "instruction", &text))
        return text_parse_count(text.text, &position->value);
    position->unit = AT_OFFSET_NS;
    if (pattern_group(pattern, "offset", &text))
        return text_parse_duration(text.text, &position->value);
    position->unit = AT_TIMESTAMP;
    if (pattern_group(pattern, "timestamp", &text))
        return text_parse_count(text.text, &position->value);
    position->unit = AT_MILLIONTHS;
    if (pattern_group(pattern, "percent", &text)) {
        double percent = strtod(text.text, NULL);
        position->value = percent <= 100 ? (uint64_t)(percent * 1e4 + 0.5) : 0;
        return percent <= 100;
    }
    /* A bare thread, core or cpu stands for its start. */
    position->unit = position->scope == SCOPE_CPU ? AT_OFFSET_NS : AT_INSTRUCTION;
    return position->scope != SCOPE_TRACE;
}

static bool read_match(const struct pattern *pattern, struct position *position)
{
    static const char *const scopes[] = {
        [SCOPE_THREAD] = "thread",
        [SCOPE_CORE] = "core",
        [SCOPE_CPU] = "cpu",
    };
    *position = (struct position){ .id = NO_ID };
    struct sentence text;
    for (enum position_scope scope = SCOPE_THREAD; scope <= SCOPE_CPU; scope++) {
        if (pattern_group(pattern, scopes[scope], &text))
            position->scope = scope;
    }
    uint64_t id;
    if (pattern_group(pattern, "id", &text)) {
        if (!text_parse_count(text.text, &id) || id > INT64_MAX)
            return false;
        position->id = (int64_t)id;
    }
    return read_value(pattern, position);
}

static bool parse_as(const char *form, const char *text, struct position *position)
{
    struct error ignored;
    struct pattern *pattern = pattern_new(form, PATTERN_ANY_CASE | PATTERN_SPACED, &ignored);
    bool parsed = pattern && pattern_match(pattern, text) && read_match(pattern, position);
    pattern_free(pattern);
    return parsed;
}

bool position_parse(const char *text, struct position *position, struct error *error)
{
    if (parse_as(typed_form, text, position) || parse_as(checker_form, text, position))
        return true;
    if (strstr(text, "failure in T-1 "))
        return error_set(error, "that line of the checker names no thread and no record; "
                                "--first-violation, or v in the explorer, finds the place");
    return error_set(error,
                     "\"%s\" is not a position; try T165:i1855, T165:r2220, cpu3@+1.2s, +250ms, "
                     "@TIMESTAMP or 50%%",
                     text);
}

struct lookup {
    const struct position *position;
    const struct survey *survey;
    struct place *place;
    struct error *error;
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
    if (position->value > thread->instructions)
        return beyond_end(lookup, thread->instructions);
    *lookup->place = survey_instruction_place(survey, thread, position->value);
    return POSITION_FOUND;
}

static uint64_t time_meant(const struct position *position, const struct survey *survey)
{
    const struct clock *clock = &survey->trace->clock;
    if (position->unit == AT_TIMESTAMP)
        return clock_time(clock, position->value,
                          survey->start_time + (survey->end_time - survey->start_time) / 2);
    if (position->unit == AT_OFFSET_NS)
        return capped_sum(survey->start_time, position->value / clock->ns_per_tick);
    return survey->start_time +
           share_of(survey->end_time - survey->start_time, position->value, 1000000);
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

/* The latest timestamp that is not after the time, else the earliest of all. */
static bool is_nearer(uint64_t candidate, uint64_t best, uint64_t time)
{
    if (best > time)
        return candidate < best;
    return candidate <= time && candidate > best;
}

static enum resolution at_time(const struct lookup *lookup)
{
    const struct survey *survey = lookup->survey;
    if (!survey->complete)
        return POSITION_NEEDS_SCAN;
    if (survey->start_time == UNKNOWN)
        return absent(lookup, text_sentence("the trace has no timestamps"));
    uint64_t time = time_meant(lookup->position, survey);
    if (time < survey->start_time || time > survey->end_time)
        return absent(lookup,
                      text_sentence("that time is outside the trace, which lasts %s from "
                                    "timestamp %" PRIu64,
                                    text_duration(survey_offset_ns(survey, survey->end_time)).text,
                                    clock_timestamp(&survey->trace->clock, survey->start_time)));
    struct slice best = { .time = UNKNOWN };
    for (uint64_t row = 0; row < table_count(survey->slices); row++) {
        struct slice slice = slice_at(survey->slices, row);
        if (slice.flags & SLICE_STAMP && in_scope(lookup, &slice) &&
            is_nearer(slice.time, best.time, time))
            best = slice;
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
    struct lookup lookup = { position, survey, place, error };
    bool is_ordinal = position->unit == AT_RECORD || position->unit == AT_INSTRUCTION;
    return is_ordinal ? at_ordinal(&lookup) : at_time(&lookup);
}

bool position_time(const struct position *position, const struct survey *survey, uint64_t *time,
                   struct error *error)
{
    struct place place;
    if (position->unit != AT_RECORD && position->unit != AT_INSTRUCTION &&
        survey->start_time != UNKNOWN) {
        *time = time_meant(position, survey);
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

struct word position_text(const struct trace *trace, const struct place *place)
{
    if (place->stream == NO_STREAM || (place->record == UNKNOWN && place->instruction == UNKNOWN))
        return text_word("%s", "");
    struct word stream = trace_stream_name(trace, place->stream);
    struct goal goal = position_goal(place);
    return text_word("%s%s%c%" PRIu64, stream.text, *stream.text ? ":" : "",
                     goal.unit == GOAL_RECORD ? 'r' : 'i', goal.ordinal);
}

struct goal position_goal(const struct place *place)
{
    if (place->record != UNKNOWN)
        return (struct goal){ GOAL_RECORD, greater(place->record, 1) };
    return (struct goal){ GOAL_INSTRUCTION,
                          place->instruction == UNKNOWN ? 0 : place->instruction };
}
