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

/* Perfetto's tids have 32 bits and a cpu's id has 64, so one that does not fit goes by its rank. */
static int64_t open_cpu_track(struct writer *writer, const char *noun, int64_t cpu, int64_t rank)
{
    bool fits = cpu >= 0 && cpu < INT32_MAX - CPUS_PID;
    int64_t track = fits ? CPUS_PID + 1 + cpu : CPUS_PID - 1 - rank;
    name_track(&writer->json, "thread_name", CPUS_PID, track,
               text_word("%s %.50s", noun, trace_cpu_name(cpu).text).text);
    return track;
}

static void write_on_cpu(struct writer *writer, int64_t track, const struct place *place,
                         uint64_t end)
{
    const struct survey *survey = writer->export->survey;
    if (!export_wants(writer->export, place, end))
        return;
    begin_event(&writer->json, "X", survey_thread_name(survey, place->tid, place->time).text,
                CPUS_PID, track);
    write_times(writer, "cpu", place->time, end);
    json_id(&writer->json, "tid", place->tid);
    json_id(&writer->json, "cpu", place->cpu);
    json_string(&writer->json, "position", position_text(survey->trace, place).text);
    end_event(&writer->json);
}

static void write_span(struct writer *writer, int64_t track, const struct span *span)
{
    const struct survey *survey = writer->export->survey;
    if (span->kind != SPAN_RUNNING)
        return;
    struct slice slice = slice_at(survey->slices, span->slice);
    struct place place = slice_place(&slice);
    place.tid = span->tid;
    place.cpu = survey_cpu_of(survey, &slice);
    place.time = span->start;
    write_on_cpu(writer, track, &place, span->end);
}

static void write_lane(struct writer *writer, const struct lanes *lanes, const struct lane *lane)
{
    struct span joined = span_at(lanes->spans, lane->first);
    int64_t track = open_cpu_track(writer, lanes->subject == LANES_OF_CORES ? "core" : "cpu",
                                   lane->id, lane - lanes->list.items);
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

/* A trace's time may run backwards, and each core of a replay has its own. So a stint starts no
 * earlier than its track has reached. */
static void write_on_thread(struct writer *writer, int64_t pid, const struct stint *stint,
                            uint64_t *reached)
{
    const struct place *place = &stint->place;
    if (place->time == UNKNOWN || !export_wants(writer->export, place, stint->end_time))
        return;
    uint64_t start = greater(place->time, *reached);
    *reached = stint->end_time == UNKNOWN ? start : greater(stint->end_time, start);
    begin_event(&writer->json, "X",
                place->cpu == NO_ID ? "running"
                                    : text_word("cpu %.20s", text_id(place->cpu).text).text,
                pid, place->tid);
    write_times(writer, "thread", start, *reached);
    json_id(&writer->json, "cpu", place->cpu);
    json_count(&writer->json, "instructions", stint->instructions);
    json_string(&writer->json, "ended_by", leaving_id(stint->leaving));
    json_string(&writer->json, "position",
                position_text(writer->export->survey->trace, place).text);
    end_event(&writer->json);
}

static void write_threads(struct writer *writer)
{
    const struct export *export = writer->export;
    const struct survey *survey = export->survey;
    for (size_t i = 0; i < survey->threads.count; i++) {
        const struct thread *thread = &survey->threads.items[i];
        uint64_t reached = 0;
        if (export->sieve->tid != NO_ID && export->sieve->tid != thread->tid)
            continue;
        name_track(&writer->json, "thread_name", pid_of(thread), thread->tid,
                   survey_thread_name(survey, thread->tid, thread->start_time).text);
        for (uint64_t row = thread->first; row < thread->end && !ferror(export->file);) {
            struct stint stint = stint_from(survey, export->markers, row);
            write_on_thread(writer, pid_of(thread), &stint, &reached);
            row = stint.end_row;
        }
    }
}

/* A run whose end the journal does not tell is an event without length. */
static void write_journal_cpus(struct writer *writer, const struct table *stints)
{
    int64_t cpu = NO_ID;
    int64_t rank = 0;
    int64_t track = 0;
    uint64_t reached = 0;
    name_track(&writer->json, "process_name", CPUS_PID, CPUS_PID, "CPUs");
    for (uint64_t row = 0; row < table_count(stints) && !ferror(writer->json.file); row++) {
        struct stint stint = stint_at(stints, row);
        if (stint.place.cpu != cpu) {
            cpu = stint.place.cpu;
            track = open_cpu_track(writer, "cpu", cpu, rank++);
            reached = 0;
        }
        if (stint.place.time == UNKNOWN)
            continue;
        stint.place.time = greater(stint.place.time, reached);
        reached = stint.end_time == UNKNOWN ? stint.place.time
                                            : greater(stint.end_time, stint.place.time);
        write_on_cpu(writer, track, &stint.place, reached);
    }
}

static int by_thread(const void *left, const void *right)
{
    const struct stint *a = left;
    const struct stint *b = right;
    ORDER_BY(a->place.tid, b->place.tid);
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->place.time, b->place.time);
    return 0;
}

static void write_journal_threads(struct writer *writer, const struct table *by_cpu)
{
    const struct export *export = writer->export;
    struct table *stints = table_new(table_pager(by_cpu), sizeof(struct stint));
    int64_t tid = NO_ID;
    uint64_t reached = 0;
    table_append_range(stints, by_cpu, 0, table_count(by_cpu));
    table_sort(stints, by_thread);
    for (uint64_t row = 0; row < table_count(stints) && !ferror(export->file); row++) {
        struct stint stint = stint_at(stints, row);
        if (export->sieve->tid != NO_ID && export->sieve->tid != stint.place.tid)
            continue;
        if (stint.place.tid != tid) {
            tid = stint.place.tid;
            reached = 0;
            name_track(&writer->json, "thread_name", tid, tid,
                       survey_thread_name(export->survey, tid, UNKNOWN).text);
        }
        write_on_thread(writer, tid, &stint, &reached);
    }
    table_free(stints);
}

static void write_finding(struct writer *writer, const struct finding *finding)
{
    const struct survey *survey = writer->export->survey;
    const struct thread *thread = survey_thread_at(survey, finding->place.tid, finding->place.time);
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
    if (export->stints) {
        write_journal_cpus(&writer, export->stints);
        write_journal_threads(&writer, export->stints);
    } else {
        write_cpus(&writer);
        write_threads(&writer);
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
