/* Pairs a capture's interrupts, idle states and markers into spans, and collects its counters. */
#pragma once

#include "sched_tracker.h"

/* The scheduler tracker tells it about switches, losses and threads. */
struct span_tracker *span_tracker_new(struct tracker *tracker);
void span_tracker_free(struct span_tracker *spans);

/* Takes an EVENT_OTHER, after the scheduler tracker has. */
void span_tracker_take(struct span_tracker *spans, const struct kernel_event *event);

/* Puts the spans, the counters and the markers' names into the index. */
void span_tracker_end(struct span_tracker *spans, struct table *marker_names);
