/* An event is pending until a line comes that does not belong to it, since its text or its stack
 * may go on in the next lines. */
#include "parser.h"

#include <stdlib.h>
#include <string.h>

#include "duplicates.h"
#include "event_text.h"
#include "line_forms.h"
#include "stack_text.h"

enum {
    LINES_TO_RECOGNISE = 5000, /* a header, or the page around a systrace */
    LINES_TO_FIND_STACK = 16,  /* after the first event */
    LINES_TO_LOOK_AHEAD = 50000,
    MAX_PENDING_LOSSES = 8192,
    NAME_COLUMNS = 16, /* that ftrace pads a thread's name to */
};

/* The start of another line inside an event's text: a loss, or what follows a thread's name in the
 * default layout, in perf's and in the latency format. */
static const char joined_line[] =
    "(?<lost>CPU:\\d+ \\[LOST (?:\\d+ )?EVENTS\\])|"
    "(?<tid>-\\d+ +(?:\\([ \\d-]+\\) +)?\\[\\d{3}\\] +(?:[.\\w]{3,9} +)?\\d+(?:\\.\\d{6,9})?: )|"
    "\\d \\[\\d{3}\\] +\\d+\\.\\d{6,9}: |-\\d+ +\\d[.\\w]{3,12} +\\d+us.?: ";

struct parser {
    struct event_sink *sink;
    struct pattern *patterns[FORM_COUNT];
    struct pattern *joined_line;
    struct event_text *event_text;
    bool has_rounds;    /* perf script keeps the order of the file if it shows the rounds */
    struct map thinned; /* the names of the tracepoints that were sampled */
    enum form form;     /* of the latest event */

    uint64_t line_count;
    uint64_t unread_lines, first_unread_line;
    uint64_t problem_count; /* of lines that a finding names */
    uint64_t event_count;   /* of lines that are events */
    uint64_t promised_events;
    bool counts_ticks; /* by the first event */
    bool has_holes;

    struct strings instances;
    struct map recent_events;           /* for is_duplicate_event */
    VECTOR(struct kernel_event) losses; /* waiting for the next event's time */

    /* The latest event if it is an EVENT_OTHER or perf's, and else an EVENT_NONE. */
    struct kernel_event pending;
    struct str512 pending_text;
    enum cpu_mode pending_mode; /* of ftrace's stack trace */
    struct stack_text *stack;   /* NULL during the scan */
};

struct parser *parser_new(struct event_sink *sink)
{
    struct parser *parser = memory_zeroed(1, sizeof *parser);
    parser->sink = sink;
    parser->event_text = event_text_new(sink);
    parser->thinned.value_size = sizeof(bool);
    parser->pending.kind = EVENT_NONE;
    parser->joined_line = pattern_new_builtin(joined_line, 0);
    parser->stack = sink->chains ? stack_text_new(sink) : NULL;
    forms_compile(parser->patterns);
    return parser;
}

void parser_free(struct parser *parser)
{
    if (!parser)
        return;
    patterns_free(parser->patterns, FORM_COUNT);
    pattern_free(parser->joined_line);
    event_text_free(parser->event_text);
    stack_text_free(parser->stack);
    map_clear(&parser->thinned);
    strings_clear(&parser->instances);
    map_clear(&parser->recent_events);
    free(parser->losses.items);
    free(parser);
}

/* perf script shows that a tracepoint was sampled in its --header, or as a period above 1. The
 * period of sched_stat_runtime and its like is a duration. */
void parser_look_ahead(struct parser *parser, struct pasted_text *input)
{
    struct pattern *sampled = pattern_new_builtin(
        "(?|^# event : name = \\w+:(?<event>\\w+).* type = 2\\b.*"
        "(?:sample_freq \\} = (?:[2-9]|\\d\\d)|, freq = 1)|"
        "\\.\\d{6,9}: +(?:[2-9]|\\d{2,}) +\\w+:(?!sched_stat_)(?<event>\\w{4,}): )",
        0);
    const char *line;
    for (int i = 0; i < LINES_TO_LOOK_AHEAD && (line = pasted_next_line(input)); i++) {
        parser->has_rounds |= pattern_match(parser->patterns[FORM_ROUND], line);
        if (pattern_match(sampled, line))
            map_get_or_add(&parser->thinned,
                           strings_add(parser->sink->strings, pattern_text(sampled, "event").text),
                           NULL);
    }
    pattern_free(sampled);
}

static void report_line(struct parser *parser, const char *cause, const char *text)
{
    parser->problem_count++;
    event_sink_report(parser->sink, CHECK_UNKNOWN_RECORD, "line %s %s: %s",
                      text_count(parser->line_count).text, cause, text_excerpt(text, 200).text);
}

static uint32_t line_comm(struct parser *parser, const struct pattern *pattern)
{
    struct str512 whole = pattern_text(pattern, "name");
    const char *name = skip_log_prefix(whole.text);
    size_t size = strlen(name);
    while (size > 0 && name[size - 1] == ' ')
        size--;
    /* For a name that it does not know, perf writes ":123", and ftrace "<...>". */
    bool is_unknown = parser->form == FORM_PERF ? *name == ':' : *name == '<';
    return is_unknown ? 0 : strings_intern(parser->sink->strings, name, size);
}

static void read_sample(struct parser *parser, const char *name, const char *body,
                        struct kernel_event *event)
{
    char *end;
    uint64_t address = strtoull(body, &end, 16);
    int64_t period = number_in_group(parser->patterns[FORM_PERF], "period");
    event->kind = EVENT_SAMPLE;
    event->type_name = strings_add(parser->sink->strings, name);
    const char *modifiers = strrchr(name, ':');
    if (modifiers && !strchr(modifiers, 'u') != !strchr(modifiers, 'k'))
        event->flags |= EVENT_ONE_MODE;
    event->task_tid = event->tid;
    event->ip = end > body ? address : UNKNOWN;
    event->period = period > 0 ? (uint32_t)min_u64((uint64_t)period, UINT32_MAX) : 0;
    event->period_ns = strstr(name, "-clock") && period <= INT32_MAX ? (int32_t)period : 0;
    if (strstr(name, "faults") || strstr(name, "switches") || strstr(name, "migrations"))
        event->period_ns = NO_ID;
}

static const char *next_line(struct pasted_text *input, char **text)
{
    return input ? pasted_next_line(input) : strsep(text, "\n");
}

struct text_head parser_recognise(struct pasted_text *input, char *text)
{
    struct pattern *patterns[FORM_COUNT];
    struct text_head head = { .kind = TEXT_UNKNOWN };
    enum form form = FORM_COUNT;
    const char *line;
    forms_compile(patterns);
    for (int i = 0; i < LINES_TO_RECOGNISE && (line = next_line(input, &text)); i++) {
        form = form_of(patterns, line);
        if (form <= FORM_PERF || form == FORM_ENTRIES)
            head.kind = form == FORM_PERF ? TEXT_PERF_SCRIPT : TEXT_FTRACE;
        if (form <= FORM_PERF &&
            !is_pseudo_event(form, form_time(patterns[form], &head.counts_ticks), line))
            break;
    }
    for (int i = 0;
         form <= FORM_PERF && i < LINES_TO_FIND_STACK && (line = next_line(input, &text)); i++)
        head.has_stacks |= is_plain_frame(form, line);
    patterns_free(patterns, FORM_COUNT);
    return head;
}

static void flush_losses(struct parser *parser, uint64_t time)
{
    for (size_t i = 0; i < parser->losses.count; i++) {
        parser->losses.items[i].time = time;
        event_sink_add(parser->sink, &parser->losses.items[i], 0);
    }
    parser->losses.count = 0;
}

/* Passes an event on. The tools sort their output, so an event that is out of order was late for
 * that. */
static void add_event(struct parser *parser, struct kernel_event *event)
{
    struct event_sink *sink = parser->sink;
    event_sink_add(sink, event, parser->has_rounds ? sink->flushed : sink->newest);
}

static void flush_pending(struct parser *parser)
{
    if (parser->pending.kind == EVENT_NONE)
        return;
    if (parser->pending.kind == EVENT_OTHER && parser->sink->texts)
        parser->pending.text_id = event_sink_add_text(parser->sink, parser->pending_text.text);
    if (parser->stack)
        parser->pending.chain = stack_text_end(parser->stack);
    add_event(parser, &parser->pending);
    parser->pending.kind = EVENT_NONE;
}

/* Appends to the pending event's text, which only readers keep. */
static void extend_pending_text(struct parser *parser, const char *text)
{
    if (parser->sink->texts)
        str512_append(&parser->pending_text, "%s%s", *parser->pending_text.text ? " " : "",
                      text + strspn(text, " \t"));
}

/* Parses what follows the time. Returns true for a tracer's own line, which has no event name. */
static bool parse_body(struct parser *parser, const char *body, struct kernel_event *event)
{
    const struct pattern *pattern = parser->patterns[parser->form];
    struct str512 name;
    struct str512 system;
    bool has_name = pattern_group(pattern, "event", &name);
    if (!has_name && parser->form != FORM_PERF) {
        event_text_read_tracer_line(parser->event_text, body, event);
        if (event->kind == EVENT_SWITCH)
            event->comm = line_comm(parser, pattern);
        return true;
    }
    if (!has_name) {
        if (!event_text_read_perf_record(parser->event_text, body, event))
            report_line(parser, "has a record whose fields weft cannot read, and is skipped", body);
    } else if (parser->form == FORM_PERF && !pattern_group(pattern, "system", &system)) {
        read_sample(parser, name.text, body, event);
    } else if (!event_text_read_tracepoint(parser->event_text, name.text, body, event)) {
        report_line(
            parser,
            str512_printf("has a %s whose fields weft cannot read, so it is only listed", name.text)
                .text,
            body);
    }
    if (event->kind == EVENT_SAMPLE || event->kind == EVENT_SWITCH_IN ||
        event->kind == EVENT_SWITCH_OUT)
        event->comm = line_comm(parser, pattern);
    return false;
}

/* Returns true if another buffer has had the event. Each instance counts as two buffers: its
 * tracepoints, and its tracer's own lines. */
static bool is_duplicate(struct parser *parser, const struct kernel_event *event,
                         bool is_from_tracer)
{
    struct str512 name;
    if (parser->form == FORM_PERF)
        return false;
    uint32_t instance = pattern_group(parser->patterns[parser->form], "instance", &name)
                            ? strings_add(&parser->instances, name.text)
                            : 0;
    return is_duplicate_event(&parser->recent_events, event, 2 * instance + is_from_tracer);
}

/* Marks the pending event if it is one of ftrace's stack traces. Without its plugin, trace-cmd
 * prints the first frame on that line. */
static void start_stack_trace(struct parser *parser, const char *body)
{
    const char *name = strings_get(parser->sink->strings, parser->pending.type_name);
    bool is_user = text_starts_with(body, "<user stack trace") || strcmp(name, "user_stack") == 0;
    if (!is_user && !text_starts_with(body, "<stack trace") && strcmp(name, "kernel_stack") != 0)
        return;
    parser->pending.flags |= EVENT_TRAILING_CHAIN;
    parser->pending_mode = is_user ? MODE_USER : MODE_KERNEL;
    stack_text_add_ftrace_line(parser->stack, body, parser->pending_mode);
}

static void make_pending(struct parser *parser, const struct kernel_event *event, const char *body)
{
    parser->pending = *event;
    *parser->pending_text.text = '\0';
    if (event->kind == EVENT_OTHER)
        extend_pending_text(parser, body);
    if (parser->stack && parser->form == FORM_PERF)
        stack_text_add_own_frame(parser->stack, body, event->kind != EVENT_SAMPLE);
    else if (parser->stack)
        start_stack_trace(parser, body);
}

static void take_event(struct parser *parser, const char *line)
{
    const struct pattern *pattern = parser->patterns[parser->form];
    const char *body = line + pattern_match_end(pattern);
    struct kernel_event event = event_blank(EVENT_NONE);
    bool is_ticks;
    flush_pending(parser);
    event.time = form_time(pattern, &is_ticks);
    if (is_pseudo_event(parser->form, event.time, body))
        return;
    if (parser->event_count++ == 0)
        parser->counts_ticks = is_ticks;
    if (is_ticks != parser->counts_ticks) {
        report_line(parser, "has another clock than the first event, and is skipped", line);
        return;
    }
    event.cpu = (int32_t)number_in_group(pattern, "cpu");
    event.tid = (int32_t)number_in_group(pattern, "tid");
    event.pid = (int32_t)number_in_group(pattern, "pid");
    bool is_from_tracer = parse_body(parser, body, &event);
    event.context = (uint8_t)form_context(pattern, event.kind);
    if (event.kind == EVENT_NONE)
        return;
    if (map_find(&parser->thinned, event.type_name))
        event.flags |= EVENT_THINNED;
    flush_losses(parser, event.time);
    if (is_duplicate(parser, &event, is_from_tracer))
        return;
    if (parser->form != FORM_PERF)
        event_sink_expect_trailing_chains(parser->sink);
    if (event.kind == EVENT_OTHER || (parser->form == FORM_PERF && event_is_record(&event)))
        make_pending(parser, &event, body);
    else
        add_event(parser, &event);
}

/* Queues a loss until the next event, whose time is the end of the hole. */
static void add_loss(struct parser *parser, int64_t cpu, uint64_t count)
{
    flush_pending(parser);
    if (parser->losses.count == MAX_PENDING_LOSSES)
        flush_losses(parser, parser->sink->newest);
    VECTOR_PUSH(&parser->losses, event_lost((int32_t)cpu, 0, count));
    parser->sink->reports_loss = true;
}

static void take_lost_line(struct parser *parser, const struct pattern *pattern)
{
    static const char *const groups[] = { "lost", "dropped", "records" };
    uint64_t count = UNKNOWN;
    for (size_t i = 0; i < LENGTH(groups); i++)
        count = min_u64(count, (uint64_t)number_in_group(pattern, groups[i]));
    parser->has_holes = true;
    add_loss(parser, number_in_group(pattern, "cpu"), count);
}

static void take_header(struct parser *parser, const struct pattern *pattern)
{
    uint64_t kept = (uint64_t)number_in_group(pattern, "kept");
    uint64_t written = (uint64_t)number_in_group(pattern, "written");
    parser->promised_events = sat_add(parser->promised_events, kept);
    parser->sink->reports_loss = true;
    if (written > kept)
        add_loss(parser, NO_ID, written - kept);
}

/* After a line that is not read, perf's frames may be those of another event. */
static void end_call_chain(struct parser *parser)
{
    if (parser->form == FORM_PERF)
        flush_pending(parser);
}

static void take_call_chain_line(struct parser *parser, const char *line, bool has_end)
{
    if (parser->pending.kind == EVENT_NONE)
        return;
    parser->pending.flags |= EVENT_HAS_CHAIN;
    /* A line that is cut may end in a part of a name. */
    if (parser->stack && (has_end || line[strlen(line) - 1] == ')'))
        stack_text_add_perf_line(parser->stack, line);
}

/* Takes a line that is no event. A stack and a message of several lines belong to the event before
 * them. */
static void take_other_line(struct parser *parser, enum form form, const char *line, bool has_end)
{
    if (form == FORM_CALL_CHAIN && parser->form == FORM_PERF) {
        take_call_chain_line(parser, line, has_end);
        return;
    }
    if (form == FORM_STACK_FRAME && parser->pending.flags & EVENT_TRAILING_CHAIN &&
        parser->pending.kind == EVENT_OTHER) {
        line = strstr(line, "=> ");
        stack_text_append(&parser->pending_text, line);
        stack_text_add_ftrace_line(parser->stack, line, parser->pending_mode);
        return;
    }
    if (parser->pending.kind == EVENT_OTHER &&
        (form == FORM_STACK_FRAME || *line == ' ' || *line == '\t')) {
        extend_pending_text(parser, line);
        return;
    }
    end_call_chain(parser);
    parser->problem_count++;
    if (parser->unread_lines++ == 0)
        parser->first_unread_line = parser->line_count;
}

/* Returns true if a last line without its line feed seems cut. All these tools end every line, but
 * a paste can lose the last line feed, so a line passes if it parses and goes on past the event's
 * name. */
static bool looks_cut(const struct parser *parser, enum form form, const char *line)
{
    if (form <= FORM_PERF)
        return !line[pattern_match_end(parser->patterns[form])] ||
               (parser->event_count < parser->promised_events && parser->problem_count == 0);
    return *line == ' ' && form != FORM_STACK_FRAME;
}

/* Takes a line that the pattern of `form` has just matched. */
static void take_matched_line(struct parser *parser, enum form form, const char *line, bool has_end)
{
    const struct pattern *pattern = form < FORM_COUNT ? parser->patterns[form] : NULL;
    uint64_t problems_before = parser->problem_count;
    bool follows_event = parser->event_count > 0;
    if (form <= FORM_PERF) {
        parser->form = form;
        take_event(parser, line);
    } else if (form == FORM_LOST) {
        take_lost_line(parser, pattern);
    } else if (form == FORM_STARTED) {
        add_loss(parser, number_in_group(pattern, "cpu"), 0);
    } else if (form == FORM_ENTRIES) {
        take_header(parser, pattern);
    } else if (form == FORM_ROUND) {
        flush_pending(parser);
        event_sink_end_round(parser->sink);
    } else if (form == FORM_UNREADABLE_EVENT) {
        end_call_chain(parser);
        report_line(parser, "is an event in a layout that weft does not know, and is skipped",
                    line);
    } else if (form != FORM_NO_DATA) {
        take_other_line(parser, form, line, has_end);
    }
    if (!has_end && follows_event &&
        (parser->problem_count > problems_before || looks_cut(parser, form, line)))
        event_sink_report(parser->sink, CHECK_CUT_FILE, "the text is cut short in line %s",
                          text_count(parser->line_count).text);
}

static enum form match_line(struct parser *parser, const char *line)
{
    if (is_plain_frame(parser->form, line))
        return parser->form == FORM_PERF ? FORM_CALL_CHAIN : FORM_STACK_FRAME;
    if (!*line)
        return FORM_NO_DATA;
    /* One tool has written them all, so the latest form is by far the likeliest. */
    return pattern_match(parser->patterns[parser->form], line) ? parser->form
                                                               : form_of(parser->patterns, line);
}

/* Returns true for a trace marker. The kernel ends its line, so all of that is the marker's
 * text. */
static bool is_marker(const struct pattern *pattern)
{
    struct str512 name = pattern_text(pattern, "event");
    return strstr(name.text, "tracing_mark_write") || text_is_one_of(name.text, "print 0");
}

/* A trace_printk without a line feed has the next event on its line. Returns where that starts, or
 * 0. Where the layout does not show the start, the line is reported. */
static size_t find_joined_line(struct parser *parser, enum form form, const char *line)
{
    if (form > FORM_PERF)
        return 0;
    size_t body = pattern_match_end(parser->patterns[form]);
    if (!strchr(line + body, ':') || !pattern_match_from(parser->joined_line, line, body) ||
        is_marker(parser->patterns[form]))
        return 0;
    size_t start = pattern_match_start(parser->joined_line);
    if (*pattern_text(parser->joined_line, "lost").text)
        return start;
    if (form == FORM_FTRACE && *pattern_text(parser->joined_line, "tid").text &&
        start >= body + NAME_COLUMNS)
        return start - NAME_COLUMNS;
    report_line(parser, "has a second event after the first, and that is skipped", line + body);
    return 0;
}

void parser_take_line(struct parser *parser, const char *line, bool has_end)
{
    enum form form = match_line(parser, line);
    parser->line_count++;
    for (size_t length; (length = find_joined_line(parser, form, line)) > 0;) {
        char *first = memory_printf("%.*s", (int)length, line);
        take_matched_line(parser, match_line(parser, first), first, true);
        free(first);
        line += length;
        form = match_line(parser, line);
    }
    take_matched_line(parser, form, line, has_end);
}

void parser_finish(struct parser *parser)
{
    struct event_sink *sink = parser->sink;
    flush_pending(parser);
    flush_losses(parser, sink->newest);
    /* Where the buffer was overwritten as it was read, the text itself says what is missing. */
    if (parser->event_count + parser->problem_count < parser->promised_events &&
        !parser->has_holes) {
        sink->reports_loss = false;
        event_sink_report(sink, CHECK_LOST_EVENTS,
                          "its header announces %s, but the text has %s: it was cut or filtered",
                          text_counted(parser->promised_events, "event").text,
                          text_count(parser->event_count).text);
    }
    if (parser->unread_lines > 0) {
        event_sink_report(
            sink, CHECK_UNREAD_LINES, "weft does not understand %s of its %s; the first is line %s",
            text_count(parser->unread_lines).text, text_counted(parser->line_count, "line").text,
            text_count(parser->first_unread_line).text);
        sink->findings.items[sink->findings.count - 1].count = parser->unread_lines;
    }
}
