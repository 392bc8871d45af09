/* The unpacked bytes of a file of one member, at any offset.
 *
 * In a packed file it leaves bookmarks as it goes, evenly spaced, and fewer as memory runs short.
 */
#ifndef WEFT_IO_SPOOL_H
#define WEFT_IO_SPOOL_H

#include "weft/source.h"

enum {
    SPOOL_READ_BYTES = 32768
};

/* With no `memory` for bookmarks, going back in a packed file starts over. */
struct spool *spool_open(const struct container *container, uint64_t memory);
void spool_close(struct spool *spool);

size_t spool_read(struct spool *spool, void *buffer, size_t size);
uint64_t spool_tell(const struct spool *spool);

/* Goes towards an offset for some milliseconds. True once it is there, or at the end. */
bool spool_approach(struct spool *spool, uint64_t offset);

struct source *spool_source(const struct spool *spool);

#endif
