/* A simulator's log, as a format: one stream, whose records are its lines. */
#include <stdlib.h>
#include <string.h>

#include "../id_limits.h"
#include "log_parser.h"
#include "sched_log_format.h"
#include "weft/base/path.h"
#include "weft/io/pasted_text.h"
#include "weft/model/limits.h"

enum {
    LINES_PER_UPDATE = 256,
    LINES_TO_RECOGNISE = 500000, /* the launcher writes four for each shard before its first step */
};

/* A trace's `detail`. */
struct log {
    struct dynamorio_trace dynamorio;
    struct container container;
    char *pattern; /* or NULL */
};

struct log_reader {
    struct reader base;
    const struct log *log;
    struct pasted_text input;
    struct log_parser *parser;
    uint64_t number;           /* of the latest line */
    const char *rest;          /* of that line, if it has another message; else NULL */
    enum line_meaning meaning; /* of the latest message */
    struct sched_log_entry log_entry;
};

static struct log_parser *parser_for(const struct log *log)
{
    struct error ignored; /* the pattern compiled when the log was opened */
    struct log_parser *parser = log_parser_new(log->pattern, &ignored);
    if (!parser)
        memory_fail("out of memory");
    return parser;
}

static struct log_reader *reader_over(const struct log *log, struct lines *lines)
{
    struct log_reader *reader = memory_zeroed(1, sizeof *reader);
    *reader = (struct log_reader){ .log = log, .input.lines = lines, .parser = parser_for(log) };
    return reader;
}

static void close_reader(struct reader *base)
{
    struct log_reader *reader = (struct log_reader *)base;
    lines_close(reader->input.lines);
    log_parser_free(reader->parser);
    free(reader);
}

static bool next_message(struct log_reader *reader)
{
    bool starts_line = !reader->rest;
    if (starts_line && !(reader->rest = pasted_next_line(&reader->input)))
        return false;
    reader->number += starts_line;
    bool is_blank = !reader->rest[strspn(reader->rest, " \t")];
    reader->meaning = log_parser_take(reader->parser, &reader->rest, &reader->log_entry);
    /* A line counts as unread only if all of it is. */
    if (is_blank || (reader->meaning == LINE_UNREAD && !starts_line))
        reader->meaning = LINE_KNOWN;
    reader->log_entry.record = reader->number;
    return true;
}

static bool is_step(const struct log_reader *reader)
{
    return reader->meaning == LINE_STEP || reader->meaning == LINE_SUMMARY_STEP;
}

/* Only the lines that are steps make records, but they keep their lines' numbers. */
static bool next_record(struct reader *base, struct record *record)
{
    struct log_reader *reader = (struct log_reader *)base;
    do {
        if (!next_message(reader))
            return false;
    } while (!is_step(reader));
    const struct sched_log_entry *log_entry = &reader->log_entry;
    bool is_marker = log_entry->kind == LOG_MARKER;
    *record = record_blank(is_marker ? RECORD_CPU_LINE : RECORD_LINE, reader->number);
    record->instruction = log_entry->start == UNKNOWN ? 0 : log_entry->start;
    record->tid = log_entry->tid;
    record->timestamp = log_entry->timestamp;
    record->cpu = (int32_t)log_entry->output;
    record->type = log_entry->kind;
    record->size = (uint64_t)log_entry->output;
    record->value = is_marker ? (uint64_t)log_entry->cpu : log_entry->start;
    return true;
}

static bool seek_line(struct reader *base, struct seek_target target, struct progress_cb progress)
{
    struct log_reader *reader = (struct log_reader *)base;
    uint64_t before = target.unit == SEEK_RECORD ? sat_sub(target.ordinal, 1) : 0;
    if (reader->number > before) {
        pasted_rewind(&reader->input);
        log_parser_free(reader->parser);
        *reader = (struct log_reader){ *base, reader->log, reader->input,
                                       .parser = parser_for(reader->log) };
    }
    while ((reader->number < before || reader->rest) && next_message(reader)) {
        if (reader->number % LINES_PER_UPDATE == 0 &&
            !progress_report(progress, reader->number, before))
            return false;
    }
    return true;
}

static uint64_t tell_line(const struct reader *base)
{
    const struct log_reader *reader = (const struct log_reader *)base;
    return reader->number - (reader->rest != NULL);
}

static const char *problem_of(const struct reader *base)
{
    const struct log_reader *reader = (const struct log_reader *)base;
    const char *problem = source_problem(lines_source(reader->input.lines));
    return *problem ? problem : NULL;
}

/* `given_up` gets the first line on which a pattern took too many steps, if there is one. */
static bool has_step(const struct trace *trace, uint64_t *given_up)
{
    const struct log *log = trace->detail;
    struct log_reader *reader =
        reader_over(log, (log->pattern ? lines_open : lines_open_head)(&log->container));
    while ((log->pattern || reader->number < LINES_TO_RECOGNISE) && next_message(reader) &&
           !is_step(reader)) {
        if (reader->meaning == LINE_GIVEN_UP)
            *given_up = min_u64(*given_up, reader->number);
    }
    bool found = is_step(reader);
    close_reader(&reader->base);
    return found;
}

static void close_log(struct trace *trace)
{
    struct log *log = trace->detail;
    if (!log)
        return;
    dynamorio_trace_clear(&log->dynamorio);
    container_close(&log->container);
    free(log->pattern);
    free(log);
    trace->detail = NULL;
}

static enum opening open_log(struct trace *trace, const char *path, struct error *error)
{
    struct log *log = memory_zeroed(1, sizeof *log);
    trace->detail = log;
    if (!format_open_text(&log->container, path)) {
        close_log(trace);
        return OPENING_NOT_MINE;
    }
    if (trace->pattern) {
        struct log_parser *parser = log_parser_new(trace->pattern, error);
        if (!parser)
            return OPENING_FAILED;
        log_parser_free(parser);
        log->pattern = memory_string(trace->pattern);
    }
    uint64_t given_up = UNKNOWN;
    bool has_steps = has_step(trace, &given_up);
    if (!has_steps && log->pattern && given_up != UNKNOWN) {
        error_set(error,
                  "%s: the pattern \"%s\" takes too many steps on line %s; avoid repeats within "
                  "repeats",
                  path, trace->pattern, text_count(given_up).text);
        return OPENING_FAILED;
    }
    if (!has_steps && log->pattern) {
        /* Of two logs, one may be DynamoRIO's own. */
        free(log->pattern);
        log->pattern = NULL;
        has_steps = has_step(trace, &given_up);
    }
    if (!has_steps && trace->pattern) {
        error_set(error, "%s: no line matches the pattern \"%s\" with numbers in its groups", path,
                  trace->pattern);
        return OPENING_FAILED;
    }
    if (!has_steps) {
        close_log(trace);
        return OPENING_NOT_MINE;
    }
    listing_begin(trace, &log->container, "replay-log", true);
    VECTOR_PUSH(&trace->streams, (struct stream){ log->container.path, NO_ID, NO_ID, NO_ID, NO_ID,
                                                  UNKNOWN, log->container.size, 1, NULL });
    return OPENING_DONE;
}

static void note_table_row(struct sched_log *sched_log, const struct sched_log_entry *row)
{
    struct sched_log_entry *last = map_get_or_add(&sched_log->last_runs, (uint64_t)row->tid, NULL);
    if (row->start >= last->start)
        *last = *row;
}

/* Outputs write in any order, but each goes forwards. */
struct headway {
    struct map counts; /* by output */
    struct map starts; /* by output and thread */
};

static bool falls(struct map *latest, uint64_t key, uint64_t value)
{
    latest->value_size = sizeof value;
    /* A second run shows in the first so many as well as in all. */
    if (value == UNKNOWN || (latest->count == MAX_STREAMS && !map_find(latest, key)))
        return false;
    uint64_t *known = map_get_or_add(latest, key, NULL);
    bool has_fallen = value < *known;
    *known = value;
    return has_fallen;
}

static bool goes_back(struct headway *headway, const struct sched_log_entry *log_entry)
{
    if (log_entry->kind != LOG_SEGMENT || log_entry->tid == NO_ID)
        return false;
    uint64_t output = (uint64_t)log_entry->output;
    bool count_falls = falls(&headway->counts, output, log_entry->output_instructions);
    return falls(&headway->starts, output << 40 ^ (uint64_t)log_entry->tid, log_entry->start) ||
           count_falls;
}

/* The lines that give nothing, for one reason. */
struct skipped_lines {
    uint64_t count;
    uint64_t first, latest;
};

static void note_skipped(struct skipped_lines *skipped, uint64_t line)
{
    skipped->first = skipped->count == 0 ? line : skipped->first;
    skipped->count += skipped->latest != line;
    skipped->latest = line;
}

/* `skipped` has a row for each meaning before LINE_KNOWN. */
static void report_skipped(const struct trace *trace, const struct skipped_lines *skipped,
                           uint64_t lines, struct findings *findings)
{
    static const struct {
        enum check check;
        const char *cause;
    } reasons[LINE_KNOWN] = {
        [LINE_UNREAD] = { CHECK_UNREAD_LINES, "weft does not understand" },
        [LINE_TORN] = { CHECK_UNREAD_DATA, "a step is torn, wrapped or cut short in" },
        [LINE_GIVEN_UP] = { CHECK_UNREAD_DATA,
                            "the pattern takes too many steps, so weft has not read" },
    };
    for (size_t i = 0; i < LENGTH(reasons); i++) {
        struct finding finding =
            finding_at(reasons[i].check,
                       (struct location){ 0, NO_ID, NO_ID, skipped[i].first, UNKNOWN, UNKNOWN });
        finding.count = skipped[i].count;
        if (finding.count > 0)
            findings_add(findings, finding, "%s: %s %s of its %s; the first is line %s",
                         path_name(trace->path), reasons[i].cause, text_count(finding.count).text,
                         text_counted(lines, "line").text, text_count(skipped[i].first).text);
    }
}

static void read_lines(const struct trace *trace, struct sink sink)
{
    const struct log *log = trace->detail;
    struct log_reader *reader = reader_over(log, lines_open(&log->container));
    struct skipped_lines skipped[LINE_KNOWN] = { { 0 } };
    struct id_limits id_limits = { 0 };
    struct headway headway = { 0 };
    /* The table at a log's end only repeats the steps, if there were any. */
    for (bool has_steps = false, wanted = true; wanted && next_message(reader);) {
        if (is_step(reader) &&
            !id_limits_admit(&id_limits,
                             reader->log_entry.tid != NO_ID ? reader->log_entry.tid
                                                            : reader->log_entry.input,
                             reader->log_entry.output)) {
            findings_add(&sink.findings, finding_at(CHECK_PAST_LIMIT, location_nowhere()),
                         "%s: %s, in line %s", path_name(trace->path), id_limits.excess.text,
                         text_count(reader->number).text);
            break;
        }
        if (reader->meaning == LINE_STEP && goes_back(&headway, &reader->log_entry))
            findings_fold(
                &sink.findings, 0,
                finding_at(CHECK_LOG_RESTART,
                           (struct location){ 0, NO_ID, NO_ID, reader->number, UNKNOWN, UNKNOWN }),
                "%s: line %s goes back to earlier work. If a second run begins before it, split "
                "the log there",
                path_name(trace->path), text_count(reader->number).text);
        has_steps |= reader->meaning == LINE_STEP && reader->log_entry.kind == LOG_SEGMENT;
        if (reader->meaning == LINE_STEP || (reader->meaning == LINE_SUMMARY_STEP && !has_steps))
            wanted = sink_take(&sink, &reader->log_entry);
        else if (reader->meaning == LINE_SUMMARY_STEP && sink.sched_log)
            note_table_row(sink.sched_log, &reader->log_entry);
        if (reader->meaning < LINE_KNOWN)
            note_skipped(&skipped[reader->meaning], reader->number);
    }
    id_limits_clear(&id_limits);
    map_clear(&headway.counts);
    map_clear(&headway.starts);
    report_skipped(trace, skipped, reader->number, &sink.findings);
    format_report_text(trace, reader->input.lines, reader->number, &sink.findings);
    if (sink.sched_log)
        log_parser_finish(reader->parser, sink.sched_log);
    sink_finish(&sink, 0, reader->number);
    close_reader(&reader->base);
}

static void scan_log(const struct trace *trace, uint32_t stream, uint32_t part, struct index *index)
{
    (void)stream;
    (void)part;
    read_lines(trace, (struct sink){ trace, .index = index });
}

void log_read_steps(const struct trace *trace, struct sched_log *sched_log)
{
    sched_log->name = "log";
    read_lines(trace, (struct sink){ trace, .sched_log = sched_log });
}

static struct str512 line_text(const struct reader *reader, const struct record *record)
{
    (void)reader;
    struct str64 output = text_id((int64_t)record->size);
    if (record->type == LOG_MARKER)
        return str512_printf("output %s delivers a marker for cpu %s", output.text,
                             text_id((int64_t)record->value).text);
    if (record->type == LOG_IDLE)
        return str512_printf("output %s idles or waits", output.text);
    return str512_printf("output %s runs it from instruction %s", output.text,
                         text_count(record->value).text);
}

static const struct reader_ops reader_ops = {
    .close = close_reader,
    .seek = seek_line,
    .next = next_record,
    .tell = tell_line,
    .text = line_text,
    .problem = problem_of,
};

static struct reader *open_reader(const struct trace *trace, uint32_t stream, uint64_t memory)
{
    const struct log *log = trace->detail;
    struct log_reader *reader = reader_over(log, lines_open(&log->container));
    (void)memory;
    reader->base = (struct reader){ &reader_ops, trace, stream };
    return &reader->base;
}

const struct format format_log = {
    .open = open_log,
    .close = close_log,
    .scan = scan_log,
    .list_skipped = listing_list_skipped,
    .build = listing_build,
    .check_inputs = DYNAMORIO_CHECK_INPUTS,
    .reader_open = open_reader,
};
