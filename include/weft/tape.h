/* A way back in a file whose packing cannot be resumed, such as zstd.
 *
 * What is unpacked goes, as independent blocks, into a nameless temporary file of about the size of
 * the original. If that cannot be written, going back starts over from the beginning. A tape and
 * its sources belong to one thread. */
#ifndef WEFT_TAPE_H
#define WEFT_TAPE_H

#include "weft/source.h"

/* NULL if the file needs none. It reads `read_bytes` at a time, since that decides how much is
 * delivered before damage. The container must outlive it, and it must outlive its sources. */
struct tape *tape_new(const struct container *container, size_t read_bytes);
void tape_free(struct tape *tape);

/* A source from the start, or from one of the bookmarks that such a source has given. */
struct source *tape_play(struct tape *tape, const struct bookmark *bookmark);

#endif
