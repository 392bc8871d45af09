/* What a shard's scan leaves besides the index, so that the cache can keep that too. */
#ifndef WEFT_DRMEMTRACE_ANNEX_H
#define WEFT_DRMEMTRACE_ANNEX_H

#include "shard.h"
#include "weft/format.h"
#include "weft/pc_set.h"

void annex_write(struct table *annex, const struct shard *shard, const struct pc_set *pcs);

/* The format's `restore`, `container_of` and `context_of`. */
bool annex_restore(const struct trace *trace, uint32_t stream, const struct table *annex);
const struct container *annex_container(const struct trace *trace, uint32_t stream);
uint64_t annex_context(const struct trace *trace, uint32_t stream, const struct summary *summary);

#endif
