/* Reads a plain file, or a stored zip member. */
#include <isa-l/crc.h>

#include "codec.h"

static void start(struct source *source)
{
    uint32_t *crc = source->decompressor;
    *crc = 0;
}

static size_t decompress(struct source *source, unsigned char *out, size_t size)
{
    uint32_t *crc = source->decompressor;
    size = source_fetch_into(source, out, size);
    if (size == 0) {
        if (source->member.cut)
            source_cut(source);
        source_end_with_crc(source, *crc);
        return 0;
    }

    if (source->member.has_crc)
        *crc = crc32_gzip_refl(*crc, out, size);
    return size;
}

const struct codec codec_plain = {
    .state_size = sizeof(uint32_t),
    .start = start,
    .decompress = decompress,
};
