#include "weft/tape.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "codec.h"
#include "weft/number.h"

enum {
    READS_PER_BLOCK = 8,
    FASTEST_LEVEL = -1,
};

struct kept_block {
    uint64_t offset;
    uint32_t size; /* 0 if it could not be written */
};

struct tape {
    const struct container *container;
    size_t read_bytes;
    struct source *live;
    uint64_t live_number; /* of the block that it gives next */

    int file;
    uint64_t file_bytes;
    VECTOR(struct kept_block) kept;
    ZSTD_CCtx *packer;
    unsigned char *packed;

    unsigned char *block;
    uint64_t number; /* of that one, or UNKNOWN */
    size_t size;     /* short only for the last */
};

struct playhead {
    struct tape *tape;
    uint64_t position;
};

static size_t block_bytes(const struct tape *tape)
{
    return tape->read_bytes * READS_PER_BLOCK;
}

struct tape *tape_new(const struct container *container, size_t read_bytes)
{
    if (container->is_zip || !codec_for(container->members.items[0].packing)->finish)
        return NULL;
    struct tape *tape = memory_zeroed(1, sizeof *tape);
    tape->container = container;
    tape->read_bytes = read_bytes;
    tape->live = source_open(container, 0);
    tape->file = path_open_nameless();
    tape->packer = ZSTD_createCCtx();
    if (!tape->packer)
        memory_fail("out of memory");
    tape->packed = memory_resize(NULL, ZSTD_compressBound(block_bytes(tape)), 1);
    tape->block = memory_resize(NULL, block_bytes(tape), 1);
    tape->number = UNKNOWN;
    return tape;
}

void tape_free(struct tape *tape)
{
    if (!tape)
        return;
    source_close(tape->live);
    if (tape->file >= 0)
        close(tape->file);
    ZSTD_freeCCtx(tape->packer);
    free(tape->kept.items);
    free(tape->packed);
    free(tape->block);
    free(tape);
}

static struct kept_block keep_block(struct tape *tape)
{
    size_t size =
        ZSTD_compressCCtx(tape->packer, tape->packed, ZSTD_compressBound(block_bytes(tape)),
                          tape->block, tape->size, FASTEST_LEVEL);
    struct kept_block kept = { .offset = tape->file_bytes };
    if (!ZSTD_isError(size) &&
        pwrite(tape->file, tape->packed, size, (off_t)kept.offset) == (ssize_t)size)
        kept.size = (uint32_t)size;
    tape->file_bytes += kept.size;
    return kept;
}

static bool recall_block(struct tape *tape, uint64_t number)
{
    struct kept_block kept =
        number < tape->kept.count ? tape->kept.items[number] : (struct kept_block){ 0 };
    if (kept.size == 0 ||
        pread(tape->file, tape->packed, kept.size, (off_t)kept.offset) != (ssize_t)kept.size)
        return false;
    tape->size = ZSTD_decompress(tape->block, block_bytes(tape), tape->packed, kept.size);
    return !ZSTD_isError(tape->size);
}

static void read_live_block(struct tape *tape)
{
    tape->size = 0;
    for (int i = 0; i < READS_PER_BLOCK; i++)
        tape->size += source_read(tape->live, tape->block + tape->size, tape->read_bytes);
    if (tape->live_number++ == tape->kept.count)
        VECTOR_PUSH(&tape->kept, keep_block(tape));
}

static void wind_to(struct tape *tape, uint64_t number)
{
    if (tape->number != number && !recall_block(tape, number)) {
        if (tape->live_number > number) {
            source_close(tape->live);
            tape->live = source_open(tape->container, 0);
            tape->live_number = 0;
        }
        while (tape->live_number <= number)
            read_live_block(tape);
    }
    tape->number = number;
}

static void start(struct source *source)
{
    *(struct playhead *)source->unpacker = (struct playhead){ 0 };
}

static size_t unpack(struct source *source, unsigned char *out, size_t size)
{
    struct playhead *head = source->unpacker;
    struct tape *tape = head->tape;
    size_t within = (size_t)(head->position % block_bytes(tape));
    wind_to(tape, head->position / block_bytes(tape));
    size = (size_t)lesser(size, capped_difference(tape->size, within));
    memcpy(out, tape->block + within, size);
    head->position += size;
    source->fetched = share_of(source_progress(tape->live), tape->number + 1, tape->live_number);
    if (size > 0)
        return size;
    /* The live source may have had to start over since it first came to the end. */
    while (source_state(tape->live) == SOURCE_OPEN) {
        read_live_block(tape);
        tape->number = UNKNOWN;
    }
    source->state = tape->live->state;
    source->problem = tape->live->problem;
    return 0;
}

static const struct codec codec_tape = {
    .state_size = sizeof(struct playhead),
    .start = start,
    .unpack = unpack,
};

struct source *tape_play(struct tape *tape, const struct bookmark *bookmark)
{
    struct source *source = source_open_with(&codec_tape, tape->container, 0);
    if (bookmark)
        source_return_to(source, bookmark);
    ((struct playhead *)source->unpacker)->tape = tape;
    return source;
}
