/* The lines of a text file as people really save it: packed or not, in UTF-8 or UTF-16, with any
 * line ends, and without the colour codes and mail quoting that they may have picked up.
 * Each belongs to one thread, and its container must outlast it. */
#ifndef WEFT_IO_LINES_H
#define WEFT_IO_LINES_H

#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/io/source.h"

struct lines;

struct lines *lines_open(const struct container *container);

/* For telling what a file is. The lines end after some tens of megabytes. */
struct lines *lines_open_head(const struct container *container);

/* For a caller that has to decode the lines first, and then calls mail_unquote itself. */
struct lines *lines_open_with_quoting(const struct container *container);

/* For one that will go back and forth, with so much memory for codec states. */
struct lines *lines_open_to_browse(const struct container *container, uint64_t memory);
void lines_close(struct lines *lines);

/* NULL at the end. The text lasts until the next call. A line above the limit stops the source. */
const char *lines_next(struct lines *lines);

/* Removes colour codes and no-break spaces in place, as lines_next does. It is for a line that had
 * to be decoded first. */
void lines_clean(char *line);

/* False if the file ends inside the latest line. */
bool lines_was_whole(const struct lines *lines);

/* Names the first line with a block of zero bytes, as a crash or a bad copy leaves; else empty.
 * Such bytes are read as blanks. It is for a caller that has read from the start without a jump. */
struct str512 lines_damage(const struct lines *lines);

void lines_rewind(struct lines *lines);

/* Where the latest line ends, if it is whole. UNKNOWN in UTF-16, and in a quoted block. */
uint64_t lines_tell(const struct lines *lines);

/* Goes for some milliseconds towards what lines_tell has told. True once the line after that is
 * the next, and until then no line may be asked for. */
bool lines_approach(struct lines *lines, uint64_t offset);

/* For the state and the progress of the packed file. */
const struct source *lines_source(const struct lines *lines);

#endif
