/* Reads the text of one event, after its time, as perf script, ftrace and trace-cmd print it. */
#pragma once

#include "../capture.h"
#include "weft/base/pattern.h"

/* A thread's name is 15 bytes of anything, or a few more once a cut character has been replaced. */
#define ANY_NAME ".{0,18}"

/* systrace and other converters put whole process names in its place. */
#define ANY_LONG_NAME ANY_NAME "|.{19,255}?"

struct event_text *event_text_new(const struct event_sink *sink);
void event_text_free(struct event_text *parser);

/* Each of these fills in an event's kind, names and fields. The caller keeps the text of an
 * EVENT_OTHER. */

/* Parses a tracepoint's fields. Returns false if it is a scheduler event in an unknown form, which
 * becomes an EVENT_OTHER. */
bool event_text_read_tracepoint(struct event_text *parser, const char *name, const char *body,
                                struct kernel_event *event);

/* Parses a tracer's own line, which has no event name. The wakeup tracers do not name the thread
 * that goes out. */
void event_text_read_tracer_line(struct event_text *parser, const char *body,
                                 struct kernel_event *event);

/* Parses a text that starts with PERF_RECORD_. A record that weft does not use is an EVENT_NONE.
 * Returns false if it is one that weft uses, and its fields cannot be read. */
bool event_text_read_perf_record(struct event_text *parser, const char *text,
                                 struct kernel_event *event);

/* Returns a decimal number in a group of the latest match; NO_ID if there is none. */
int64_t number_in_group(const struct pattern *pattern, const char *group);
