/* An annex is the waypoints, and then the set of PCs. */
#include "annex.h"

#include <isa-l/crc64.h>

#include "drmemtrace.h"
#include "waypoints.h"

void annex_write(struct table *annex, const struct shard *shard, const struct pc_set *pcs)
{
    waypoints_write(shard->waypoints, annex);
    pc_set_write(pcs, annex);
}

bool annex_restore(const struct trace *trace, uint32_t stream, const struct table *annex)
{
    uint64_t next = 0;
    struct pc_set pcs = { 0 };
    if (!waypoints_read(shard_of(trace, stream)->waypoints, annex, &next))
        return false;
    pc_set_read(&pcs, annex, next);
    drmemtrace_add_pcs(trace, &pcs);
    return true;
}

const struct container *annex_container(const struct trace *trace, uint32_t stream)
{
    return &shard_of(trace, stream)->container;
}

/* Only an odd shard depends on its neighbours, so the rest can be indexed one at a time. */
uint64_t annex_context(const struct trace *trace, uint32_t stream, const struct summary *summary)
{
    const struct shard *shard = shard_of(trace, stream);
    bool has_strangers = summary->mixed && !shard_has(shard, FILE_CORE_SHARDED);
    const uint64_t context[] = {
        /* One whose header is destroyed borrows these. */
        shard->entry_bytes,
        shard->version,
        shard->file_type,
        shard->chunk_instructions,
        trace->clock.wraps ? trace->clock.reference : 0,
        has_strangers && shard_may_interleave(shard, trace),
    };
    return crc64_ecma_refl(0, (const unsigned char *)context, sizeof context);
}
