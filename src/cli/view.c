/* `view` and `grep`: records, read straight from the files. Only a position that is not an ordinal
 * needs a scan. */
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
    uint64_t printed;
    uint64_t progress_ms;    /* when it was last shown */
    struct pattern *pattern; /* or NULL */
    bool has_run_away;
};

static void write_json(const struct trace *trace, uint32_t stream, const struct record *record,
                       const char *text)
{
    struct json json = { .file = stdout };
    struct word address = text_word("0x%" PRIx64, record->address);
    json_begin_object(&json, NULL);
    json_id(&json, "tid", record->tid);
    json_count(&json, "record", record->number);
    json_count(&json, "instruction", record->instruction);
    json_string(&json, "type", trace->format->record_type(record));
    json_string(&json, "text", text);
    json_string(&json, "stream", trace_stream_name(trace, stream).text);
    json_string(&json, "address", record->address == UNKNOWN ? NULL : address.text);
    json_timestamp(&json, "timestamp", record->timestamp);
    if (trace_is_capture(trace))
        json_id(&json, "cpu", record->cpu);
    json_end_object(&json);
}

static void write_record(struct viewer *viewer, uint32_t stream, const struct reader *reader,
                         const struct record *record, bool opens_stream)
{
    const struct trace *trace = viewer->subject.trace;
    struct sentence text = reader_text_of(trace, stream, reader, record);
    if (viewer->pattern && !pattern_match(viewer->pattern, text.text)) {
        viewer->has_run_away = pattern_ran_away(viewer->pattern);
        return;
    }
    if (given(viewer->invocation, OPTION_JSON)) {
        write_json(trace, stream, record, text.text);
    } else if (trace_is_flat(trace)) {
        output_line("%12" PRIu64 "  %s", record->number, text.text);
    } else if (trace_is_capture(trace)) {
        output_line("%10" PRIu64 " %6" PRIu64 ".%09" PRIu64 "  %-8s %s", record->number,
                    record->timestamp / 1000000000, record->timestamp % 1000000000,
                    record->tid == NO_ID ? "-" : text_thread(record->tid).text, text.text);
    } else {
        /* A thread's stream is named on every line. Any other is named once. */
        struct word name = trace_stream_name(trace, stream);
        struct word thread = text_thread(record->tid);
        if (opens_stream && trace->sharding != BY_THREAD && trace->streams.count > 1)
            output_heading(viewer->invocation, "# %s", name.text);
        output_line("%12" PRIu64 " %12" PRIu64 "  %-9s %s", record->number, record->instruction,
                    record->tid == NO_ID ? "-" : thread.text, text.text);
    }
    viewer->printed++;
}

static bool wants_more(const struct viewer *viewer)
{
    return viewer->printed < viewer->invocation->count && !ferror(stdout) && !viewer->has_run_away;
}

static bool show_progress(void *context, unsigned percent)
{
    struct viewer *viewer = context;
    if (worker_monotonic_ms() - viewer->progress_ms < PROGRESS_MS)
        return true;
    viewer->progress_ms = worker_monotonic_ms();
    return output_progress(NULL, viewer->subject.trace, percent);
}

/* False if the stream ends before the goal. */
static bool view_stream(struct viewer *viewer, uint32_t stream, struct goal goal)
{
    const struct invocation *invocation = viewer->invocation;
    const struct format *format = viewer->subject.trace->format;
    /* Where no chunk says its own ordinals, an earlier scan may. */
    const struct trace *trace = viewer->subject.trace;
    if (goal.ordinal > FAR_ORDINAL && (trace_has_instructions(trace) || trace_is_flat(trace)) &&
        (trace->streams.items[stream].parts == 1 || trace->sharding == BY_CORE))
        scan_recall(viewer->subject.scan, stream);
    struct reader *reader = format->reader_open(viewer->subject.trace, stream, 0);
    viewer->progress_ms = worker_monotonic_ms();
    format->reader_seek(reader, goal, (struct onlooker){ show_progress, viewer });
    output_progress(NULL, trace, 100);
    uint64_t printed_before = viewer->printed;
    bool reached = !wants_more(viewer);
    for (struct record record; wants_more(viewer) && format->reader_next(reader, &record);) {
        reached = true;
        if (!given(invocation, OPTION_THREAD) || record_concerns(trace, &record, invocation->tid))
            write_record(viewer, stream, reader, &record, viewer->printed == printed_before);
    }
    if (reached && format->reader_problem(reader))
        output_complaint("%s", format->reader_problem(reader));
    format->reader_close(reader);
    return reached;
}

static bool view_from(struct viewer *viewer, const struct position *position, struct error *error)
{
    struct subject *subject = &viewer->subject;
    struct place place;
    enum resolution resolution = position_resolve(position, subject->survey, &place, error);
    if (resolution == POSITION_ABSENT ||
        (resolution == POSITION_FOUND && view_stream(viewer, place.stream, position_goal(&place))))
        return resolution == POSITION_FOUND;
    /* The scan finds the place, or else the words for why there is none. */
    subject_complete(subject, &viewer->invocation->workspace);
    if (position_resolve(position, subject->survey, &place, error) != POSITION_FOUND)
        return false;
    return view_stream(viewer, place.stream, position_goal(&place)) ||
           error_set(error, "%s: that position is in a part that cannot be read",
                     subject->trace->path);
}

static bool view_all(struct viewer *viewer, struct error *error)
{
    const struct invocation *invocation = viewer->invocation;
    const struct trace *trace = viewer->subject.trace;
    uint32_t own = NO_STREAM;
    for (uint32_t i = 0; i < trace->streams.count && given(invocation, OPTION_THREAD); i++) {
        if (trace->sharding == BY_THREAD && trace->streams.items[i].tid == invocation->tid)
            own = i;
    }
    for (uint32_t i = 0; i < trace->streams.count && wants_more(viewer); i++) {
        if (own == NO_STREAM || trace->streams.items[i].tid == invocation->tid)
            view_stream(viewer, i, (struct goal){ GOAL_RECORD, 1 });
    }
    return viewer->printed > 0 || invocation->count == 0 ||
           check_thread_option(invocation, viewer->subject.survey, error);
}

static enum status view(struct invocation *invocation, const char *path, struct pattern *pattern,
                        struct error *error)
{
    struct trace *trace = open_path(invocation, path, error);
    if (!trace)
        return STATUS_TROUBLE;
    struct viewer viewer = { invocation, subject_open(trace, &invocation->workspace),
                             .pattern = pattern };
    bool viewed = given(invocation, OPTION_AT) ? view_from(&viewer, &invocation->at, error)
                                               : view_all(&viewer, error);
    if (viewer.has_run_away)
        viewed = error_set(error,
                           "pattern \"%s\": it takes too many steps on a record of %s; avoid "
                           "repeats within repeats",
                           invocation->paths[0], path);
    if (viewed)
        output_damage(&trace->findings);
    subject_close(&viewer.subject);
    trace_close(trace);
    if (!viewed)
        return STATUS_TROUBLE;
    bool no_match = (pattern || given(invocation, OPTION_THREAD)) && viewer.printed == 0 &&
                    invocation->count > 0;
    if (no_match && !pattern)
        output_complaint("no record from that position on is %s's",
                         text_thread(invocation->tid).text);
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
    struct pattern *pattern = search_pattern(invocation->paths[0], error);
    enum status status =
        pattern ? view(invocation, invocation->paths[1], pattern, error) : STATUS_TROUBLE;
    pattern_free(pattern);
    return status;
}

const struct command command_view = {
    .name = "view",
    .operands = "PATH",
    .summary = "records, numbered within their stream as DynamoRIO does",
    .example = "weft view samples/pool8 --at T162:i22416 -n 10",
    .options = OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_COUNT) | OPTION_BIT(OPTION_THREAD),
    .most_paths = 1,
    .run = run_view,
};

const struct command command_grep = {
    .name = "grep",
    .operands = "PATTERN PATH",
    .summary = "the records whose text matches a PCRE2 pattern",
    .example = "weft grep 'cpu [34]$' samples/pool8 --thread 162",
    .options = OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_COUNT) | OPTION_BIT(OPTION_THREAD),
    .most_paths = 2,
    .run = run_grep,
};
