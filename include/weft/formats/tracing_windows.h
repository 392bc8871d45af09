/* The tracing windows of a drmemtrace recording, where each has a directory of its own:
 *
 *     RUN/raw/window.0001      what the recorder wrote
 *     RUN/trace/window.0001    what the converter made of that
 */
#pragma once

#include "weft/base/path.h"
#include "weft/model/trace.h"

struct windows {
    struct names paths;       /* the converted windows, in order */
    struct findings findings; /* about windows that are missing or were never converted */
};

/* Lists the windows of a run, or of its raw/ or trace/. The result is empty for any other path. */
struct windows windows_of_run(const char *path);
void windows_clear(struct windows *windows);

/* Returns the directory of the named window in the run that `path` belongs to, or NULL. The caller
 * frees it. */
char *windows_find(const char *path, const char *name);

/* Returns the path of the next window, or of the previous one if `step` is negative; or NULL. */
const char *windows_neighbour(const struct trace *trace, int step);
