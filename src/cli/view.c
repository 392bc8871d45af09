/* `weft view` and `weft grep`: records, read straight from the files. Only a time, a cpu or the
 * order of time needs a scan of the whole trace. */
#include <inttypes.h>

#include "output.h"
#include "weft/analysis/search.h"
#include "weft/base/worker.h"
#include "weft/model/thread_text.h"

enum {
    FAR_ORDINAL = 1000000,
    PROGRESS_MS = 200,
    FUNCTION_COLUMN = 72, /* from the start of a record's text, which is seldom longer */
};

struct viewer {
    const struct invocation *invocation;
    struct loaded_trace loaded;
    struct record_filter filter;
    uint64_t printed;
    uint32_t stream;      /* that of the latest record */
    uint64_t progress_ms; /* when it was last shown */
    bool hit_match_limit;

    uint64_t start_time;      /* the trace's first; UNKNOWN if only a scan can tell */
    struct snapshot *scanned; /* has the entries of the stream that --at names; or NULL */
    struct timed_range range; /* that of the latest record, where the index has been asked */
    uint64_t latest_time;     /* the time and the cpu of the latest record */
    int64_t cpu;
    uint64_t unordered_count;
};

/* When a record ran. */
struct timing {
    uint64_t time;     /* of its latest timestamp, or UNKNOWN */
    bool is_unordered; /* it may have run before the record printed before it */
};

static void write_json(const struct viewer *viewer, const struct decoded_record *decoded,
                       struct timing timing)
{
    const struct trace *trace = viewer->loaded.trace;
    const struct record *record = &decoded->record;
    struct json json = { .file = stdout };
    struct str64 address = str64_printf("0x%" PRIx64, record_address(record));
    json_begin_object(&json, NULL);
    json_id(&json, "tid", record->tid);
    json_count(&json, "record", record->number);
    json_count(&json, "instruction", record->instruction);
    json_string(&json, "type", record_kind_name(record->kind));
    json_string(&json, "text", decoded->text.text);
    json_string(&json, "stream", trace_stream_name(trace, decoded->stream).text);
    json_string(&json, "address", record_address(record) == UNKNOWN ? NULL : address.text);
    json_timestamp(&json, "timestamp", record->timestamp);
    if (trace_has(trace, CAP_RECORD_TIMES))
        json_id(&json, "cpu", record->cpu);
    json_string(&json, "function", decoded->frame.function);
    json_string(&json, "module", decoded->frame.module ? module_name(decoded->frame.module) : NULL);
    json_count(&json, "offset_ns",
               clock_elapsed_ns(&trace->clock, viewer->start_time, timing.time));
    if (viewer->invocation->order == ORDER_TIME)
        json_bool(&json, "unordered", timing.is_unordered);
    json_end_object(&json);
}

static bool wants_more(const struct viewer *viewer)
{
    return viewer->printed < viewer->invocation->count && !ferror(stdout);
}

/* Formats a time as perf and ftrace do: in seconds, or in ticks with no point. */
static struct str64 timestamp_text(const struct clock *clock, uint64_t time)
{
    if (clock_is_counter(clock))
        return str64_printf("%" PRIu64, time);
    return str64_printf("%" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND, time % NS_PER_SECOND);
}

/* Returns the columns before a record's text. */
static struct str512 leading_columns(const struct viewer *viewer,
                                     const struct decoded_record *decoded, struct timing timing)
{
    const struct trace *trace = viewer->loaded.trace;
    const struct record *record = &decoded->record;
    struct str64 thread = record->tid == NO_ID ? (struct str64){ "-" } : text_thread(record->tid);
    if (!trace_has(trace, CAP_TIMES))
        return str512_printf("%12" PRIu64 "  ", record->number);
    if (trace_has(trace, CAP_RECORD_TIMES))
        return str512_printf("%10" PRIu64 " %16s %c%-8s ", record->number,
                             timestamp_text(&trace->clock, record->timestamp).text,
                             timing.is_unordered ? '~' : ' ', thread.text);
    if (viewer->invocation->order == ORDER_STREAM)
        return str512_printf("%12" PRIu64 " %12" PRIu64 "  %-9s ", record->number,
                             record->instruction, thread.text);
    /* The ordinals are those of a stream, so a stream that is not the thread's is named too. */
    bool names_stream = !trace_has(trace, CAP_THREAD_STREAMS);
    return str512_printf("%13s %c %-*s%10" PRIu64 " %10" PRIu64 "  %-9s ",
                         snapshot_time_text(viewer->loaded.snapshot, timing.time).text,
                         timing.is_unordered ? '~' : ' ', names_stream ? 7 : 0,
                         names_stream ? trace_stream_name(trace, decoded->stream).text : "",
                         record->number, record->instruction, thread.text);
}

/* The function comes last, so that it moves no other column, however long it is. */
static void write_text(const struct viewer *viewer, const struct decoded_record *decoded,
                       struct timing timing)
{
    const struct trace *trace = viewer->loaded.trace;
    const char *text = decoded->text.text;
    /* A thread's stream is named on every line. Any other is named once. */
    if (decoded->stream != viewer->stream && !trace_has(trace, CAP_THREAD_STREAMS) &&
        trace->streams.count > 1 && viewer->invocation->order == ORDER_STREAM)
        output_heading(viewer->invocation, "# %s", trace_stream_name(trace, decoded->stream).text);
    struct str512 columns = leading_columns(viewer, decoded, timing);
    if (decoded->frame.function || decoded->frame.module)
        output_line("%s%-*s  %s", columns.text, FUNCTION_COLUMN - 2, text,
                    frame_text(&decoded->frame).text);
    else
        output_line("%s%s", columns.text, text);
}

static bool write_timed(struct viewer *viewer, const struct decoded_record *decoded,
                        struct timing timing)
{
    (given(viewer->invocation, OPTION_JSON) ? write_json : write_text)(viewer, decoded, timing);
    viewer->stream = decoded->stream;
    viewer->printed++;
    viewer->unordered_count += timing.is_unordered;
    return wants_more(viewer);
}

/* Prints a record in the order of time. */
static bool write_merged(void *context, const struct decoded_record *decoded,
                         const struct timed_range *range)
{
    struct viewer *viewer = context;
    bool is_unordered =
        viewer->printed > 0 && timed_ranges_overlap(viewer->loaded.snapshot, &viewer->range, range);
    viewer->range = *range;
    return write_timed(viewer, decoded, (struct timing){ range->times.first, is_unordered });
}

/* Returns the time of a record's latest timestamp: by the index if that has been read, and else as
 * far as the record's reader has seen it. */
static uint64_t latest_time(struct viewer *viewer, const struct decoded_record *decoded)
{
    const struct snapshot *snapshot = viewer->scanned ? viewer->scanned : viewer->loaded.snapshot;
    struct timed_range *range = &viewer->range;
    if (!snapshot->streams[decoded->stream].summary.done)
        return clock_time(&snapshot->trace->clock, decoded->latest_timestamp, viewer->latest_time);
    if (range->stream != decoded->stream || !interval_holds(range->records, decoded->record.number))
        *range = timed_range_of(snapshot, decoded->stream, decoded->record.number);
    return range->times.first;
}

/* Prints a record in the order of its stream. */
static bool write_record(void *context, const struct decoded_record *decoded)
{
    struct viewer *viewer = context;
    const struct record *record = &decoded->record;
    struct timing timing = { record->timestamp, false };
    if (trace_has(viewer->loaded.trace, CAP_RECORD_TIMES)) {
        timing.is_unordered = viewer->invocation->order == ORDER_TIME && viewer->printed > 0 &&
                              record->timestamp == viewer->latest_time &&
                              record->cpu != viewer->cpu && record->tid != viewer->range.tid;
        viewer->cpu = record->cpu;
        viewer->range.tid = record->tid;
    } else if (viewer->start_time != UNKNOWN) {
        timing.time = latest_time(viewer, decoded);
    }
    viewer->latest_time = timing.time;
    /* A time that goes back so far shows that the trace's start is not the one in its headers. */
    if (timing.time < viewer->start_time)
        viewer->start_time = UNKNOWN;
    return write_timed(viewer, decoded, timing);
}

/* Returns the trace's first time, if that needs no more of a scan than has been done. */
static uint64_t find_start_time(const struct snapshot *snapshot)
{
    /* The time of a core's header is that of its own clock. */
    if (snapshot->complete || trace_has(snapshot->trace, CAP_THREAD_STREAMS))
        return snapshot->start_time;
    if (!trace_has(snapshot->trace, CAP_RECORD_TIMES))
        return UNKNOWN;
    struct reader *reader = reader_open(snapshot->trace, 0, 0);
    struct record first;
    uint64_t time = reader_next(reader, &first) ? first.timestamp : UNKNOWN;
    reader_close(reader);
    return time;
}

static void warn_of_problem(void *context, const char *problem)
{
    (void)context;
    output_warning("%s", problem);
}

static bool show_progress(void *context, unsigned percent)
{
    struct viewer *viewer = context;
    if (worker_monotonic_ms() - viewer->progress_ms < PROGRESS_MS)
        return true;
    viewer->progress_ms = worker_monotonic_ms();
    return output_progress(NULL, viewer->loaded.trace, percent);
}

/* Prints the matching records. `reader` stands at `from`, or is NULL for all streams. */
static void write_records(struct viewer *viewer, struct location from, struct reader *reader)
{
    const struct snapshot *snapshot = viewer->loaded.snapshot;
    struct parallel_search search = {
        .plan = { viewer->loaded.trace, &viewer->filter, snapshot->complete ? snapshot : NULL,
                  .crosses_streams = false },
        .from = from,
        .reader = reader,
        /* If every record is printed, reading ahead gains nothing. */
        .jobs = viewer->invocation->command == &command_grep ||
                        viewer->invocation->given & FILTER_OPTIONS & ~OPTION_BIT(OPTION_THREAD)
                    ? viewer->invocation->workspace.scan_config.jobs
                    : 1,
        .on_match = write_record,
        .on_problem = warn_of_problem,
        .context = viewer,
    };
    if (given(viewer->invocation, OPTION_JSON))
        viewer->start_time = find_start_time(snapshot);
    bool follows_thread = !reader && trace_has(snapshot->trace, CAP_CORE_STREAMS) &&
                          snapshot->complete &&
                          search_plan_has_turns(&viewer->filter, snapshot->trace);
    viewer->hit_match_limit =
        wants_more(viewer) &&
        (follows_thread ? search_all_turns : search_all)(&search) == SEARCH_MATCH_LIMIT;
}

/* Prints the matching records of all threads by time, from a record on or else from the start. */
static void write_by_time(struct viewer *viewer, struct location from)
{
    const struct snapshot *snapshot = viewer->loaded.snapshot;
    const struct workspace *workspace = &viewer->invocation->workspace;
    struct str512 problem = { "" };
    struct time_search search = {
        .plan = { snapshot->trace, &viewer->filter, snapshot, .order = time_order_new(snapshot) },
        .from = from,
        .problem = &problem,
        .jobs = workspace->scan_config.jobs,
        /* The scan is done, so its workers' memory is free. */
        .reader_bytes = workspace->reader_bytes + workspace->scan_config.worker_bytes,
        .on_match = write_merged,
        .context = viewer,
    };
    viewer->start_time = snapshot->start_time;
    viewer->hit_match_limit = wants_more(viewer) && search_by_time(&search) == SEARCH_MATCH_LIMIT;
    if (*problem.text && !snapshot->damaged)
        output_warning("%s", problem.text);
    time_order_free(search.plan.order);
}

/* A capture's records are in the order of time already. */
static bool needs_merging(const struct viewer *viewer)
{
    return viewer->invocation->order == ORDER_TIME &&
           !trace_has(viewer->loaded.trace, CAP_RECORD_TIMES);
}

/* Estimates how many of a stream's parts end before a target, by what the file says of itself. */
static uint32_t estimate_parts_before(const struct trace *trace, uint32_t stream,
                                      struct seek_target target)
{
    uint32_t last = trace->streams.items[stream].parts - 1;
    uint32_t parts = 0;
    while (parts < last && trace->format->ordinal_before_part &&
           trace->format->ordinal_before_part(trace, stream, parts + 1, target.unit) <
               target.ordinal)
        parts++;
    return parts;
}

/* A reader has to count all that comes before its target. The cache may have that count, and else
 * the scan makes it on all cpus. Past half of the stream the scan finishes it, for the cache. */
static void scan_up_to(struct viewer *viewer, uint32_t stream, struct seek_target target)
{
    const struct trace *trace = viewer->loaded.trace;
    struct scan *scan = viewer->loaded.scan;
    uint32_t all = trace->streams.items[stream].parts;
    uint32_t parts = estimate_parts_before(trace, stream, target);
    bool fills_cache = parts > all / 2 && viewer->invocation->workspace.scan_config.cache.directory;
    scan_load_cached(scan, stream);
    scan_start_stream(scan, stream, fills_cache ? all : parts);
    uint64_t bytes = scale_u64(trace->streams.items[stream].bytes, fills_cache ? all : parts, all);
    while (!scan_wait(scan, PROGRESS_MS)) {
        uint64_t percent = scale_u64(100, index_scanned_bytes(scan_index(scan)), max_u64(bytes, 1));
        output_progress(NULL, trace, (unsigned)min_u64(percent, 99));
    }
    /* A reader that starts from one of the scan's seek points has passed no timestamp. */
    if (given(viewer->invocation, OPTION_JSON))
        viewer->scanned = snapshot_take(trace, scan_index(scan), SNAPSHOT_ENTRIES);
}

/* Prints a stream from a location on. False if it ends before that. */
static bool view_stream(struct viewer *viewer, struct location location)
{
    const struct trace *trace = viewer->loaded.trace;
    struct seek_target target = position_seek_target(&location);
    if (target.ordinal > FAR_ORDINAL && trace_has(trace, CAP_ADDRESSES) &&
        !viewer->loaded.snapshot->complete)
        scan_up_to(viewer, location.stream, target);
    struct reader *reader = reader_open(trace, location.stream, 0);
    viewer->progress_ms = worker_monotonic_ms();
    reader_seek(reader, target, (struct progress_cb){ show_progress, viewer });
    output_progress(NULL, trace, 100);
    uint64_t before = reader_tell(reader);
    location.record = before + 1;
    if (needs_merging(viewer))
        write_by_time(viewer, location);
    else
        write_records(viewer, location, reader);
    bool has_reached =
        reader_tell(reader) > before || !wants_more(viewer) || viewer->loaded.snapshot->complete;
    reader_close(reader);
    return has_reached;
}

static bool view_from(struct viewer *viewer, const struct position *position, struct error *error)
{
    struct loaded_trace *loaded = &viewer->loaded;
    struct location location;
    enum resolution resolution = position_resolve(position, loaded->snapshot, &location, error);
    if (resolution == POSITION_ABSENT ||
        (resolution == POSITION_FOUND && view_stream(viewer, location)))
        return resolution == POSITION_FOUND;
    /* The scan finds the location, or else the reason why there is none. */
    loaded_trace_complete(loaded, &viewer->invocation->workspace);
    return position_resolve(position, loaded->snapshot, &location, error) == POSITION_FOUND &&
           view_stream(viewer, location);
}

static bool view_all(struct viewer *viewer, struct error *error)
{
    if (needs_merging(viewer))
        write_by_time(viewer, location_nowhere());
    else
        write_records(viewer, location_nowhere(), NULL);
    return viewer->printed > 0 || viewer->invocation->count == 0 ||
           check_thread_option(viewer->invocation, viewer->loaded.snapshot, error);
}

static bool choose_filter(struct viewer *viewer, const char *expression, struct error *error)
{
    const struct invocation *invocation = viewer->invocation;
    if (invocation->order == ORDER_TIME && !check_has_schedule(viewer->loaded.trace, error))
        return false;
    if (given(invocation, OPTION_FROM) || given(invocation, OPTION_TO) || needs_merging(viewer) ||
        record_filter_needs_snapshot(&invocation->filter, viewer->loaded.trace))
        loaded_trace_complete(&viewer->loaded, &invocation->workspace);
    if (!record_filter_of_options(invocation, viewer->loaded.snapshot, &viewer->filter, error))
        return false;
    viewer->filter.expressions[0] = str512_printf("%s", expression ? expression : "");
    return record_filter_resolve(&viewer->filter, viewer->loaded.trace, error);
}

static void warn_of_turn_order(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->findings.count; i++) {
        if (snapshot->findings.items[i].check == CHECK_TURN_ORDER)
            output_warning("%s", snapshot->findings.items[i].message);
    }
}

static enum exit_status view(struct invocation *invocation, const char *path,
                             const char *expression, struct error *error)
{
    struct trace *trace = open_path(invocation, path, error);
    if (!trace)
        return STATUS_TROUBLE;
    struct viewer viewer = { invocation, loaded_trace_open(trace, &invocation->workspace),
                             .stream = NO_STREAM, .start_time = UNKNOWN, .latest_time = UNKNOWN };
    bool viewed = choose_filter(&viewer, expression, error) &&
                  (given(invocation, OPTION_AT) ? view_from(&viewer, &invocation->at, error)
                                                : view_all(&viewer, error));
    if (viewer.hit_match_limit)
        viewed = error_set(error,
                           "pattern \"%s\": it takes too many steps on a record of %s; avoid "
                           "repeats within repeats",
                           expression, path);
    if (viewed) {
        /* A merged search reads only what the scan could, and so meets no damage itself. */
        output_damage(needs_merging(&viewer) ? &viewer.loaded.snapshot->findings
                                             : &trace->findings);
        if (!needs_merging(&viewer))
            warn_of_turn_order(viewer.loaded.snapshot);
        if (viewer.unordered_count > 0 && !given(invocation, OPTION_JSON))
            output_warning("~ marks %s that the timestamps are too coarse to order against the one "
                           "before",
                           text_counted(viewer.unordered_count, "record").text);
        output_symbols_note(trace);
    }
    snapshot_free(viewer.scanned);
    loaded_trace_close(&viewer.loaded);
    trace_close(trace);
    if (!viewed)
        return STATUS_TROUBLE;
    bool no_match = (expression || invocation->given & FILTER_OPTIONS) && viewer.printed == 0 &&
                    invocation->count > 0;
    if (no_match && !expression)
        output_warning("%s: no record matches", path);
    return no_match ? STATUS_FOUND : STATUS_CLEAN;
}

static enum exit_status run_view(struct invocation *invocation, struct error *error)
{
    return view(invocation, invocation->paths[0], NULL, error);
}

static enum exit_status run_grep(struct invocation *invocation, struct error *error)
{
    if (invocation->path_count < 2)
        return TROUBLE(error, "which trace? usage: weft grep PATTERN PATH; see weft --help");
    struct pattern *pattern = record_filter_pattern(invocation->paths[0], error);
    enum exit_status status =
        pattern ? view(invocation, invocation->paths[1], invocation->paths[0], error)
                : STATUS_TROUBLE;
    pattern_free(pattern);
    return status;
}

const struct command command_view = {
    .name = "view",
    .operands = "PATH",
    .summary = "records, numbered within their stream as DynamoRIO does",
    .example = "weft view samples/pool8 --at T162:i22416 -n 10",
    .options = OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_COUNT) | OPTION_BIT(OPTION_ORDER) |
               FILTER_OPTIONS,
    .max_paths = 1,
    .run = run_view,
};

const struct command command_grep = {
    .name = "grep",
    .operands = "PATTERN PATH",
    .summary = "the records whose text matches a PCRE2 pattern",
    .example = "weft grep 'cpu [34]$' samples/pool8 --thread 162",
    .options = OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_COUNT) | OPTION_BIT(OPTION_ORDER) |
               FILTER_OPTIONS,
    .max_paths = 2,
    .run = run_grep,
};
