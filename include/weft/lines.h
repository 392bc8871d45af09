/* The lines of a text file as people really save it: packed or not, in UTF-8 or UTF-16, with any
 * line ends, and without the colour codes and mail quoting that they may have picked up. */
#ifndef WEFT_LINES_H
#define WEFT_LINES_H

#include "weft/source.h"

enum {
    MAX_LINE_BYTES = 1 << 20
};

struct lines;

struct lines *lines_open(const struct container *container);
void lines_close(struct lines *lines);

/* NULL at the end. The text lasts until the next call. A longer line than the limit is cut. */
const char *lines_next(struct lines *lines);

/* For the state and the progress of the packed file. */
const struct source *lines_source(const struct lines *lines);

#endif
