/* A line starts with a thread's name, which may hold anything. So nothing is split at blanks: each
 * form is anchored on the whole run from the tid to the time. */
#include "parser.h"

#include <stdlib.h>
#include <string.h>

#include "duplicates.h"
#include "event_text.h"

enum {
    LINES_TO_RECOGNISE = 5000, /* a header, or the page around a systrace */
    LINES_TO_LOOK_AHEAD = 50000,
    MAX_PENDING_LOSSES = 8192,
    NAME_COLUMNS = 16, /* that ftrace pads a thread's name to */
};

/* The forms of a line, in the order in which they are tried. */
enum form {
    FORM_FTRACE,
    FORM_LATENCY,
    FORM_PERF,
    FORM_LOST,
    FORM_ENTRIES,
    FORM_STARTED,
    FORM_ROUND,
    FORM_STACK_FRAME,
    FORM_CALL_CHAIN,
    FORM_UNREADABLE_EVENT,
    FORM_NO_DATA,
    FORM_COUNT,
};

/* `trace-cmd report` starts an instance's lines with its name. */
#define INSTANCE "^ *+(?:(?<instance>\\S++)(?<=:) ++)?"

/* Events are read behind a prefix such as dmesg's, so the lines about losses must be too. */
#define ANY_PREFIX "(?<!\\S)"

/* A tid of -1 is perf's, for a thread that has exited. */
#define FTRACE_THREAD INSTANCE "(?<name>" ANY_LONG_NAME ")-(?<tid>\\d+)(?<![ /]-1) +"
#define FLAGS "(?<flags>[.A-Za-z][.\\w]{2,8})"
#define SECONDS "(?<seconds>\\d+)\\.(?<fraction>\\d+)"

/* Tracers print their own entries with no event's name. perf's "sched:sched_switch" is not one. */
#define FTRACE_EVENT                                                                         \
    ":(?: ++|$)(?:\\(\\+\\d+\\) +)?(?!\\w+:[a-z]\\w*: )(?:(?<event>[A-Za-z_][\\w.]*+|0(?=: " \
    "))(?::|(?!=)) *)?"

/* A time, a thread with its cpu, a scheduler event, or the columns of function_graph. */
#define PART_OF_EVENT \
    "\\d\\.\\d{6,9}:|\\dus.?: |-\\d+ +\\[\\d+\\]|\\bsched_\\w+: | ==> |\\d\\) .{0,80} \\| "

static const char *const expressions[FORM_COUNT] = {
    [FORM_FTRACE] = FTRACE_THREAD "(?:\\( *(?:(?<pid>\\d+)|-+)\\) +)?\\[(?<cpu>\\d+)\\] *"
                                  "(?:" FLAGS " +)?(?:" SECONDS "|(?<ticks>\\d+))" FTRACE_EVENT,
    [FORM_LATENCY] = FTRACE_THREAD "(?<cpu>\\d+)" FLAGS " +(?:(?<microseconds>\\d+)us.?|" SECONDS
                                   "|(?<ticks>\\d+))" FTRACE_EVENT,
    /* -F adds the mode and the time of day, and can drop the name or the tid. "sched:sched_switch:"
     * is a tracepoint, and "cycles:ppp:" a counter with modifiers. */
    [FORM_PERF] =
        "^(?:(?=(?: {0,7}| {17,})[\\d/]{1,15} +[\\[\\d])(?! *\\d+ +-?[\\d/]+ ) *| "
        "*(?<name>" ANY_NAME "?) +)"
        "(?:(?:(?<pid>-?\\d+)/)?(?<tid>-?\\d+) +|(?=\\[\\d))"
        "(?:\\[(?<cpu>-?\\d+)\\] +)?(?:[KUHGgMESp]+ +)?(?:[\\d-]{10} [\\d:.]+ +)?" SECONDS ": +"
        "(?:(?=PERF_RECORD_)|(?:(?<period>\\d+) +)?"
        "(?:(?<system>\\w+):(?![ukhpPGHDSWe]+:))?(?<event>[A-Za-z]\\S*):(?: +|$))",
    [FORM_LOST] = ANY_PREFIX "(?:CPU: ?(?<cpu>\\d+) \\[(?:LOST (?:(?<lost>\\d+) )?EVENTS|"
                             "(?:(?<dropped>\\d+) )?EVENTS DROPPED)|"
                             "PERF_RECORD_LOST lost (?<records>\\d+))",
    [FORM_ENTRIES] = ANY_PREFIX "#.*(?:entries-written: | us, #)(?<kept>\\d+)/(?<written>\\d+)",
    [FORM_STARTED] = ANY_PREFIX "#+ CPU (?<cpu>\\d+) buffer started",
    [FORM_ROUND] = "^PERF_RECORD_FINISHED_ROUND",
    [FORM_STACK_FRAME] = "^ *=> ",
    /* perf's addresses, and the source lines of -F +srcline. */
    [FORM_CALL_CHAIN] =
        "^(?:\\t|\\s+[0-9a-f]+(?: \\S++| .*\\))? *$|  \\S+(?::\\d+|\\])(?: \\(inlined\\))?$)",
    [FORM_UNREADABLE_EVENT] = "^(?!#).*?(?:" PART_OF_EVENT ")",
    [FORM_NO_DATA] = "^(?:#|\\s*$|PERF_RECORD_|cpus=\\d|version = \\d|CPU \\d+ is empty|TRACE:$)",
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

    /* The latest event if it is an EVENT_OTHER, whose text may go on in the next lines. */
    struct kernel_event pending;
    struct str512 pending_text;
};

static enum form form_of(struct pattern *const *patterns, const char *line)
{
    enum form form = 0;
    while (form < FORM_COUNT && !pattern_match(patterns[form], line))
        form++;
    return form;
}

struct parser *parser_new(struct event_sink *sink)
{
    struct parser *parser = memory_zeroed(1, sizeof *parser);
    parser->sink = sink;
    parser->event_text = event_text_new(sink->strings);
    parser->thinned.value_size = sizeof(bool);
    parser->pending.kind = EVENT_NONE;
    parser->joined_line = pattern_new_builtin(joined_line, 0);
    patterns_compile(parser->patterns, expressions, FORM_COUNT, 0);
    return parser;
}

void parser_free(struct parser *parser)
{
    if (!parser)
        return;
    patterns_free(parser->patterns, FORM_COUNT);
    pattern_free(parser->joined_line);
    event_text_free(parser->event_text);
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

/* Returns a line's time. It computes in integers, since a double cannot hold nanoseconds since a
 * boot of months ago. */
static uint64_t time_in(const struct pattern *pattern, bool *is_ticks)
{
    struct str512 fraction;
    *is_ticks = false;
    if (!pattern_group(pattern, "fraction", &fraction)) {
        int64_t ticks = number_in_group(pattern, "ticks");
        *is_ticks = ticks != NO_ID;
        return *is_ticks ? (uint64_t)ticks
                         : sat_mul((uint64_t)number_in_group(pattern, "microseconds"), 1000);
    }
    uint64_t ns = 0;
    for (size_t i = 0, digits = strlen(fraction.text); i < 9; i++)
        ns = ns * 10 + (i < digits ? (uint64_t)(fraction.text[i] - '0') : 0);
    return sat_add(sat_mul((uint64_t)number_in_group(pattern, "seconds"), NS_PER_SECOND), ns);
}

/* Returns the context in a line's flags. Its position varies with the kernel, but no other flag has
 * one of its letters. */
static enum event_context context_in(const struct pattern *pattern, enum event_kind kind)
{
    struct str512 flags;
    if (!pattern_group(pattern, "flags", &flags))
        return CONTEXT_UNKNOWN;
    if (strpbrk(flags.text, "zZ"))
        return CONTEXT_NMI;
    if (strpbrk(flags.text, "hH"))
        return CONTEXT_HARDIRQ;
    if (strchr(flags.text, 's'))
        return CONTEXT_SOFTIRQ;
    /* The kernel wakes a thread with interrupts off, which is a flag. Converters that lack the
     * flags print only dots. */
    bool is_placeholder = kind == EVENT_WAKE && !flags.text[strspn(flags.text, ".")];
    return is_placeholder ? CONTEXT_UNKNOWN : CONTEXT_TASK;
}

/* Skips the prefix that syslog or dmesg puts before each name of a buffer that was dumped to the
 * kernel's log. */
static const char *skip_log_prefix(const char *name)
{
    static const char syslog_end[] = " kernel: ";
    const char *syslog = strstr(name, syslog_end);
    name = syslog ? syslog + strlen(syslog_end) : name;
    size_t stamp = *name == '[' ? 1 + strspn(name + 1, " 0123456789.") : 0;
    if (stamp > strlen("[0.000000") && name[stamp] == ']')
        return text_skip_blanks(name + stamp + 1);
    return syslog ? text_skip_blanks(name) : name;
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
    event->period_ns = strstr(name, "-clock") && period <= INT32_MAX ? (int32_t)period : 0;
    if (strstr(name, "faults") || strstr(name, "switches") || strstr(name, "migrations"))
        event->period_ns = NO_ID;
}

/* Returns true for a line that a tool has added with a made-up time: systrace's clock-sync line at
 * time 0, and the totals of `perf record --off-cpu`, which are stamped from 2^64 - 2^32 ns on. */
static bool is_pseudo_event(enum form form, uint64_t time, const char *body)
{
    if (form == FORM_PERF)
        return time > UINT64_MAX - UINT32_MAX - 1000;
    return form == FORM_FTRACE && time == 0 && strstr(body, "trace_event_clock_sync:");
}

struct text_head parser_recognise(struct pasted_text *input, char *text)
{
    struct pattern *patterns[FORM_COUNT];
    struct text_head head = { TEXT_UNKNOWN, false };
    const char *line;
    patterns_compile(patterns, expressions, FORM_COUNT, 0);
    for (int i = 0;
         i < LINES_TO_RECOGNISE && (line = input ? pasted_next_line(input) : strsep(&text, "\n"));
         i++) {
        enum form form = form_of(patterns, line);
        if (form <= FORM_PERF || form == FORM_ENTRIES)
            head.kind = form == FORM_PERF ? TEXT_PERF_SCRIPT : TEXT_FTRACE;
        if (form <= FORM_PERF &&
            !is_pseudo_event(form, time_in(patterns[form], &head.counts_ticks), line))
            break;
    }
    patterns_free(patterns, FORM_COUNT);
    return head;
}

static void flush_losses(struct parser *parser, uint64_t time)
{
    for (size_t i = 0; i < parser->losses.count; i++) {
        parser->losses.items[i].time = time;
        sorter_add(parser->sink->sorter, &parser->losses.items[i]);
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
    parser->pending.text_id = event_sink_add_text(parser->sink, parser->pending_text.text);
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

static void take_event(struct parser *parser, const char *line)
{
    const struct pattern *pattern = parser->patterns[parser->form];
    const char *body = line + pattern_match_end(pattern);
    struct kernel_event event = event_blank(EVENT_NONE);
    bool is_ticks;
    flush_pending(parser);
    event.time = time_in(pattern, &is_ticks);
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
    event.context = (uint8_t)context_in(pattern, event.kind);
    if (event.kind == EVENT_NONE)
        return;
    if (map_find(&parser->thinned, event.type_name))
        event.flags |= EVENT_THINNED;
    flush_losses(parser, event.time);
    if (is_duplicate(parser, &event, is_from_tracer))
        return;
    if (event.kind != EVENT_OTHER) {
        add_event(parser, &event);
        return;
    }
    parser->pending = event;
    *parser->pending_text.text = '\0';
    extend_pending_text(parser, body);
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

/* Takes a line that is no event. A stack trace and a message of several lines belong to the event
 * before them, and perf's call chains are skipped. */
static void take_other_line(struct parser *parser, enum form form, const char *line)
{
    if (form == FORM_CALL_CHAIN && parser->form == FORM_PERF)
        return;
    if (parser->pending.kind != EVENT_NONE &&
        (form == FORM_STACK_FRAME || *line == ' ' || *line == '\t')) {
        extend_pending_text(parser, line);
        return;
    }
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
        report_line(parser, "is an event in a layout that weft does not know, and is skipped",
                    line);
    } else if (form != FORM_NO_DATA) {
        take_other_line(parser, form, line);
    }
    if (!has_end && follows_event &&
        (parser->problem_count > problems_before || looks_cut(parser, form, line)))
        event_sink_report(parser->sink, CHECK_CUT_FILE, "the text is cut short in line %s",
                          text_count(parser->line_count).text);
}

static enum form match_line(struct parser *parser, const char *line)
{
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
                          "its header promises %s, but the text has %s: it was cut or filtered",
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
