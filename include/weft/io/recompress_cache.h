/* A way back in a file whose compression cannot be resumed, such as zstd.
 *
 * What is decompressed goes, as independent blocks, into a nameless temporary file of about the
 * size of the original. If that cannot be written, going back starts over from the beginning. A
 * recompress cache and its sources belong to one thread. */
#pragma once

#include "weft/io/source.h"

/* Makes a cache, or returns NULL if the file needs none. It reads `read_bytes` at a time, since
 * that decides how much is delivered before damage. The container must outlive it, and it must
 * outlive its sources. */
struct recompress_cache *recompress_cache_new(const struct container *container, size_t read_bytes);
void recompress_cache_free(struct recompress_cache *cache);

/* Opens a source from the start, or from one of the codec states that such a source has given. */
struct source *recompress_cache_open_source(struct recompress_cache *cache,
                                            const struct codec_state *saved);
