/* Decodes the buffers of a trace.dat's cpus, and passes their events on in order of time. */
#pragma once

#include "dat_layout.h"

/* Starts decoding. The file, which must have an event sink, and the layout must outlast the
 * result. */
struct dat_events *dat_events_new(struct dat_file *file, const struct dat_layout *layout);
void dat_events_free(struct dat_events *events);

/* Passes on a few thousand events. Returns false at the end. */
bool dat_events_advance(struct dat_events *events);
