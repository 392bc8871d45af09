#include "bodies.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "../capture/interrupts.h"

/* `trace-cmd report -R` spells some names byte by byte. */
#define NAME(group) "(?<" group ">ARRAY\\[[^]]*\\]|" ANY_NAME ")"
#define SUBJECT "^comm=" NAME("name") " pid=(?<tid>\\d+) "
#define PLUGIN_SUBJECT "^" NAME("name") ":(?<tid>\\d+) \\[(?<priority>-?\\d+)\\] "

/* The kernel's own wording first, then that of libtraceevent's plugin. */
static const struct form {
    enum event_kind kind;
    const char *expression;
} forms[] = {
    { EVENT_SWITCH,
      "^prev_comm=" NAME("name") " prev_pid=(?<tid>\\d+) prev_prio=(?<priority>-?\\d+) "
                                 "prev_state=(?<state>\\S+) (?:==> )?next_comm=" NAME(
                                     "other_name") " next_pid=(?<other>\\d+) "
                                                   "next_prio=(?<other_priority>-?\\d+)" },
    { EVENT_SWITCH, PLUGIN_SUBJECT
      "(?<state>\\S+) ==> " NAME("other_name") ":(?<other>\\d+) \\[(?<other_priority>-?\\d+)\\]" },
    { EVENT_WAKE, SUBJECT "prio=(?<priority>-?\\d+).*? target_cpu=(?<other>\\d+)" },
    { EVENT_WAKE, PLUGIN_SUBJECT ".*?CPU:(?<other>\\d+)" },
    { EVENT_MIGRATE,
      SUBJECT "prio=(?<priority>-?\\d+).*? orig_cpu=(?<value>\\d+) dest_cpu=(?<other>\\d+)" },
    { EVENT_RUNTIME, SUBJECT "runtime=(?<value>\\d+)" },

    /* perf's records. */
    { EVENT_SWITCH_OUT, "^PERF_RECORD_SWITCH\\w* OUT(?<preempted> preempt)?" },
    { EVENT_SWITCH_IN, "^PERF_RECORD_SWITCH\\w* IN" },
    { EVENT_LOSS, "^PERF_RECORD_LOST lost (?<value>\\d+)" },
    { EVENT_NAME,
      "^PERF_RECORD_COMM(?<exec> exec)?: (?<name>" ANY_NAME "):(?<pid>\\d+)/(?<tid>\\d+)" },
    { EVENT_FORK, "^PERF_RECORD_FORK\\((?<pid>\\d+):(?<tid>\\d+)\\):\\(\\d+:(?<other>\\d+)\\)" },
    { EVENT_EXIT, "^PERF_RECORD_EXIT\\((?<pid>\\d+):(?<tid>\\d+)\\)" },
};

struct bodies {
    struct intake *intake;
    struct pattern *patterns[LENGTH(forms)];
};

struct bodies *bodies_new(struct intake *intake)
{
    struct bodies *bodies = memory_zeroed(1, sizeof *bodies);
    bodies->intake = intake;
    for (size_t i = 0; i < LENGTH(forms); i++)
        bodies->patterns[i] = pattern_of_ours(forms[i].expression, 0);
    return bodies;
}

void bodies_free(struct bodies *bodies)
{
    for (size_t i = 0; i < LENGTH(forms); i++)
        pattern_free(bodies->patterns[i]);
    free(bodies);
}

int64_t number_in_group(const struct pattern *pattern, const char *group)
{
    struct sentence text;
    return pattern_group(pattern, group, &text) ? strtoll(text.text, NULL, 10) : NO_ID;
}

static uint32_t name_in_group(struct lexicon *lexicon, const struct pattern *pattern,
                              const char *group)
{
    static const char spelled[] = "ARRAY[";
    struct sentence text;
    if (!pattern_group(pattern, group, &text))
        return 0;
    size_t size = strlen(text.text);
    if (strncmp(text.text, spelled, strlen(spelled)) == 0 && size > TASK_NAME_BYTES) {
        size = 0;
        for (char *at = text.text + strlen(spelled); isxdigit((unsigned char)*at);
             at += strspn(at, ", "))
            text.text[size++] = (char)strtoul(at, &at, 16);
    }
    return lexicon_number(lexicon, text.text, size);
}

static void read_state(struct lexicon *lexicon, const struct pattern *pattern,
                       struct kernel_event *event)
{
    struct sentence text = { "" };
    uint64_t number;
    pattern_group(pattern, "state", &text);
    struct word state = text_parse_count(text.text, &number) ? event_state_name(number)
                                                             : text_word("%.40s", text.text);
    event->value = lexicon_number(lexicon, state.text, SIZE_MAX);
    event->flags |= *state.text == 'R' ? EVENT_RUNNABLE : 0;
}

static void read_match(struct lexicon *lexicon, const struct pattern *pattern,
                       struct kernel_event *event)
{
    event->subject = (int32_t)number_in_group(pattern, "tid");
    event->subject_name = name_in_group(lexicon, pattern, "name");
    event->subject_priority = (int16_t)number_in_group(pattern, "priority");
    event->other = (int32_t)number_in_group(pattern, "other");
    event->value = (uint64_t)number_in_group(pattern, "value");
    if (event->kind != EVENT_SWITCH)
        return;
    event->other_name = name_in_group(lexicon, pattern, "other_name");
    event->other_priority = (int16_t)number_in_group(pattern, "other_priority");
    read_state(lexicon, pattern, event);
}

void bodies_read_tracepoint(struct bodies *bodies, const char *name, const char *body,
                            struct kernel_event *event)
{
    struct lexicon *lexicon = &bodies->intake->lexicon;
    event->kind = (uint8_t)event_kind_named(name);
    event->type_name = lexicon_number(lexicon, name, SIZE_MAX);
    for (size_t i = 0; i < LENGTH(forms); i++) {
        if (forms[i].kind == event->kind && pattern_match(bodies->patterns[i], body)) {
            read_match(lexicon, bodies->patterns[i], event);
            return;
        }
    }
    if (event->kind != EVENT_OTHER)
        intake_report(
            bodies->intake, CHECK_UNKNOWN_RECORD,
            "the fields of a %s are not in a form that weft knows, so it is only listed: %.200s",
            name, body);
    event->kind = EVENT_OTHER;
    event->value = intake_keep_text(bodies->intake, body);
    interrupt_read_text(name, body, lexicon, event);
}

void bodies_read_perf_record(struct bodies *bodies, const char *text, struct kernel_event *event)
{
    struct lexicon *lexicon = &bodies->intake->lexicon;
    size_t i = 0;
    while (i < LENGTH(forms) && !(strstr(forms[i].expression, "PERF_RECORD_") &&
                                  pattern_match(bodies->patterns[i], text)))
        i++;
    event->kind = (uint8_t)(i < LENGTH(forms) ? forms[i].kind : EVENT_NONE);
    if (event->kind == EVENT_NONE)
        return;
    read_match(lexicon, bodies->patterns[i], event);
    struct sentence ignored;
    if (pattern_group(bodies->patterns[i], "exec", &ignored))
        event->flags |= EVENT_EXEC;
    if (event->kind > EVENT_SWITCH_IN) {
        event->pid = (int32_t)number_in_group(bodies->patterns[i], "pid");
        return;
    }
    event->subject = event->tid;
    event->type_name = lexicon_number(lexicon, "switch", SIZE_MAX);
    if (pattern_group(bodies->patterns[i], "preempted", &ignored))
        event->flags |= EVENT_RUNNABLE;
}
