/* Decompresses zstd, lz4, xz and bzip2, whose libraries each stream any number of frames through an
 * opaque context. */
#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "codec.h"
#include "weft/base/number.h"

struct frames {
    union {
        ZSTD_DCtx *zstd;
        LZ4F_dctx *lz4;
        lzma_stream xz;
        bz_stream bzip2;
    };
    bool inside_frame;
};

/* Consumes input, and ends the source if there was no progress. `status` is 0 exactly when a frame
 * is complete. */
static size_t count_progress(struct source *source, size_t consumed, size_t produced, size_t status)
{
    struct frames *frames = source->decompressor;
    source_consume(source, consumed);
    if (consumed > 0 || produced > 0)
        frames->inside_frame = status != 0;
    else if (frames->inside_frame)
        source_cut(source);
    else
        source_end(source);
    return produced;
}

static void start_zstd(struct source *source)
{
    struct frames *frames = source->decompressor;
    *frames = (struct frames){ .zstd = ZSTD_createDCtx() };
    if (!frames->zstd)
        memory_fail("out of memory");
}

static size_t decompress_zstd(struct source *source, unsigned char *out, size_t size)
{
    struct frames *frames = source->decompressor;
    source_fetch(source, 1);
    ZSTD_inBuffer input = { .src = source->next, .size = source->available };
    ZSTD_outBuffer output = { .size = size };
    output.dst = out;
    size_t status = ZSTD_decompressStream(frames->zstd, &output, &input);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
        source_stop_at_limit(
            source, "its zstd window is above weft's limit of 128 MiB; pack it without --long");
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        memory_fail("out of memory");
    if (ZSTD_isError(status))
        source_corrupt(source, str512_printf("zstd says \"%s\"", ZSTD_getErrorName(status)).text);
    return count_progress(source, input.pos, output.pos, status);
}

static void finish_zstd(struct source *source)
{
    struct frames *frames = source->decompressor;
    ZSTD_freeDCtx(frames->zstd);
}

static void start_lz4(struct source *source)
{
    struct frames *frames = source->decompressor;
    frames->inside_frame = false;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&frames->lz4, LZ4F_VERSION)))
        memory_fail("out of memory");
}

static size_t decompress_lz4(struct source *source, unsigned char *out, size_t size)
{
    struct frames *frames = source->decompressor;
    source_fetch(source, 1);
    size_t consumed = source->available;
    size_t status = LZ4F_decompress(frames->lz4, out, &size, source->next, &consumed, NULL);
    /* The codes are not in the library's stable interface. */
    if (LZ4F_isError(status) && strstr(LZ4F_getErrorName(status), "allocation"))
        memory_fail("out of memory");
    if (LZ4F_isError(status))
        source_corrupt(source, str512_printf("lz4 says \"%s\"", LZ4F_getErrorName(status)).text);
    return count_progress(source, consumed, size, status);
}

static void finish_lz4(struct source *source)
{
    struct frames *frames = source->decompressor;
    LZ4F_freeDecompressionContext(frames->lz4);
}

static void start_xz(struct source *source)
{
    enum {
        MAX_BYTES = 96 << 20 /* more than `xz -9` needs */
    };
    struct frames *frames = source->decompressor;
    *frames = (struct frames){ .xz = LZMA_STREAM_INIT };
    if (lzma_stream_decoder(&frames->xz, MAX_BYTES, LZMA_CONCATENATED) != LZMA_OK)
        memory_fail("out of memory");
}

static size_t decompress_xz(struct source *source, unsigned char *out, size_t size)
{
    lzma_stream *xz = &((struct frames *)source->decompressor)->xz;
    bool has_input = source_fetch(source, 1);
    xz->next_in = source->next;
    xz->avail_in = source->available;
    xz->next_out = out;
    xz->avail_out = size;
    lzma_ret status = lzma_code(xz, has_input ? LZMA_RUN : LZMA_FINISH);
    if (status == LZMA_STREAM_END)
        source_end(source);
    else if (status == LZMA_MEM_ERROR)
        memory_fail("out of memory");
    else if (status == LZMA_MEMLIMIT_ERROR)
        source_stop_at_limit(source, "the xz dictionary is above weft's limit of 64 MiB");
    else if (status != LZMA_OK && status != LZMA_BUF_ERROR)
        source_corrupt(source, "the xz data is invalid");
    return count_progress(source, source->available - xz->avail_in, size - xz->avail_out, 1);
}

static void finish_xz(struct source *source)
{
    lzma_end(&((struct frames *)source->decompressor)->xz);
}

static void start_bzip2(struct source *source)
{
    struct frames *frames = source->decompressor;
    *frames = (struct frames){ .bzip2 = { 0 } };
    if (BZ2_bzDecompressInit(&frames->bzip2, 0, 0) != BZ_OK)
        memory_fail("out of memory");
}

static void finish_bzip2(struct source *source)
{
    BZ2_bzDecompressEnd(&((struct frames *)source->decompressor)->bzip2);
}

static size_t decompress_bzip2(struct source *source, unsigned char *out, size_t size)
{
    bz_stream *bzip2 = &((struct frames *)source->decompressor)->bzip2;
    source_fetch(source, 1);
    bzip2->next_in = (char *)source->next;
    bzip2->avail_in = (unsigned)source->available;
    bzip2->next_out = (char *)out;
    bzip2->avail_out = (unsigned)min_u64(size, UINT32_MAX);
    int status = BZ2_bzDecompress(bzip2);
    size_t consumed = source->available - bzip2->avail_in;
    size_t produced = (size_t)(bzip2->next_out - (char *)out);
    if (status == BZ_MEM_ERROR)
        memory_fail("out of memory");
    if (status != BZ_OK && status != BZ_STREAM_END)
        source_corrupt(source, "the bzip2 data is invalid");
    if (status == BZ_STREAM_END) {
        finish_bzip2(source);
        start_bzip2(source);
    }
    return count_progress(source, consumed, produced, status != BZ_STREAM_END);
}

static uint64_t bytes_of_zstd(const struct source *source)
{
    return ZSTD_sizeof_DCtx(((const struct frames *)source->decompressor)->zstd);
}

static uint64_t bytes_of_xz(const struct source *source)
{
    return lzma_memusage(&((const struct frames *)source->decompressor)->xz);
}

/* Estimates the memory of lz4 and bzip2, which do not tell it, by their tools' largest blocks. */
static uint64_t bytes_of_blocks(const struct source *source)
{
    (void)source;
    return UINT64_C(4) << 20;
}

const struct codec codec_xz = {
    .state_size = sizeof(struct frames),
    .start = start_xz,
    .decompress = decompress_xz,
    .finish = finish_xz,
    .owned_bytes = bytes_of_xz,
};

const struct codec codec_bzip2 = {
    .state_size = sizeof(struct frames),
    .start = start_bzip2,
    .decompress = decompress_bzip2,
    .finish = finish_bzip2,
    .owned_bytes = bytes_of_blocks,
};

const struct codec codec_zstd = {
    .state_size = sizeof(struct frames),
    .start = start_zstd,
    .decompress = decompress_zstd,
    .finish = finish_zstd,
    .owned_bytes = bytes_of_zstd,
};

const struct codec codec_lz4 = {
    .state_size = sizeof(struct frames),
    .start = start_lz4,
    .decompress = decompress_lz4,
    .finish = finish_lz4,
    .owned_bytes = bytes_of_blocks,
};
