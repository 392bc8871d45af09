#include "event_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "../interrupts.h"

/* clang-format off */

/* `trace-cmd report -R` spells some names byte by byte. */
#define NAME(group) "(?<" group ">ARRAY\\[[^]]*\\]|" ANY_LONG_NAME ")"
#define PRIORITY(group) "(?<" group ">-?\\d+)"

/* libtraceevent prints the plain fields of an event whose "print fmt" is too new for it. */
#define FIELDS "^(?:\\[FAILED TO PARSE\\] +)?"
#define SUBJECT FIELDS "comm=" NAME("name") " pid=(?<tid>\\d+) "
#define SHORT_SUBJECT NAME("name") ":(?<tid>\\d+) \\[" PRIORITY("priority") "\\]"
#define SHORT_OTHER NAME("other_name") ":(?<other>\\d+) \\[" PRIORITY("other_priority") "\\]"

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
      FIELDS "prev_comm=" NAME("name") " prev_pid=(?<tid>\\d+) prev_prio=" PRIORITY("priority")
      " prev_state=(?<state>\\S+) (?:==> )?next_comm=" NAME("other_name")
      " next_pid=(?<other>\\d+) next_prio=" PRIORITY("other_priority") },
    { FROM_TRACEPOINT, EVENT_SWITCH, "^task " SHORT_SUBJECT " \\((?<state>\\S+)\\) ==> " SHORT_OTHER },
    { FROM_TRACEPOINT, EVENT_SWITCH, "^" SHORT_SUBJECT " (?<state>\\S+) ==> " SHORT_OTHER },
    { FROM_TRACEPOINT, EVENT_WAKE,
      SUBJECT "prio=" PRIORITY("priority") SUCCESS "(?:.*? target_cpu=(?<other>\\d+)| *$)" },
    { FROM_TRACEPOINT, EVENT_WAKE, "^task " SHORT_SUBJECT SUCCESS "(?: \\[(?<other>\\d+)\\])? *$" },
    { FROM_TRACEPOINT, EVENT_WAKE, "^" SHORT_SUBJECT SUCCESS ".*?CPU:(?<other>\\d+)" },
    { FROM_TRACEPOINT, EVENT_MIGRATE,
      SUBJECT "prio=" PRIORITY("priority") ".*? orig_cpu=(?<value>\\d+) dest_cpu=(?<other>\\d+)" },
    { FROM_TRACEPOINT, EVENT_MIGRATE,
      "^task " SHORT_SUBJECT " from: (?<value>\\d+) +to: (?<other>\\d+)" },
    { FROM_TRACEPOINT, EVENT_RUNTIME, SUBJECT "runtime=(?<value>\\d+)" },
    { FROM_TRACEPOINT, EVENT_RUNTIME,
      "^task: " NAME("name") ":(?<tid>\\d+) runtime: (?<value>\\d+)" },

    /* "610:120:R   + [001]  700: 19:R servo", and the same with "==>". */
    { FROM_TRACER, EVENT_WAKE,
      "^\\d+: *-?\\d+:\\S +\\+ \\[(?<other>\\d+)\\] +(?<tid>\\d+): *" PRIORITY("priority")
      ":\\S(?: <\\.\\.\\.>| (?<name>.*?))? *$" },
    { FROM_TRACER, EVENT_SWITCH,
      "^(?<tid>\\d+): *" PRIORITY("priority") ":(?<state>\\S) ==> \\[\\d+\\] +(?<other>\\d+): *"
      PRIORITY("other_priority") ":\\S(?: <\\.\\.\\.>| (?<other_name>.*?))? *$" },

    { FROM_PERF_RECORD, EVENT_SWITCH_OUT, "^PERF_RECORD_SWITCH\\w* OUT(?<preempted> preempt)?" },
    { FROM_PERF_RECORD, EVENT_SWITCH_IN, "^PERF_RECORD_SWITCH\\w* IN" },
    { FROM_PERF_RECORD, EVENT_LOSS, "^PERF_RECORD_LOST(?: lost (?<value>\\d+)|\\b)" },
    { FROM_PERF_RECORD, EVENT_NAME,
      "^PERF_RECORD_COMM(?<exec> exec)?: " NAME("name") ":(?<pid>-?\\d+)/(?<tid>-?\\d+)" },
    { FROM_PERF_RECORD, EVENT_FORK,
      "^PERF_RECORD_FORK\\((?<pid>-?\\d+):(?<tid>-?\\d+)\\):\\(-?\\d+:(?<other>-?\\d+)\\)" },
    { FROM_PERF_RECORD, EVENT_EXIT, "^PERF_RECORD_EXIT\\((?<pid>-?\\d+):(?<tid>-?\\d+)\\)" },
    { FROM_PERF_RECORD, EVENT_NONE, "^PERF_RECORD_(?!SWITCH|COMM\\b|FORK|EXIT)" },
};

/* clang-format on */

struct event_text {
    struct strings *strings;
    struct pattern *patterns[LENGTH(forms)];
};

struct event_text *event_text_new(struct strings *strings)
{
    struct event_text *event_text = memory_zeroed(1, sizeof *event_text);
    event_text->strings = strings;
    for (size_t i = 0; i < LENGTH(forms); i++)
        event_text->patterns[i] = pattern_new_builtin(forms[i].expression, 0);
    return event_text;
}

void event_text_free(struct event_text *event_text)
{
    for (size_t i = 0; i < LENGTH(forms); i++)
        pattern_free(event_text->patterns[i]);
    free(event_text);
}

int64_t number_in_group(const struct pattern *pattern, const char *group)
{
    struct str512 text;
    return pattern_group(pattern, group, &text) ? strtoll(text.text, NULL, 10) : NO_ID;
}

static uint32_t name_in_group(struct strings *strings, const struct pattern *pattern,
                              const char *group)
{
    static const char spelled[] = "ARRAY[";
    enum {
        MAX_COMM_BYTES = 24 /* anything longer is no name, but its bytes spelled out */
    };
    struct str512 text;
    if (!pattern_group(pattern, group, &text))
        return 0;
    size_t size = strlen(text.text);
    if (strncmp(text.text, spelled, strlen(spelled)) == 0 && size > MAX_COMM_BYTES) {
        size = 0;
        for (char *at = text.text + strlen(spelled); isxdigit((unsigned char)*at);
             at += strspn(at, ", "))
            text.text[size++] = (char)strtoul(at, &at, 16);
    }
    return strings_intern(strings, text.text, size);
}

static void read_state(struct strings *strings, const struct pattern *pattern,
                       struct kernel_event *event)
{
    struct str512 text = { "" };
    char *end;
    pattern_group(pattern, "state", &text);
    uint64_t number = strtoull(text.text, &end, 0);
    struct str64 state = *end ? str64_printf("%s", text.text) : event_state_name(number);
    event->value = strings_intern(strings, state.text, SIZE_MAX);
    event->flags |= *state.text == 'R' ? EVENT_RUNNABLE : 0;
}

static void read_match(struct strings *strings, const struct pattern *pattern,
                       struct kernel_event *event)
{
    event->subject = (int32_t)number_in_group(pattern, "tid");
    event->subject_name = name_in_group(strings, pattern, "name");
    event->subject_priority = (int16_t)number_in_group(pattern, "priority");
    event->other = (int32_t)number_in_group(pattern, "other");
    event->value = (uint64_t)number_in_group(pattern, "value");
    if (event->kind != EVENT_SWITCH)
        return;
    event->other_name = name_in_group(strings, pattern, "other_name");
    event->other_priority = (int16_t)number_in_group(pattern, "other_priority");
    read_state(strings, pattern, event);
}

/* Reads a text by the first form that matches it, and returns that form's pattern; else NULL. A
 * tracepoint's name has told the event's kind already. */
static const struct pattern *read_by_forms(struct event_text *event_text, enum body_source source,
                                           const char *text, struct kernel_event *event)
{
    for (size_t i = 0; i < LENGTH(forms); i++) {
        if (forms[i].source == source &&
            (source != FROM_TRACEPOINT || forms[i].kind == event->kind) &&
            pattern_match(event_text->patterns[i], text)) {
            event->kind = (uint8_t)forms[i].kind;
            read_match(event_text->strings, event_text->patterns[i], event);
            return event_text->patterns[i];
        }
    }
    return NULL;
}

static bool has_group(const struct pattern *pattern, const char *group)
{
    struct str512 ignored;
    return pattern_group(pattern, group, &ignored);
}

bool event_text_read_tracepoint(struct event_text *event_text, const char *name, const char *body,
                                struct kernel_event *event)
{
    /* trace-cmd gives the wakeup tracers' lines a name. */
    if (strcmp(name, "wakeup") == 0 || strcmp(name, "context_switch") == 0) {
        event_text_read_tracer_line(event_text, body, event);
        if (event->kind != EVENT_OTHER)
            return true;
    }
    event->kind = (uint8_t)event_kind_named(name);
    event->type_name = strings_intern(event_text->strings, name, SIZE_MAX);
    if (event->kind == EVENT_OTHER) {
        interrupt_read_text(name, body, event_text->strings, event);
        return true;
    }
    const struct pattern *pattern = read_by_forms(event_text, FROM_TRACEPOINT, body, event);
    if (!pattern || (event->kind == EVENT_WAKE && has_group(pattern, "failed")))
        event->kind = EVENT_OTHER;
    return pattern != NULL;
}

void event_text_read_tracer_line(struct event_text *event_text, const char *body,
                                 struct kernel_event *event)
{
    event->kind = EVENT_OTHER;
    read_by_forms(event_text, FROM_TRACER, body, event);
    /* The wakeup tracers write their lines from these tracepoints. */
    const char *name = event->kind == EVENT_SWITCH ? "sched_switch"
                       : event->kind == EVENT_WAKE ? "sched_wakeup"
                                                   : "tracer";
    event->type_name = strings_intern(event_text->strings, name, SIZE_MAX);
}

bool event_text_read_perf_record(struct event_text *event_text, const char *text,
                                 struct kernel_event *event)
{
    event->kind = EVENT_NONE;
    const struct pattern *pattern = read_by_forms(event_text, FROM_PERF_RECORD, text, event);
    if (!pattern)
        return false;
    if (has_group(pattern, "exec"))
        event->flags |= EVENT_EXEC;
    if (event->kind > EVENT_SWITCH_IN) {
        event->pid = (int32_t)number_in_group(pattern, "pid");
        return true;
    }
    event->subject = event->tid;
    event->type_name = strings_intern(event_text->strings, "switch", SIZE_MAX);
    if (has_group(pattern, "preempted"))
        event->flags |= EVENT_RUNNABLE;
    return true;
}
