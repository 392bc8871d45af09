#include "seekable.h"

#include <stdlib.h>

#include "weft/base/number.h"
#include "weft/io/recompress_cache.h"

enum {
    FIRST_SPACING_BYTES = 1 << 20,
    STRIDE_BYTES = 8 << 20,
    MAX_STOPS = 16384,
};

struct stop {
    uint64_t offset;
    struct codec_state *codec_state;
};

struct seekable {
    const struct container *container;
    bool is_plain;
    struct recompress_cache *recompress_cache;
    struct source *source;
    uint64_t offset;
    uint64_t memory;
    uint64_t spacing;
    VECTOR(struct stop) stops;
};

static void return_to(struct seekable *seekable, struct stop stop)
{
    source_close(seekable->source);
    if (seekable->recompress_cache)
        seekable->source =
            recompress_cache_open_source(seekable->recompress_cache, stop.codec_state);
    else
        seekable->source = stop.codec_state ? source_resume(seekable->container, stop.codec_state)
                                            : source_open(seekable->container, 0);
    seekable->offset = stop.offset;
}

struct seekable *seekable_open(const struct container *container, uint64_t memory)
{
    struct seekable *seekable = memory_zeroed(1, sizeof *seekable);
    seekable->container = container;
    seekable->is_plain =
        !container->is_zip && container->members.items[0].compression == COMPRESSION_PLAIN;
    seekable->memory = seekable->is_plain ? 0 : memory;
    seekable->recompress_cache =
        seekable->memory > 0 ? recompress_cache_new(container, SEEKABLE_READ_BYTES) : NULL;
    seekable->spacing = FIRST_SPACING_BYTES;
    return_to(seekable, (struct stop){ 0 });
    return seekable;
}

void seekable_close(struct seekable *seekable)
{
    for (size_t i = 0; i < seekable->stops.count; i++)
        free(seekable->stops.items[i].codec_state);
    free(seekable->stops.items);
    source_close(seekable->source);
    recompress_cache_free(seekable->recompress_cache);
    free(seekable);
}

static void drop_every_other_stop(struct seekable *seekable)
{
    for (size_t i = 0; i < seekable->stops.count; i++) {
        if (i % 2 == 0)
            free(seekable->stops.items[i].codec_state);
        else
            seekable->stops.items[i / 2] = seekable->stops.items[i];
    }
    seekable->stops.count /= 2;
    seekable->spacing = sat_mul(seekable->spacing, 2);
}

static void leave_stop(struct seekable *seekable)
{
    size_t count = seekable->stops.count;
    uint64_t latest = count > 0 ? seekable->stops.items[count - 1].offset : 0;
    if (seekable->memory == 0 || seekable->offset < sat_add(latest, seekable->spacing))
        return;
    struct codec_state *codec_state = source_codec_state(seekable->source);
    if (!codec_state)
        return;
    VECTOR_PUSH(&seekable->stops, (struct stop){ seekable->offset, codec_state });
    if (count >= min_u64(seekable->memory / codec_state_size(codec_state), MAX_STOPS))
        drop_every_other_stop(seekable);
}

size_t seekable_read(struct seekable *seekable, void *buffer, size_t size)
{
    leave_stop(seekable);
    size = source_read(seekable->source, buffer, size);
    seekable->offset += size;
    return size;
}

uint64_t seekable_tell(const struct seekable *seekable)
{
    return seekable->offset;
}

bool seekable_approach(struct seekable *seekable, uint64_t offset)
{
    struct stop nearest = { 0 };
    for (size_t i = 0; i < seekable->stops.count && seekable->stops.items[i].offset <= offset; i++)
        nearest = seekable->stops.items[i];
    if (offset < seekable->offset || nearest.offset > seekable->offset)
        return_to(seekable, nearest);
    if (seekable->is_plain) {
        source_skip(seekable->source, offset - seekable->offset);
        seekable->offset = offset;
    }
    char passed[SEEKABLE_READ_BYTES];
    for (uint64_t until = min_u64(offset, seekable->offset + STRIDE_BYTES);
         seekable->offset < until;) {
        if (seekable_read(seekable, passed,
                          (size_t)min_u64(until - seekable->offset, sizeof passed)) == 0)
            return true;
    }
    return seekable->offset == offset;
}

struct source *seekable_source(const struct seekable *seekable)
{
    return seekable->source;
}
