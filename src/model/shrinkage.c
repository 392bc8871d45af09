#include "weft/model/shrinkage.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool stream_is_still_whole(const struct trace *trace, uint32_t stream, struct error *error)
{
    const struct stream *opened = &trace->streams.items[stream];
    struct stat status;
    if (trace->copy >= 0)
        return true; /* the copy of standard input is weft's alone */
    if (stat(opened->path, &status) != 0)
        return error_set(error, "%s: the file is gone since weft opened it: %s", opened->path,
                         strerror(errno));
    return !S_ISREG(status.st_mode) || (uint64_t)status.st_size >= opened->bytes ||
           error_set(error, "%s: the file has shrunk to %s since weft opened it", opened->path,
                     text_counted((uint64_t)status.st_size, "byte").text);
}
