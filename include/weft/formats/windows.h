/* The tracing windows of a drmemtrace recording, where each has a directory of its own:
 *
 *     RUN/raw/window.0001      what the recorder wrote
 *     RUN/trace/window.0001    what the converter made of that
 */
#ifndef WEFT_FORMATS_WINDOWS_H
#define WEFT_FORMATS_WINDOWS_H

#include "weft/base/path.h"
#include "weft/model/trace.h"

struct windows {
    struct names paths;       /* of the converted ones, in order */
    struct findings findings; /* about those that were never converted, or are gone */
};

/* Lists the windows of a run, or of its raw/ or trace/. The result is empty for any other path. */
struct windows windows_of_run(const char *path);
void windows_clear(struct windows *windows);

/* Returns the directory of the window with this name, in the run that a path is or belongs to; or
 * NULL. The caller frees it. */
char *windows_find(const char *path, const char *name);

/* Returns the path of the window after a trace's own, or for a negative step before it; or NULL. */
const char *windows_neighbour(const struct trace *trace, int step);

#endif
