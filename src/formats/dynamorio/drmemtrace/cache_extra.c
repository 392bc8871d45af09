/* A cache extra is the scan seek points, and then the set of PCs. */
#include "cache_extra.h"

#include <isa-l/crc64.h>

#include "drmemtrace.h"
#include "scan_seek_points.h"

void cache_extra_write(struct table *cache_extra, const struct shard *shard,
                       const struct pc_set *pcs)
{
    scan_seek_points_write(shard->scan_points, cache_extra);
    pc_set_write(pcs, cache_extra);
}

bool cache_extra_restore(const struct trace *trace, uint32_t stream,
                         const struct table *cache_extra)
{
    uint64_t next = 0;
    struct pc_set pcs = { 0 };
    if (!scan_seek_points_read(shard_of(trace, stream)->scan_points, cache_extra, &next))
        return false;
    pc_set_read(&pcs, cache_extra, next);
    drmemtrace_add_pcs(trace, &pcs);
    return true;
}

const struct container *shard_file(const struct trace *trace, uint32_t stream)
{
    return &shard_of(trace, stream)->container;
}

/* Only an odd shard depends on its neighbours, so the rest can be indexed one at a time. */
uint64_t shard_cache_key(const struct trace *trace, uint32_t stream, const struct summary *summary)
{
    const struct shard *shard = shard_of(trace, stream);
    bool has_unknown_tids = summary->mixed && !shard_has(shard, FILE_CORE_SHARDED);
    const uint64_t context[] = {
        /* One whose header is destroyed borrows these. */
        shard->entry_bytes,
        shard->version,
        shard->file_type,
        shard->chunk_instructions,
        trace->clock.wraps ? trace->clock.reference : 0,
        has_unknown_tids && shard_may_interleave(shard, trace),
    };
    return crc64_ecma_refl(0, (const unsigned char *)context, sizeof context);
}
