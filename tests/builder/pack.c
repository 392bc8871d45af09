#include "pack.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <minizip/zip.h>
#include <snappy-c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "weft/base/number.h"

const char *const compressions[10] = { "zip", "zip64",  "stored", "gzip",  "zstd",
                                       "lz4", "snappy", "xz",     "bzip2", "plain" };

struct pack {
    char *path;
    const char *compression;
    zipFile zip;
    FILE *zip_file;
    struct bytes compressed;
    size_t latest_piece; /* where it starts */
};

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
    if (!bytes->items || bytes->count + size > bytes->capacity) {
        bytes->capacity = (bytes->count + size) * 2;
        bytes->items = memory_resize(bytes->items, bytes->capacity, 1);
    }
    if (size > 0)
        memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
}

void bytes_add_number(struct bytes *bytes, unsigned long long value, unsigned size)
{
    unsigned char little[8];
    for (unsigned i = 0; i < size; i++)
        little[i] = (unsigned char)(value >> 8 * i);
    bytes_add(bytes, little, size);
}

struct bytes bytes_of_file(const char *path)
{
    struct bytes bytes = { 0 };
    char block[4096];
    FILE *file = fopen(path, "rb");
    builder_require(file, path);
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, file);
        bytes_add(&bytes, block, size);
    }
    fclose(file);
    return bytes;
}

void bytes_to_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    builder_require(file, path);
    builder_require((size == 0 || fwrite(data, size, 1, file) == 1) && fclose(file) == 0, path);
}

bool compression_is_zip(const char *compression)
{
    return strncmp(compression, "zip", 3) == 0 || strcmp(compression, "stored") == 0;
}

static void *open_zip_file(void *pack, const void *path, int mode)
{
    (void)mode;
    return ((struct pack *)pack)->zip_file = fopen(path, "wb");
}

struct pack *pack_open(const char *path, const char *compression)
{
    struct pack *pack = memory_zeroed(1, sizeof *pack);
    pack->path = memory_string(path);
    pack->compression = compression;
    zlib_filefunc64_def functions;
    fill_fopen64_filefunc(&functions);
    functions.zopen64_file = open_zip_file;
    functions.opaque = pack;
    if (compression_is_zip(compression))
        builder_require(
            (pack->zip = zipOpen2_64(path, APPEND_STATUS_CREATE, NULL, &functions)) != NULL, path);
    if (strcmp(compression, "snappy") == 0)
        bytes_add(&pack->compressed, "\xff\x06\0\0sNaPpY", 10);
    return pack;
}

static void add_zip_member(struct pack *pack, const char *name, const struct bytes *piece)
{
    bool stored = strcmp(pack->compression, "stored") == 0;
    builder_require(zipOpenNewFileInZip64(pack->zip, name, NULL, NULL, 0, NULL, 0, NULL,
                                          stored ? 0 : Z_DEFLATED, stored ? 0 : 4,
                                          strcmp(pack->compression, "zip64") == 0) == ZIP_OK &&
                        zipWriteInFileInZip(pack->zip, piece->items, (unsigned)piece->count) ==
                            ZIP_OK &&
                        zipCloseFileInZip(pack->zip) == ZIP_OK,
                    pack->path);
}

static size_t gzip_member(const struct bytes *piece, unsigned char *out, size_t room)
{
    unsigned char name[] = "a name, an extra field and a comment";
    gz_header header = { .name = name, .comment = name, .extra = name, .extra_len = 5, .hcrc = 1 };
    z_stream stream = { .next_in = piece->items,
                        .avail_in = (uInt)piece->count,
                        .avail_out = (uInt)room };
    stream.next_out = out;
    builder_require(deflateInit2(&stream, 4, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY) == Z_OK &&
                        deflateSetHeader(&stream, &header) == Z_OK &&
                        deflate(&stream, Z_FINISH) == Z_STREAM_END,
                    "gzip");
    deflateEnd(&stream);
    return stream.total_out;
}

/* Bit by bit, so that it shares nothing with the reader's. */
static uint32_t masked_crc32c(const unsigned char *data, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
    }
    crc = ~crc;
    return (crc >> 15 | crc << 17) + 0xa282ead8;
}

/* Goes through all four kinds of data frame, with padding between. */
static void add_snappy_frames(struct pack *pack, const struct bytes *piece)
{
    char compressed[80000];
    for (size_t at = 0, size, type = 0; at < piece->count; at += size, type = (type + 1) % 4) {
        const char *data = (const char *)piece->items + at;
        size = (size_t)min_u64(piece->count - at, type == 0 ? 65536 : 1001);
        size_t stored = type % 2 ? size : sizeof compressed;
        if (type % 2 == 0)
            builder_require(snappy_compress(data, size, compressed, &stored) == SNAPPY_OK,
                            "snappy");
        bytes_add_number(&pack->compressed, type | (stored + (type < 2 ? 4 : 0)) << 8, 4);
        bytes_add_number(&pack->compressed, masked_crc32c(piece->items + at, size),
                         type < 2 ? 4 : 0);
        bytes_add(&pack->compressed, type % 2 ? data : compressed, stored);
        bytes_add(&pack->compressed, "\xfe\x02\0\0--", 6);
    }
}

static size_t compress_piece(const char *compression, const struct bytes *piece, unsigned char *out,
                             size_t room)
{
    if (strcmp(compression, "gzip") == 0)
        return gzip_member(piece, out, room);
    if (strcmp(compression, "zstd") == 0)
        return ZSTD_compress(out, room, piece->items, piece->count, 1);
    if (strcmp(compression, "xz") == 0) {
        size_t size = 0;
        builder_require(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, piece->items,
                                                piece->count, out, &size, room) == LZMA_OK,
                        "xz");
        return size;
    }
    if (strcmp(compression, "bzip2") == 0) {
        unsigned size = (unsigned)room;
        builder_require(BZ2_bzBuffToBuffCompress((char *)out, &size, (char *)piece->items,
                                                 (unsigned)piece->count, 1, 0, 0) == BZ_OK,
                        "bzip2");
        return size;
    }
    builder_require(strcmp(compression, "lz4") == 0, "no such compression");
    return LZ4F_compressFrame(out, room, piece->items, piece->count, NULL);
}

void pack_add(struct pack *pack, const char *name, const struct bytes *piece)
{
    pack->latest_piece = pack->compressed.count;
    if (pack->zip) {
        add_zip_member(pack, name, piece);
    } else if (strcmp(pack->compression, "snappy") == 0) {
        add_snappy_frames(pack, piece);
    } else if (strcmp(pack->compression, "plain") == 0) {
        bytes_add(&pack->compressed, piece->items, piece->count);
    } else {
        size_t room = piece->count + piece->count / 8 + 1024;
        unsigned char *out = memory_resize(NULL, room, 1);
        size_t size = compress_piece(pack->compression, piece, out, room);
        builder_require(size <= room, pack->compression);
        bytes_add(&pack->compressed, out, size);
        free(out);
    }
}

void pack_leave_hole(struct pack *pack, unsigned long long bytes)
{
    builder_require(fseeko(pack->zip_file, (off_t)bytes, SEEK_CUR) == 0, pack->path);
}

void pack_repeat(struct pack *pack, size_t times)
{
    struct bytes piece = { 0 };
    bytes_add(&piece, pack->compressed.items + pack->latest_piece,
              pack->compressed.count - pack->latest_piece);
    while (times-- > 0)
        bytes_add(&pack->compressed, piece.items, piece.count);
    free(piece.items);
}

void pack_close(struct pack *pack)
{
    if (pack->zip)
        builder_require(zipClose(pack->zip, NULL) == ZIP_OK, pack->path);
    else
        bytes_to_file(pack->path, pack->compressed.items, pack->compressed.count);
    free(pack->compressed.items);
    free(pack->path);
    free(pack);
}
