/* Reads the text of one event, after its time, as perf script, ftrace and trace-cmd print it. */
#ifndef WEFT_KERNEL_FTRACE_EVENT_TEXT_H
#define WEFT_KERNEL_FTRACE_EVENT_TEXT_H

#include "../capture.h"
#include "weft/base/pattern.h"

/* A thread's name is 15 bytes of anything, or a few more once a cut character has been replaced. */
#define ANY_NAME ".{0,18}"

/* systrace and other converters put whole process names in its place. */
#define ANY_LONG_NAME ANY_NAME "|.{19,255}?"

struct event_text *event_text_new(struct strings *strings);
void event_text_free(struct event_text *parser);

/* Each of these fills in an event's kind, its names, its subject and its fields. The text of an
 * EVENT_OTHER is the caller's to keep. */

/* False if a scheduler event's fields are in an unknown form, which makes it an EVENT_OTHER. */
bool event_text_read_tracepoint(struct event_text *parser, const char *name, const char *body,
                                struct kernel_event *event);

/* For a line with no event's name. The wakeup tracers do not name the thread that goes out. */
void event_text_read_tracer_line(struct event_text *parser, const char *body,
                                 struct kernel_event *event);

/* For a text that starts with PERF_RECORD_. A record that weft has no use for is an EVENT_NONE.
 * False if it has a use for it, and cannot read its fields. */
bool event_text_read_perf_record(struct event_text *parser, const char *text,
                                 struct kernel_event *event);

/* A decimal number in a group of the latest match; NO_ID if there is none. */
int64_t number_in_group(const struct pattern *pattern, const char *group);

#endif
