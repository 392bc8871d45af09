/* Tells the forms of the lines of ftrace, `trace-cmd report` and `perf script` apart, and reads the
 * columns before an event's name. */
#pragma once

#include "../event.h"
#include "weft/base/pattern.h"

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

/* Compiles a pattern for each form. patterns_free releases them. */
void forms_compile(struct pattern *patterns[FORM_COUNT]);

/* Returns the first form that a line has, whose pattern then holds its groups; or FORM_COUNT. */
enum form form_of(struct pattern *const *patterns, const char *line);

/* Returns true for the commonest lines of a stack after an event of this form. It costs far less
 * than form_of, and they are most of the lines of a text that has them. */
bool is_plain_frame(enum form event_form, const char *line);

/* These return the time and the context in the latest match of an event's form. */
uint64_t form_time(const struct pattern *pattern, bool *is_ticks);
enum event_context form_context(const struct pattern *pattern, enum event_kind kind);

/* Skips the prefix that syslog or dmesg puts before each name of a buffer that was dumped to the
 * kernel's log. */
const char *skip_log_prefix(const char *name);

/* Returns true for a line that a tool has added with a made-up time: systrace's clock-sync line at
 * time 0, and the totals of `perf record --off-cpu`, which are stamped from 2^64 - 2^32 ns on. */
bool is_pseudo_event(enum form form, uint64_t time, const char *body);
