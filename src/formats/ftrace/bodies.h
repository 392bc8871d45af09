/* Reads the text of one event, after its time, as perf script, ftrace and trace-cmd print it. */
#ifndef WEFT_FTRACE_BODIES_H
#define WEFT_FTRACE_BODIES_H

#include "../capture/capture.h"
#include "weft/pattern.h"

/* A thread's name is 15 bytes of anything, or a few more once a cut character has been replaced. */
#define ANY_NAME ".{0,18}"

struct bodies *bodies_new(struct intake *intake);
void bodies_free(struct bodies *bodies);

/* Fills in all of an event but its time, its cpu and on whose time it happened. */
void bodies_read_tracepoint(struct bodies *bodies, const char *name, const char *body,
                            struct kernel_event *event);

/* The same for a line that starts with PERF_RECORD_. */
void bodies_read_perf_record(struct bodies *bodies, const char *text, struct kernel_event *event);

/* A decimal number in a group of the latest match; NO_ID if there is none. */
int64_t number_in_group(const struct pattern *pattern, const char *group);

#endif
