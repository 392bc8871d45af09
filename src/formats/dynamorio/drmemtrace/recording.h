/* The directories of one recorded process: RUN/raw, RUN/trace, and the windows in either. Every
 * `char *` result is the caller's to free. */
#ifndef WEFT_DRMEMTRACE_RECORDING_H
#define WEFT_DRMEMTRACE_RECORDING_H

#include "weft/model/trace.h"

#define WINDOW_NAMES "window.[0-9]*"
#define RAW_NAMES "[!.]*.raw*"

bool recording_is_window(const char *directory);

/* RUN, given that or its raw/, its trace/ or a window in them. */
char *recording_root(const char *directory);

/* Where the shards or the windows are that a directory stands for: itself, or its counterpart in
 * RUN/trace if that exists. */
char *recording_converted(const char *directory);

/* The raw files' directory that RUN/trace or a window in it was made from. NULL for any other. */
char *recording_raw_of(const char *converted);

bool recording_has_raw_files(const char *directory);

/* A shell command that converts a raw directory: the one window, or else all that there is. */
char *recording_convert_command(const char *directory);

/* Moves a trace whose path is a run of windows to the first, and fills in its neighbours. */
void recording_enter_window(struct trace *trace);

#endif
