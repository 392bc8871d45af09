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

struct stored_block {
    uint64_t offset;
    uint32_t size; /* 0 if it could not be written */
};

struct recompress_cache {
    const struct container *container;
    size_t read_bytes;
    struct source *original;
    uint64_t original_number; /* of the block that it gives next */

    int file;
    uint64_t file_bytes;
    VECTOR(struct stored_block) stored;
    ZSTD_CCtx *compressor;
    unsigned char *compressed;

    unsigned char *block;
    uint64_t number; /* of that one, or UNKNOWN */
    size_t size;     /* short only for the last */
};

struct recompress_cursor {
    struct recompress_cache *cache;
    uint64_t position;
};

static size_t block_bytes(const struct recompress_cache *cache)
{
    return cache->read_bytes * READS_PER_BLOCK;
}

struct recompress_cache *recompress_cache_new(const struct container *container, size_t read_bytes)
{
    if (container->is_zip || !codec_for(container->members.items[0].compression)->finish)
        return NULL;
    struct recompress_cache *cache = memory_zeroed(1, sizeof *cache);
    cache->container = container;
    cache->read_bytes = read_bytes;
    cache->original = source_open(container, 0);
    cache->file = path_open_temporary();
    cache->compressor = ZSTD_createCCtx();
    if (!cache->compressor)
        memory_fail("out of memory");
    cache->compressed = memory_resize(NULL, ZSTD_compressBound(block_bytes(cache)), 1);
    cache->block = memory_resize(NULL, block_bytes(cache), 1);
    cache->number = UNKNOWN;
    return cache;
}

void recompress_cache_free(struct recompress_cache *cache)
{
    if (!cache)
        return;
    source_close(cache->original);
    if (cache->file >= 0)
        close(cache->file);
    ZSTD_freeCCtx(cache->compressor);
    free(cache->stored.items);
    free(cache->compressed);
    free(cache->block);
    free(cache);
}

static struct stored_block store_block(struct recompress_cache *cache)
{
    size_t size = ZSTD_compressCCtx(cache->compressor, cache->compressed,
                                    ZSTD_compressBound(block_bytes(cache)), cache->block,
                                    cache->size, FASTEST_LEVEL);
    struct stored_block stored = { .offset = cache->file_bytes };
    if (!ZSTD_isError(size) &&
        pwrite(cache->file, cache->compressed, size, (off_t)stored.offset) == (ssize_t)size)
        stored.size = (uint32_t)size;
    cache->file_bytes += stored.size;
    return stored;
}

static bool load_block(struct recompress_cache *cache, uint64_t number)
{
    struct stored_block stored =
        number < cache->stored.count ? cache->stored.items[number] : (struct stored_block){ 0 };
    if (stored.size == 0 || pread(cache->file, cache->compressed, stored.size,
                                  (off_t)stored.offset) != (ssize_t)stored.size)
        return false;
    cache->size = ZSTD_decompress(cache->block, block_bytes(cache), cache->compressed, stored.size);
    return !ZSTD_isError(cache->size);
}

static void read_original_block(struct recompress_cache *cache)
{
    cache->size = 0;
    for (int i = 0; i < READS_PER_BLOCK; i++)
        cache->size += source_read(cache->original, cache->block + cache->size, cache->read_bytes);
    if (cache->original_number++ == cache->stored.count)
        VECTOR_PUSH(&cache->stored, store_block(cache));
}

static void seek_block(struct recompress_cache *cache, uint64_t number)
{
    if (cache->number != number && !load_block(cache, number)) {
        if (cache->original_number > number) {
            source_close(cache->original);
            cache->original = source_open(cache->container, 0);
            cache->original_number = 0;
        }
        while (cache->original_number <= number)
            read_original_block(cache);
    }
    cache->number = number;
}

static size_t decompress(struct source *source, unsigned char *out, size_t size)
{
    struct recompress_cursor *cursor = source->decompressor;
    struct recompress_cache *cache = cursor->cache;
    size_t within = (size_t)(cursor->position % block_bytes(cache));
    seek_block(cache, cursor->position / block_bytes(cache));
    size = (size_t)min_u64(size, sat_sub(cache->size, within));
    memcpy(out, cache->block + within, size);
    cursor->position += size;
    source->fetched =
        scale_u64(source_progress(cache->original), cache->number + 1, cache->original_number);
    if (size > 0)
        return size;
    /* The live source may have had to start over since it first came to the end. */
    while (source_state(cache->original) == SOURCE_OPEN) {
        read_original_block(cache);
        cache->number = UNKNOWN;
    }
    source->state = cache->original->state;
    source->problem = cache->original->problem;
    return 0;
}

static const struct codec codec_recompress_cache = {
    .state_size = sizeof(struct recompress_cursor),
    .decompress = decompress,
};

struct source *recompress_cache_open_source(struct recompress_cache *cache,
                                            const struct codec_state *saved)
{
    struct source *source = source_open_with(&codec_recompress_cache, cache->container, 0);
    if (saved)
        source_return_to(source, saved);
    ((struct recompress_cursor *)source->decompressor)->cache = cache;
    return source;
}
