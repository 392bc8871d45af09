/* Finds the scheduler and interrupt events that several buffers have recorded.
 *
 * Each ftrace instance that has a tracepoint enabled gets its own copy of every event, with its own
 * reading of the clock. A wakeup tracer's lines repeat the tracepoints in the same way. */
#ifndef WEFT_KERNEL_FTRACE_DUPLICATES_H
#define WEFT_KERNEL_FTRACE_DUPLICATES_H

#include "../event.h"
#include "weft/base/map.h"

/* Zeroed, it is empty. */
struct duplicates {
    struct map cpus;
};

/* True if another buffer has had this event. Events must come in order of time. Buffers are
 * numbered from 0. */
bool duplicates_check(struct duplicates *duplicates, const struct kernel_event *event,
                      uint32_t buffer);
void duplicates_clear(struct duplicates *duplicates);

#endif
