#include "spool.h"

#include <stdlib.h>

#include "weft/number.h"
#include "weft/tape.h"

enum {
    FIRST_SPACING_BYTES = 1 << 20,
    STRIDE_BYTES = 8 << 20,
    MOST_STOPS = 16384,
};

struct stop {
    uint64_t offset;
    struct bookmark *bookmark;
};

struct spool {
    const struct container *container;
    bool is_plain;
    struct tape *tape;
    struct source *source;
    uint64_t offset;
    uint64_t memory;
    uint64_t spacing;
    VECTOR(struct stop) stops;
};

static void return_to(struct spool *spool, struct stop stop)
{
    source_close(spool->source);
    if (spool->tape)
        spool->source = tape_play(spool->tape, stop.bookmark);
    else
        spool->source = stop.bookmark ? source_resume(spool->container, stop.bookmark)
                                      : source_open(spool->container, 0);
    spool->offset = stop.offset;
}

struct spool *spool_open(const struct container *container, uint64_t memory)
{
    struct spool *spool = memory_zeroed(1, sizeof *spool);
    spool->container = container;
    spool->is_plain = !container->is_zip && container->members.items[0].packing == PACKING_PLAIN;
    spool->memory = spool->is_plain ? 0 : memory;
    spool->tape = spool->memory > 0 ? tape_new(container, SPOOL_READ_BYTES) : NULL;
    spool->spacing = FIRST_SPACING_BYTES;
    return_to(spool, (struct stop){ 0 });
    return spool;
}

void spool_close(struct spool *spool)
{
    for (size_t i = 0; i < spool->stops.count; i++)
        free(spool->stops.items[i].bookmark);
    free(spool->stops.items);
    source_close(spool->source);
    tape_free(spool->tape);
    free(spool);
}

static void drop_every_other_stop(struct spool *spool)
{
    for (size_t i = 0; i < spool->stops.count; i++) {
        if (i % 2 == 0)
            free(spool->stops.items[i].bookmark);
        else
            spool->stops.items[i / 2] = spool->stops.items[i];
    }
    spool->stops.count /= 2;
    spool->spacing = capped_product(spool->spacing, 2);
}

static void leave_stop(struct spool *spool)
{
    size_t count = spool->stops.count;
    uint64_t latest = count > 0 ? spool->stops.items[count - 1].offset : 0;
    if (spool->memory == 0 || spool->offset < capped_sum(latest, spool->spacing))
        return;
    struct bookmark *bookmark = source_bookmark(spool->source);
    if (!bookmark)
        return;
    VECTOR_PUSH(&spool->stops, (struct stop){ spool->offset, bookmark });
    if (count >= lesser(spool->memory / bookmark_size(bookmark), MOST_STOPS))
        drop_every_other_stop(spool);
}

size_t spool_read(struct spool *spool, void *buffer, size_t size)
{
    leave_stop(spool);
    size = source_read(spool->source, buffer, size);
    spool->offset += size;
    return size;
}

uint64_t spool_tell(const struct spool *spool)
{
    return spool->offset;
}

bool spool_approach(struct spool *spool, uint64_t offset)
{
    struct stop nearest = { 0 };
    for (size_t i = 0; i < spool->stops.count && spool->stops.items[i].offset <= offset; i++)
        nearest = spool->stops.items[i];
    if (offset < spool->offset || nearest.offset > spool->offset)
        return_to(spool, nearest);
    if (spool->is_plain) {
        source_skip(spool->source, offset - spool->offset);
        spool->offset = offset;
    }
    char passed[SPOOL_READ_BYTES];
    for (uint64_t until = lesser(offset, spool->offset + STRIDE_BYTES); spool->offset < until;) {
        if (spool_read(spool, passed, (size_t)lesser(until - spool->offset, sizeof passed)) == 0)
            return true;
    }
    return spool->offset == offset;
}

struct source *spool_source(const struct spool *spool)
{
    return spool->source;
}
