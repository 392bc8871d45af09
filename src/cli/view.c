/* `view` and `grep`: records, read straight from the files. Only a time or a cpu needs a scan of
 * the whole trace. */
#include <inttypes.h>

#include "output.h"
#include "weft/search.h"
#include "weft/worker.h"

enum {
    FAR_ORDINAL = 1000000,
    PROGRESS_MS = 200,
};

struct viewer {
    const struct invocation *invocation;
    struct subject subject;
    struct sieve sieve;
    uint64_t printed;
    uint32_t stream;      /* of the latest record */
    uint64_t progress_ms; /* when it was last shown */
    bool has_run_away;
};

static void write_json(const struct trace *trace, const struct hit *hit)
{
    const struct record *record = &hit->record;
    struct json json = { .file = stdout };
    struct word address = text_word("0x%" PRIx64, record->address);
    json_begin_object(&json, NULL);
    json_id(&json, "tid", record->tid);
    json_count(&json, "record", record->number);
    json_count(&json, "instruction", record->instruction);
    json_string(&json, "type", trace->format->record_type(record));
    json_string(&json, "text", hit->text.text);
    json_string(&json, "stream", trace_stream_name(trace, hit->stream).text);
    json_string(&json, "address", record->address == UNKNOWN ? NULL : address.text);
    json_timestamp(&json, "timestamp", record->timestamp);
    if (traits_of(trace).has_timed_records)
        json_id(&json, "cpu", record->cpu);
    json_end_object(&json);
}

static bool wants_more(const struct viewer *viewer)
{
    return viewer->printed < viewer->invocation->count && !ferror(stdout);
}

/* As perf and ftrace print it: in seconds, or in ticks with no point. */
static struct word timestamp_text(const struct clock *clock, uint64_t time)
{
    if (clock_is_counter(clock))
        return text_word("%" PRIu64, time);
    return text_word("%" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND, time % NS_PER_SECOND);
}

static bool write_hit(void *context, const struct hit *hit)
{
    struct viewer *viewer = context;
    const struct trace *trace = viewer->subject.trace;
    const struct record *record = &hit->record;
    struct word thread = record->tid == NO_ID ? (struct word){ "-" } : text_thread(record->tid);
    if (given(viewer->invocation, OPTION_JSON)) {
        write_json(trace, hit);
    } else if (trace_is_flat(trace)) {
        output_line("%12" PRIu64 "  %s", record->number, hit->text.text);
    } else if (traits_of(trace).has_timed_records) {
        output_line("%10" PRIu64 " %16s  %-8s %s", record->number,
                    timestamp_text(&trace->clock, record->timestamp).text, thread.text,
                    hit->text.text);
    } else {
        /* A thread's stream is named on every line. Any other is named once. */
        if (hit->stream != viewer->stream && trace->sharding != BY_THREAD &&
            trace->streams.count > 1)
            output_heading(viewer->invocation, "# %s", trace_stream_name(trace, hit->stream).text);
        output_line("%12" PRIu64 " %12" PRIu64 "  %-9s %s", record->number, record->instruction,
                    thread.text, hit->text.text);
    }
    viewer->stream = hit->stream;
    viewer->printed++;
    return wants_more(viewer);
}

static void complain(void *context, const char *problem)
{
    (void)context;
    output_complaint("%s", problem);
}

static bool show_progress(void *context, unsigned percent)
{
    struct viewer *viewer = context;
    if (worker_monotonic_ms() - viewer->progress_ms < PROGRESS_MS)
        return true;
    viewer->progress_ms = worker_monotonic_ms();
    return output_progress(NULL, viewer->subject.trace, percent);
}

/* `reader` stands at `from`, or is NULL for all streams. */
static void sweep_from(struct viewer *viewer, struct place from, struct reader *reader)
{
    const struct survey *survey = viewer->subject.survey;
    struct sweep sweep = {
        .course = { viewer->subject.trace, &viewer->sieve, survey->complete ? survey : NULL,
                    .crosses_streams = false },
        .from = from,
        .reader = reader,
        /* If every record is printed, reading ahead gains nothing. */
        .jobs = viewer->invocation->command == &command_grep ||
                        viewer->invocation->given & SIEVE_OPTIONS & ~OPTION_BIT(OPTION_THREAD)
                    ? viewer->invocation->workspace.means.jobs
                    : 1,
        .take = write_hit,
        .complain = complain,
        .context = viewer,
    };
    bool follows_thread = !reader && survey->trace->sharding == BY_CORE && survey->complete &&
                          course_has_turns(&viewer->sieve, survey->trace);
    viewer->has_run_away = wants_more(viewer) && (follows_thread ? search_all_turns : search_all)(
                                                     &sweep) == SEARCH_RUNAWAY;
}

/* How many of a stream's parts end before a goal, by what the file says of itself. */
static uint32_t estimate_parts_before(const struct trace *trace, uint32_t stream, struct goal goal)
{
    uint32_t last = trace->streams.items[stream].parts - 1;
    if (goal.unit == GOAL_INSTRUCTION)
        return trace->chunk_instructions > 0
                   ? (uint32_t)lesser((goal.ordinal - 1) / trace->chunk_instructions, last)
                   : 0;
    uint32_t parts = 0;
    while (parts < last && trace->format->records_before_part &&
           trace->format->records_before_part(trace, stream, parts + 1) < goal.ordinal)
        parts++;
    return parts;
}

/* A reader has to count all that comes before its goal. The cache may have that count, and else the
 * scan makes it on all cpus. Past half of the stream the scan finishes it, for the cache. */
static void count_up_to(struct viewer *viewer, uint32_t stream, struct goal goal)
{
    const struct trace *trace = viewer->subject.trace;
    struct scan *scan = viewer->subject.scan;
    uint32_t all = trace->streams.items[stream].parts;
    uint32_t parts = estimate_parts_before(trace, stream, goal);
    bool fills_cache = parts > all / 2 && viewer->invocation->workspace.means.cache.directory;
    scan_recall(scan, stream);
    scan_start_stream(scan, stream, fills_cache ? all : parts);
    uint64_t bytes = share_of(trace->streams.items[stream].bytes, fills_cache ? all : parts, all);
    while (!scan_wait(scan, PROGRESS_MS)) {
        uint64_t percent = share_of(100, index_scanned_bytes(scan_index(scan)), greater(bytes, 1));
        output_progress(NULL, trace, (unsigned)lesser(percent, 99));
    }
}

/* False if the stream ends before the place. */
static bool view_stream(struct viewer *viewer, struct place place)
{
    const struct trace *trace = viewer->subject.trace;
    struct goal goal = position_goal(&place);
    if (goal.ordinal > FAR_ORDINAL && (trace_has_instructions(trace) || trace_is_flat(trace)))
        count_up_to(viewer, place.stream, goal);
    struct reader *reader = trace->format->reader_open(trace, place.stream, 0);
    viewer->progress_ms = worker_monotonic_ms();
    trace->format->reader_seek(reader, goal, (struct onlooker){ show_progress, viewer });
    output_progress(NULL, trace, 100);
    uint64_t before = trace->format->reader_tell(reader);
    place.record = before + 1;
    sweep_from(viewer, place, reader);
    bool has_reached = trace->format->reader_tell(reader) > before || !wants_more(viewer) ||
                       viewer->subject.survey->complete;
    trace->format->reader_close(reader);
    return has_reached;
}

static bool view_from(struct viewer *viewer, const struct position *position, struct error *error)
{
    struct subject *subject = &viewer->subject;
    struct place place;
    enum resolution resolution = position_resolve(position, subject->survey, &place, error);
    if (resolution == POSITION_ABSENT ||
        (resolution == POSITION_FOUND && view_stream(viewer, place)))
        return resolution == POSITION_FOUND;
    /* The scan finds the place, or else the words for why there is none. */
    subject_complete(subject, &viewer->invocation->workspace);
    return position_resolve(position, subject->survey, &place, error) == POSITION_FOUND &&
           view_stream(viewer, place);
}

static bool view_all(struct viewer *viewer, struct error *error)
{
    sweep_from(viewer, place_nowhere(), NULL);
    return viewer->printed > 0 || viewer->invocation->count == 0 ||
           check_thread_option(viewer->invocation, viewer->subject.survey, error);
}

static bool choose_sieve(struct viewer *viewer, const char *expression, struct error *error)
{
    const struct invocation *invocation = viewer->invocation;
    if (given(invocation, OPTION_FROM) || given(invocation, OPTION_TO) ||
        sieve_needs_survey(&invocation->sieve, viewer->subject.trace))
        subject_complete(&viewer->subject, &invocation->workspace);
    if (!sieve_of_options(invocation, viewer->subject.survey, &viewer->sieve, error))
        return false;
    viewer->sieve.expressions[0] = text_sentence("%s", expression ? expression : "");
    return true;
}

static void complain_of_turn_order(const struct survey *survey)
{
    for (size_t i = 0; i < survey->findings.count; i++) {
        if (survey->findings.items[i].check == CHECK_TURN_ORDER)
            output_complaint("%s", survey->findings.items[i].message);
    }
}

static enum status view(struct invocation *invocation, const char *path, const char *expression,
                        struct error *error)
{
    struct trace *trace = open_path(invocation, path, error);
    if (!trace)
        return STATUS_TROUBLE;
    struct viewer viewer = { invocation, subject_open(trace, &invocation->workspace),
                             .stream = NO_STREAM };
    bool viewed = choose_sieve(&viewer, expression, error) &&
                  (given(invocation, OPTION_AT) ? view_from(&viewer, &invocation->at, error)
                                                : view_all(&viewer, error));
    if (viewer.has_run_away)
        viewed = error_set(error,
                           "pattern \"%s\": it takes too many steps on a record of %s; avoid "
                           "repeats within repeats",
                           expression, path);
    if (viewed) {
        output_damage(&trace->findings);
        complain_of_turn_order(viewer.subject.survey);
    }
    subject_close(&viewer.subject);
    trace_close(trace);
    if (!viewed)
        return STATUS_TROUBLE;
    bool no_match = (expression || invocation->given & SIEVE_OPTIONS) && viewer.printed == 0 &&
                    invocation->count > 0;
    if (no_match && !expression)
        output_complaint("%s: no record matches", path);
    return no_match ? STATUS_FOUND : STATUS_CLEAN;
}

static enum status run_view(struct invocation *invocation, struct error *error)
{
    return view(invocation, invocation->paths[0], NULL, error);
}

static enum status run_grep(struct invocation *invocation, struct error *error)
{
    if (invocation->path_count < 2) {
        error_set(error, "which trace? usage: weft grep PATTERN PATH; see weft --help");
        return STATUS_TROUBLE;
    }
    struct pattern *pattern = sieve_pattern(invocation->paths[0], error);
    enum status status = pattern
                             ? view(invocation, invocation->paths[1], invocation->paths[0], error)
                             : STATUS_TROUBLE;
    pattern_free(pattern);
    return status;
}

const struct command command_view = {
    .name = "view",
    .operands = "PATH",
    .summary = "records, numbered within their stream as DynamoRIO does",
    .example = "weft view samples/pool8 --at T162:i22416 -n 10",
    .options = OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_COUNT) | SIEVE_OPTIONS,
    .most_paths = 1,
    .run = run_view,
};

const struct command command_grep = {
    .name = "grep",
    .operands = "PATTERN PATH",
    .summary = "the records whose text matches a PCRE2 pattern",
    .example = "weft grep 'cpu [34]$' samples/pool8 --thread 162",
    .options = OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_COUNT) | SIEVE_OPTIONS,
    .most_paths = 2,
    .run = run_grep,
};
