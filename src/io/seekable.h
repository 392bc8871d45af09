/* The decompressed bytes of a file of one member, at any offset.
 *
 * In a compressed file it leaves codec states as it goes, evenly spaced, and fewer as memory runs
 * short.
 */
#ifndef WEFT_IO_SEEKABLE_H
#define WEFT_IO_SEEKABLE_H

#include "weft/io/source.h"

enum {
    SEEKABLE_READ_BYTES = 32768
};

/* Opens a file. With no `memory` for codec states, going back in a compressed file starts over. */
struct seekable *seekable_open(const struct container *container, uint64_t memory);
void seekable_close(struct seekable *seekable);

size_t seekable_read(struct seekable *seekable, void *buffer, size_t size);
uint64_t seekable_tell(const struct seekable *seekable);

/* Goes towards an offset for some milliseconds. Returns true once it is there, or at the end. */
bool seekable_seek_step(struct seekable *seekable, uint64_t offset);

struct source *seekable_source(const struct seekable *seekable);

#endif
