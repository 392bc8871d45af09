/* What a shard's scan leaves besides the index, so that the cache can keep that too. */
#ifndef WEFT_DRMEMTRACE_CACHE_EXTRA_H
#define WEFT_DRMEMTRACE_CACHE_EXTRA_H

#include "../../importer.h"
#include "../../pc_set.h"
#include "shard.h"

void cache_extra_write(struct table *cache_extra, const struct shard *shard,
                       const struct pc_set *pcs);

/* The format's `restore`, `stream_file` and `cache_key`. */
bool cache_extra_restore(const struct trace *trace, uint32_t stream,
                         const struct table *cache_extra);
const struct container *shard_file(const struct trace *trace, uint32_t stream);
uint64_t shard_cache_key(const struct trace *trace, uint32_t stream, const struct summary *summary);

#endif
