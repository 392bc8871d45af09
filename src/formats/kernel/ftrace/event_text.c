#include "event_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "../interrupts.h"

/* clang-format off */

/* `trace-cmd report -R` spells some names byte by byte. */
#define NAME(group) "(?<" group ">ARRAY\\[[^]]*\\]|" ANY_LONG_NAME ")"
#define PRIO(group) "(?<" group ">-?\\d+)"

/* libtraceevent prints the plain fields of an event whose "print fmt" is too new for it. */
#define FIELDS "^(?:\\[FAILED TO PARSE\\] +)?"
#define TASK FIELDS "comm=" NAME("comm") " pid=(?<tid>\\d+) "
#define SHORT_TASK NAME("comm") ":(?<tid>\\d+) \\[" PRIO("prio") "\\]"
#define SHORT_NEXT NAME("next_comm") ":(?<operand>\\d+) \\[" PRIO("next_prio") "\\]"

/* Before Linux 3.0, an attempt to wake a thread that was still queued was traced too. */
#define SUCCESS "(?: success=(?:(?<failed>0)|\\d+))?"

enum body_source {
    FROM_TRACEPOINT,
    FROM_TRACER,
    FROM_PERF_RECORD,
};

/* For each tracepoint: the kernel's wording, that of Linux 2.6.31 and 2.6.32, and that of
 * libtraceevent's plugin. */
static const struct form {
    enum body_source source;
    enum event_kind kind;
    const char *expression;
} forms[] = {
    { FROM_TRACEPOINT, EVENT_SWITCH,
      FIELDS "prev_comm=" NAME("comm") " prev_pid=(?<tid>\\d+) prev_prio=" PRIO("prio")
      " prev_state=(?<state>\\S+) (?:==> )?next_comm=" NAME("next_comm")
      " next_pid=(?<operand>\\d+) next_prio=" PRIO("next_prio") },
    { FROM_TRACEPOINT, EVENT_SWITCH, "^task " SHORT_TASK " \\((?<state>\\S+)\\) ==> " SHORT_NEXT },
    { FROM_TRACEPOINT, EVENT_SWITCH, "^" SHORT_TASK " (?<state>\\S+) ==> " SHORT_NEXT },
    { FROM_TRACEPOINT, EVENT_WAKE,
      TASK "prio=" PRIO("prio") SUCCESS "(?:.*? target_cpu=(?<operand>\\d+)| *$)" },
    { FROM_TRACEPOINT, EVENT_WAKE, "^task " SHORT_TASK SUCCESS "(?: \\[(?<operand>\\d+)\\])? *$" },
    { FROM_TRACEPOINT, EVENT_WAKE, "^" SHORT_TASK SUCCESS ".*?CPU:(?<operand>\\d+)" },
    { FROM_TRACEPOINT, EVENT_MIGRATE,
      TASK "prio=" PRIO("prio") ".*? orig_cpu=(?<value>\\d+) dest_cpu=(?<operand>\\d+)" },
    { FROM_TRACEPOINT, EVENT_MIGRATE,
      "^task " SHORT_TASK " from: (?<value>\\d+) +to: (?<operand>\\d+)" },
    { FROM_TRACEPOINT, EVENT_RUNTIME, TASK "runtime=(?<value>\\d+)" },
    { FROM_TRACEPOINT, EVENT_RUNTIME,
      "^task: " NAME("comm") ":(?<tid>\\d+) runtime: (?<value>\\d+)" },

    /* "610:120:R   + [001]  700: 19:R servo", and the same with "==>". */
    { FROM_TRACER, EVENT_WAKE,
      "^\\d+: *-?\\d+:\\S +\\+ \\[(?<operand>\\d+)\\] +(?<tid>\\d+): *" PRIO("prio")
      ":\\S(?: <\\.\\.\\.>| (?<comm>.*?))? *$" },
    { FROM_TRACER, EVENT_SWITCH,
      "^(?<tid>\\d+): *" PRIO("prio") ":(?<state>\\S) ==> \\[\\d+\\] +(?<operand>\\d+): *"
      PRIO("next_prio") ":\\S(?: <\\.\\.\\.>| (?<next_comm>.*?))? *$" },

    { FROM_PERF_RECORD, EVENT_SWITCH_OUT, "^PERF_RECORD_SWITCH\\w* OUT(?<preempted> preempt)?" },
    { FROM_PERF_RECORD, EVENT_SWITCH_IN, "^PERF_RECORD_SWITCH\\w* IN" },
    { FROM_PERF_RECORD, EVENT_LOST, "^PERF_RECORD_LOST(?: lost (?<value>\\d+)|\\b)" },
    { FROM_PERF_RECORD, EVENT_COMM,
      "^PERF_RECORD_COMM(?<exec> exec)?: " NAME("comm") ":(?<pid>-?\\d+)/(?<tid>-?\\d+)" },
    { FROM_PERF_RECORD, EVENT_FORK,
      "^PERF_RECORD_FORK\\((?<pid>-?\\d+):(?<tid>-?\\d+)\\):\\(-?\\d+:(?<operand>-?\\d+)\\)" },
    { FROM_PERF_RECORD, EVENT_EXIT, "^PERF_RECORD_EXIT\\((?<pid>-?\\d+):(?<tid>-?\\d+)\\)" },
    { FROM_PERF_RECORD, EVENT_NONE, "^PERF_RECORD_(?!SWITCH|COMM\\b|FORK|EXIT)" },
};

/* clang-format on */

struct event_text {
    struct strings *strings;
    struct markers *markers; /* or NULL */
    struct pattern *patterns[LENGTH(forms)];
};

struct event_text *event_text_new(const struct event_sink *sink)
{
    struct event_text *parser = memory_zeroed(1, sizeof *parser);
    parser->strings = sink->strings;
    parser->markers = sink->markers;
    for (size_t i = 0; i < LENGTH(forms); i++)
        parser->patterns[i] = pattern_new_builtin(forms[i].expression, 0);
    return parser;
}

void event_text_free(struct event_text *parser)
{
    patterns_free(parser->patterns, LENGTH(forms));
    free(parser);
}

int64_t number_in_group(const struct pattern *pattern, const char *group)
{
    struct str512 text;
    return pattern_group(pattern, group, &text) ? strtoll(text.text, NULL, 10) : NO_ID;
}

static uint32_t name_in_group(struct strings *strings, const struct pattern *pattern,
                              const char *group)
{
    static const char array_prefix[] = "ARRAY[";
    enum {
        MAX_COMM_BYTES = 24 /* anything longer is a name's bytes in hexadecimal */
    };
    struct str512 text;
    if (!pattern_group(pattern, group, &text))
        return 0;
    size_t size = strlen(text.text);
    if (text_starts_with(text.text, array_prefix) && size > MAX_COMM_BYTES) {
        size = 0;
        for (char *at = text.text + strlen(array_prefix); isxdigit((unsigned char)*at);
             at += strspn(at, ", "))
            text.text[size++] = (char)strtoul(at, &at, 16);
    }
    return strings_intern(strings, text.text, size);
}

static void read_state(struct strings *strings, const struct pattern *pattern,
                       struct kernel_event *event)
{
    struct str512 text = pattern_text(pattern, "state");
    char *end;
    uint64_t number = strtoull(text.text, &end, 0);
    struct str64 state = *end ? str64_printf("%s", text.text) : event_state_name(number);
    event->prev_state = strings_add(strings, state.text);
    event->flags |= *state.text == 'R' ? EVENT_RUNNABLE : 0;
}

static void read_match(struct strings *strings, const struct pattern *pattern,
                       struct kernel_event *event)
{
    event->task_tid = (int32_t)number_in_group(pattern, "tid");
    event->comm = name_in_group(strings, pattern, "comm");
    event->prio = (int16_t)number_in_group(pattern, "prio");
    event->operand = (int32_t)number_in_group(pattern, "operand");
    event->value = (uint64_t)number_in_group(pattern, "value");
    if (event->kind != EVENT_SWITCH)
        return;
    event->next_comm = name_in_group(strings, pattern, "next_comm");
    event->next_prio = (int16_t)number_in_group(pattern, "next_prio");
    read_state(strings, pattern, event);
}

/* Parses a text by the first form that matches it, and returns that form's pattern or NULL. For a
 * tracepoint, the event's kind is already set from its name. */
static const struct pattern *parse_by_forms(struct event_text *parser, enum body_source source,
                                            const char *text, struct kernel_event *event)
{
    for (size_t i = 0; i < LENGTH(forms); i++) {
        if (forms[i].source == source &&
            (source != FROM_TRACEPOINT || forms[i].kind == event->kind) &&
            pattern_match(parser->patterns[i], text)) {
            event->kind = (uint8_t)forms[i].kind;
            read_match(parser->strings, parser->patterns[i], event);
            return parser->patterns[i];
        }
    }
    return NULL;
}

/* Returns the function in "caller=msleep+0x18/0x24". */
static uint32_t read_caller(struct strings *strings, const char *fields)
{
    const char *caller = strstr(fields, "caller=");
    caller = caller ? caller + strlen("caller=") : "";
    return strings_intern(strings, caller, strcspn(caller, "+ "));
}

bool event_text_read_tracepoint(struct event_text *parser, const char *name, const char *body,
                                struct kernel_event *event)
{
    /* trace-cmd gives the wakeup tracers' lines a name. */
    if (strcmp(name, "wakeup") == 0 || strcmp(name, "context_switch") == 0) {
        event_text_read_tracer_line(parser, body, event);
        if (event->kind != EVENT_OTHER)
            return true;
    }
    event->kind = (uint8_t)event_kind_by_name(name);
    event->type_name = strings_add(parser->strings, name);
    if (event->kind == EVENT_OTHER) {
        interrupt_read_text(name, body, parser->strings, event);
        if (parser->markers && event->handler == HANDLER_NONE)
            markers_read_text(parser->markers, name, body, event);
        if (event->track_event == TRACK_BLOCKED_REASON)
            event->comm = read_caller(parser->strings, body);
        return true;
    }
    const struct pattern *pattern = parse_by_forms(parser, FROM_TRACEPOINT, body, event);
    if (!pattern || (event->kind == EVENT_WAKE && *pattern_text(pattern, "failed").text))
        event->kind = EVENT_OTHER;
    if (event->kind == EVENT_WAKE)
        event->stages = event_wake_stages(name);
    return pattern != NULL;
}

void event_text_read_tracer_line(struct event_text *parser, const char *body,
                                 struct kernel_event *event)
{
    event->kind = EVENT_OTHER;
    parse_by_forms(parser, FROM_TRACER, body, event);
    if (event->kind == EVENT_WAKE)
        event->stages = STAGE_WAKEUP;
    /* The wakeup tracers write their lines from these tracepoints. */
    const char *name = event->kind == EVENT_SWITCH ? "sched_switch"
                       : event->kind == EVENT_WAKE ? "sched_wakeup"
                                                   : "tracer";
    event->type_name = strings_add(parser->strings, name);
}

bool event_text_read_perf_record(struct event_text *parser, const char *text,
                                 struct kernel_event *event)
{
    event->kind = EVENT_NONE;
    const struct pattern *pattern = parse_by_forms(parser, FROM_PERF_RECORD, text, event);
    if (!pattern)
        return false;
    if (*pattern_text(pattern, "exec").text)
        event->flags |= EVENT_EXEC;
    if (event->kind > EVENT_SWITCH_IN) {
        event->pid = (int32_t)number_in_group(pattern, "pid");
        return true;
    }
    event->task_tid = event->tid;
    event->type_name = strings_add(parser->strings, "switch");
    if (*pattern_text(pattern, "preempted").text)
        event->flags |= EVENT_RUNNABLE;
    return true;
}
