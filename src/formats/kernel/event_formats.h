/* Gives libtraceevent the formats of a capture's tracepoints. Hold tracepoints_lock meanwhile. */
#ifndef WEFT_KERNEL_EVENT_FORMATS_H
#define WEFT_KERNEL_EVENT_FORMATS_H

#include "tracepoints.h"

/* Released with tep_free. */
struct tep_handle *event_formats_new(int long_size, bool is_big_endian);

/* Adds the text of a tracefs "format" file, unless it is damaged. */
void event_formats_add(struct tep_handle *formats, const char *format, size_t size,
                       const char *system);

#endif
