/* zstd and lz4, whose libraries each stream any number of frames through an opaque context. */
#include <lz4frame.h>
#include <zstd.h>

#include "codec.h"

struct frames {
    union {
        ZSTD_DCtx *zstd;
        LZ4F_dctx *lz4;
    };
    bool inside_frame;
};

/* Both libraries return 0 exactly when a frame is complete. */
static size_t account(struct source *source, size_t consumed, size_t produced, size_t status)
{
    struct frames *frames = source->unpacker;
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
    struct frames *frames = source->unpacker;
    *frames = (struct frames){ .zstd = ZSTD_createDCtx() };
    if (!frames->zstd)
        memory_fail("out of memory");
}

static size_t unpack_zstd(struct source *source, unsigned char *out, size_t size)
{
    struct frames *frames = source->unpacker;
    source_fetch(source, 1);
    ZSTD_inBuffer input = { .src = source->next, .size = source->available };
    ZSTD_outBuffer output = { .size = size };
    output.dst = out;
    size_t status = ZSTD_decompressStream(frames->zstd, &output, &input);
    if (ZSTD_isError(status))
        source_corrupt(source, text_sentence("zstd says \"%s\"", ZSTD_getErrorName(status)).text);
    return account(source, input.pos, output.pos, status);
}

static void finish_zstd(struct source *source)
{
    struct frames *frames = source->unpacker;
    ZSTD_freeDCtx(frames->zstd);
}

static void start_lz4(struct source *source)
{
    struct frames *frames = source->unpacker;
    frames->inside_frame = false;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&frames->lz4, LZ4F_VERSION)))
        memory_fail("out of memory");
}

static size_t unpack_lz4(struct source *source, unsigned char *out, size_t size)
{
    struct frames *frames = source->unpacker;
    source_fetch(source, 1);
    size_t consumed = source->available;
    size_t status = LZ4F_decompress(frames->lz4, out, &size, source->next, &consumed, NULL);
    if (LZ4F_isError(status))
        source_corrupt(source, text_sentence("lz4 says \"%s\"", LZ4F_getErrorName(status)).text);
    return account(source, consumed, size, status);
}

static void finish_lz4(struct source *source)
{
    struct frames *frames = source->unpacker;
    LZ4F_freeDecompressionContext(frames->lz4);
}

const struct codec codec_zstd = {
    .state_size = sizeof(struct frames),
    .start = start_zstd,
    .unpack = unpack_zstd,
    .finish = finish_zstd,
};

const struct codec codec_lz4 = {
    .state_size = sizeof(struct frames),
    .start = start_lz4,
    .unpack = unpack_lz4,
    .finish = finish_lz4,
};
