/* Finds the scheduler and interrupt events that several buffers have recorded.
 *
 * Each ftrace instance that has a tracepoint enabled gets its own copy of every event, with its own
 * reading of the clock. A wakeup tracer's lines repeat the tracepoints in the same way. */
#pragma once

#include "../event.h"
#include "weft/base/map.h"

/* Returns true if another buffer has had this event. Events must come in order of time, and buffers
 * are numbered from 0. `cpus` holds each cpu's recent events; it starts zeroed. */
bool is_duplicate_event(struct map *cpus, const struct kernel_event *event, uint32_t buffer);
