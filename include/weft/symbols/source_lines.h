/* A few lines of the source file of a frame. This reads files, so the explorer calls it in a job.
 */
#pragma once

#include "weft/symbols/symbols.h"

struct source_lines {
    char *path;            /* on this machine; or NULL */
    struct names lines;    /* without tabs or anything unprintable, and cut if very long */
    bool is_newer;         /* than the binary, so the lines may have moved */
    struct str512 problem; /* why there are no lines */
};

/* Reads the lines from `first` to `last`, counted from 1, as far as the file has them. It looks
 * where the DWARF says, in the --symbols directories, and near the binary. A file that lacks the
 * frame's own line is not the one. */
struct source_lines source_lines_read(const struct frame *frame, uint32_t first, uint32_t last);
void source_lines_clear(struct source_lines *source);
