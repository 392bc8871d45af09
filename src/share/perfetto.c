/* A process named "CPUs" has a track for each lane of the timeline, and each thread has a track of
 * its runs. Events of one track must not overlap, and so the cpus' come from the lanes. */
#include "weft/export.h"
#include "weft/json.h"
#include "weft/lanes.h"

/* Above any pid or tid of Linux, since Perfetto has one space of tids for all processes. */
#define CPUS_PID (INT64_C(1) << 30)

struct writer {
    const struct export *export;
    struct json json;
};

static void begin_event(struct json *json, const char *phase, const char *name, int64_t pid,
                        int64_t tid)
{
    json_begin_object(json, NULL);
    json_string(json, "ph", phase);
    json_string(json, "name", name);
    json_id(json, "pid", pid);
    json_id(json, "tid", tid);
}

static void end_event(struct json *json)
{
    json_end_object(json); /* the arguments */
    json_end_object(json);
}

static void name_track(struct json *json, const char *kind, int64_t pid, int64_t tid,
                       const char *name)
{
    begin_event(json, "M", kind, pid, tid);
    json_begin_object(json, "args");
    json_string(json, "name", name);
    end_event(json);
}

/* Microseconds since the first timestamp; and the arguments begin. */
static void write_times(struct writer *writer, const char *category, uint64_t start, uint64_t end)
{
    const struct survey *survey = writer->export->survey;
    json_string(&writer->json, "cat", category);
    json_number(&writer->json, "ts", (double)survey_offset_ns(survey, start) / 1000, 3);
    if (end != UNKNOWN)
        json_number(&writer->json, "dur",
                    (double)clock_elapsed_ns(&survey->trace->clock, start, end) / 1000, 3);
    json_begin_object(&writer->json, "args");
}

static int64_t pid_of(const struct thread *thread)
{
    return thread->pid == NO_ID ? thread->tid : thread->pid;
}

/* Perfetto's tids have 32 bits and a cpu's id has 64, so a lane that does not fit goes by its rank.
 */
static int64_t track_of(const struct lanes *lanes, const struct lane *lane)
{
    bool fits = lane->id >= 0 && lane->id < INT32_MAX - CPUS_PID;
    return fits ? CPUS_PID + 1 + lane->id : CPUS_PID - 1 - (lane - lanes->list.items);
}

static void write_span(struct writer *writer, int64_t track, const struct span *span)
{
    const struct survey *survey = writer->export->survey;
    if (span->kind != SPAN_RUNNING)
        return;
    struct slice slice = slice_at(survey->slices, span->slice);
    struct place place = slice_place(&slice);
    place.cpu = survey_cpu_of(survey, &slice);
    place.time = span->start;
    if (!export_wants(writer->export, &place, span->end))
        return;
    begin_event(&writer->json, "X", survey_thread_name(survey, span->tid).text, CPUS_PID, track);
    write_times(writer, "cpu", span->start, span->end);
    json_id(&writer->json, "tid", span->tid);
    json_id(&writer->json, "cpu", place.cpu);
    json_string(&writer->json, "position", position_text(survey->trace, &place).text);
    end_event(&writer->json);
}

static void write_lane(struct writer *writer, const struct lanes *lanes, const struct lane *lane)
{
    struct span joined = span_at(lanes->spans, lane->first);
    int64_t track = track_of(lanes, lane);
    name_track(&writer->json, "thread_name", CPUS_PID, track,
               text_word("%s %.50s", lanes->subject == LANES_OF_CORES ? "core" : "cpu",
                         trace_cpu_name(lane->id).text)
                   .text);
    for (uint64_t row = lane->first + 1; row < lane->end && !ferror(writer->json.file); row++) {
        struct span span = span_at(lanes->spans, row);
        if (span.tid == joined.tid && span.kind == joined.kind && span.start == joined.end) {
            joined.end = span.end;
        } else {
            write_span(writer, track, &joined);
            joined = span;
        }
    }
    write_span(writer, track, &joined);
}

static void write_cpus(struct writer *writer)
{
    const struct survey *survey = writer->export->survey;
    if (lanes_usual_subject(survey) == LANES_OF_THREADS)
        return;
    struct lanes *lanes = lanes_of_survey(survey, lanes_usual_subject(survey), NULL);
    name_track(&writer->json, "process_name", CPUS_PID, CPUS_PID, "CPUs");
    for (size_t i = 0; i < lanes->list.count; i++)
        write_lane(writer, lanes, &lanes->list.items[i]);
    lanes_free(lanes);
}

static void write_thread(struct writer *writer, const struct thread *thread)
{
    const struct export *export = writer->export;
    const struct survey *survey = export->survey;
    uint64_t reached = 0;
    name_track(&writer->json, "thread_name", pid_of(thread), thread->tid,
               survey_thread_name(survey, thread->tid).text);
    for (uint64_t row = thread->first; row < thread->end && !ferror(export->file);) {
        struct stint stint = stint_from(survey, export->markers, row);
        row = stint.end_row;
        if (stint.place.time == UNKNOWN || !export_wants(export, &stint.place, stint.end_time))
            continue;
        /* A trace's time may run backwards, and each core of a replay has its own. */
        uint64_t start = greater(stint.place.time, reached);
        reached = greater(stint.end_time, start);
        begin_event(&writer->json, "X",
                    stint.place.cpu == NO_ID
                        ? "running"
                        : text_word("cpu %.20s", text_id(stint.place.cpu).text).text,
                    pid_of(thread), thread->tid);
        write_times(writer, "thread", start, reached);
        json_id(&writer->json, "cpu", stint.place.cpu);
        json_count(&writer->json, "instructions", stint.instructions);
        json_string(&writer->json, "ended_by", leaving_id(stint.leaving));
        json_string(&writer->json, "position", position_text(survey->trace, &stint.place).text);
        end_event(&writer->json);
    }
}

static void write_finding(struct writer *writer, const struct finding *finding)
{
    const struct survey *survey = writer->export->survey;
    const struct thread *thread = survey_thread(survey, finding->place.tid);
    if (finding->place.time == UNKNOWN ||
        !export_wants(writer->export, &finding->place, finding->place.time))
        return;
    begin_event(&writer->json, "i", check_entry(finding->check)->id,
                thread ? pid_of(thread) : CPUS_PID, thread ? thread->tid : CPUS_PID);
    json_string(&writer->json, "s", thread ? "t" : "g");
    write_times(writer, "finding", finding->place.time, UNKNOWN);
    json_string(&writer->json, "severity", severity_name(finding->severity));
    json_string(&writer->json, "message", finding->message);
    json_string(&writer->json, "position", position_text(survey->trace, &finding->place).text);
    end_event(&writer->json);
}

void export_perfetto(const struct export *export)
{
    const struct survey *survey = export->survey;
    struct writer writer = { export, { .file = export->file, .indented_depth = 2 } };
    json_begin_object(&writer.json, NULL);
    json_begin_array(&writer.json, "traceEvents");
    write_cpus(&writer);
    for (size_t i = 0; i < survey->threads.count; i++) {
        if (export->sieve->tid == NO_ID || export->sieve->tid == survey->threads.items[i].tid)
            write_thread(&writer, &survey->threads.items[i]);
    }
    for (size_t i = 0; i < export->findings->count; i++)
        write_finding(&writer, &export->findings->items[i]);
    json_end_array(&writer.json);
    json_string(&writer.json, "displayTimeUnit", "ns");
    json_begin_object(&writer.json, "otherData");
    json_string(&writer.json, "format", survey->trace->format_name);
    json_timestamp(&writer.json, "first_timestamp",
                   clock_timestamp(&survey->trace->clock, survey->start_time));
    json_end_object(&writer.json);
    json_end_object(&writer.json);
}
