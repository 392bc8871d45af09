/* Reads the text of one event, after its time, as perf script, ftrace and trace-cmd print it. */
#ifndef WEFT_FTRACE_BODIES_H
#define WEFT_FTRACE_BODIES_H

#include "../capture/capture.h"
#include "weft/pattern.h"

/* A thread's name is 15 bytes of anything, or a few more once a cut character has been replaced. */
#define ANY_NAME ".{0,18}"

/* systrace and other converters put whole process names in its place. */
#define ANY_LONG_NAME ANY_NAME "|.{19,255}?"

struct bodies *bodies_new(struct lexicon *lexicon);
void bodies_free(struct bodies *bodies);

/* Each of these fills in an event's kind, its names, its subject and its fields. The text of an
 * EVENT_OTHER is the caller's to keep. */

/* False if a scheduler event's fields are in an unknown form, which makes it an EVENT_OTHER. */
bool bodies_read_tracepoint(struct bodies *bodies, const char *name, const char *body,
                            struct kernel_event *event);

/* For a line with no event's name. The wakeup tracers do not name the thread that goes out. */
void bodies_read_tracer_line(struct bodies *bodies, const char *body, struct kernel_event *event);

/* For a text that starts with PERF_RECORD_. A record that weft has no use for is an EVENT_NONE.
 * False if it has a use for it, and cannot read its fields. */
bool bodies_read_perf_record(struct bodies *bodies, const char *text, struct kernel_event *event);

/* A decimal number in a group of the latest match; NO_ID if there is none. */
int64_t number_in_group(const struct pattern *pattern, const char *group);

#endif
