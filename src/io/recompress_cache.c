#include "weft/io/recompress_cache.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "codec.h"
#include "weft/base/number.h"

enum {
    READS_PER_BLOCK = 8,
    FASTEST_LEVEL = -1,
};

struct kept_block {
    uint64_t offset;
    uint32_t size; /* 0 if it could not be written */
};

struct recompress_cache {
    const struct container *container;
    size_t read_bytes;
    struct source *live;
    uint64_t live_number; /* of the block that it gives next */

    int file;
    uint64_t file_bytes;
    VECTOR(struct kept_block) kept;
    ZSTD_CCtx *packer;
    unsigned char *compressed;

    unsigned char *block;
    uint64_t number; /* of that one, or UNKNOWN */
    size_t size;     /* short only for the last */
};

struct recompress_cursor {
    struct recompress_cache *recompress_cache;
    uint64_t position;
};

static size_t block_bytes(const struct recompress_cache *recompress_cache)
{
    return recompress_cache->read_bytes * READS_PER_BLOCK;
}

struct recompress_cache *recompress_cache_new(const struct container *container, size_t read_bytes)
{
    if (container->is_zip || !codec_for(container->members.items[0].compression)->finish)
        return NULL;
    struct recompress_cache *recompress_cache = memory_zeroed(1, sizeof *recompress_cache);
    recompress_cache->container = container;
    recompress_cache->read_bytes = read_bytes;
    recompress_cache->live = source_open(container, 0);
    recompress_cache->file = path_open_nameless();
    recompress_cache->packer = ZSTD_createCCtx();
    if (!recompress_cache->packer)
        memory_fail("out of memory");
    recompress_cache->compressed =
        memory_resize(NULL, ZSTD_compressBound(block_bytes(recompress_cache)), 1);
    recompress_cache->block = memory_resize(NULL, block_bytes(recompress_cache), 1);
    recompress_cache->number = UNKNOWN;
    return recompress_cache;
}

void recompress_cache_free(struct recompress_cache *recompress_cache)
{
    if (!recompress_cache)
        return;
    source_close(recompress_cache->live);
    if (recompress_cache->file >= 0)
        close(recompress_cache->file);
    ZSTD_freeCCtx(recompress_cache->packer);
    free(recompress_cache->kept.items);
    free(recompress_cache->compressed);
    free(recompress_cache->block);
    free(recompress_cache);
}

static struct kept_block keep_block(struct recompress_cache *recompress_cache)
{
    size_t size = ZSTD_compressCCtx(recompress_cache->packer, recompress_cache->compressed,
                                    ZSTD_compressBound(block_bytes(recompress_cache)),
                                    recompress_cache->block, recompress_cache->size, FASTEST_LEVEL);
    struct kept_block kept = { .offset = recompress_cache->file_bytes };
    if (!ZSTD_isError(size) && pwrite(recompress_cache->file, recompress_cache->compressed, size,
                                      (off_t)kept.offset) == (ssize_t)size)
        kept.size = (uint32_t)size;
    recompress_cache->file_bytes += kept.size;
    return kept;
}

static bool recall_block(struct recompress_cache *recompress_cache, uint64_t number)
{
    struct kept_block kept = number < recompress_cache->kept.count
                                 ? recompress_cache->kept.items[number]
                                 : (struct kept_block){ 0 };
    if (kept.size == 0 || pread(recompress_cache->file, recompress_cache->compressed, kept.size,
                                (off_t)kept.offset) != (ssize_t)kept.size)
        return false;
    recompress_cache->size = ZSTD_decompress(recompress_cache->block, block_bytes(recompress_cache),
                                             recompress_cache->compressed, kept.size);
    return !ZSTD_isError(recompress_cache->size);
}

static void read_live_block(struct recompress_cache *recompress_cache)
{
    recompress_cache->size = 0;
    for (int i = 0; i < READS_PER_BLOCK; i++)
        recompress_cache->size +=
            source_read(recompress_cache->live, recompress_cache->block + recompress_cache->size,
                        recompress_cache->read_bytes);
    if (recompress_cache->live_number++ == recompress_cache->kept.count)
        VECTOR_PUSH(&recompress_cache->kept, keep_block(recompress_cache));
}

static void wind_to(struct recompress_cache *recompress_cache, uint64_t number)
{
    if (recompress_cache->number != number && !recall_block(recompress_cache, number)) {
        if (recompress_cache->live_number > number) {
            source_close(recompress_cache->live);
            recompress_cache->live = source_open(recompress_cache->container, 0);
            recompress_cache->live_number = 0;
        }
        while (recompress_cache->live_number <= number)
            read_live_block(recompress_cache);
    }
    recompress_cache->number = number;
}

static void start(struct source *source)
{
    *(struct recompress_cursor *)source->decompressor = (struct recompress_cursor){ 0 };
}

static size_t decompress(struct source *source, unsigned char *out, size_t size)
{
    struct recompress_cursor *head = source->decompressor;
    struct recompress_cache *recompress_cache = head->recompress_cache;
    size_t within = (size_t)(head->position % block_bytes(recompress_cache));
    wind_to(recompress_cache, head->position / block_bytes(recompress_cache));
    size = (size_t)min_u64(size, sat_sub(recompress_cache->size, within));
    memcpy(out, recompress_cache->block + within, size);
    head->position += size;
    source->fetched = scale_u64(source_progress(recompress_cache->live),
                                recompress_cache->number + 1, recompress_cache->live_number);
    if (size > 0)
        return size;
    /* The live source may have had to start over since it first came to the end. */
    while (source_state(recompress_cache->live) == SOURCE_OPEN) {
        read_live_block(recompress_cache);
        recompress_cache->number = UNKNOWN;
    }
    source->state = recompress_cache->live->state;
    source->problem = recompress_cache->live->problem;
    return 0;
}

static const struct codec codec_recompress_cache = {
    .state_size = sizeof(struct recompress_cursor),
    .start = start,
    .decompress = decompress,
};

struct source *recompress_cache_open_source(struct recompress_cache *recompress_cache,
                                            const struct codec_state *codec_state)
{
    struct source *source =
        source_open_with(&codec_recompress_cache, recompress_cache->container, 0);
    if (codec_state)
        source_return_to(source, codec_state);
    ((struct recompress_cursor *)source->decompressor)->recompress_cache = recompress_cache;
    return source;
}
