#include "waypoints.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A checkpoint with its bookmark in place. */
struct stored {
    struct decoder decoder;
    uint64_t invalid_entries, offset;
    unsigned char bookmark[BOOKMARK_BYTES];
};

/* One that the scan has passed before the waypoint at `record`. */
struct passed {
    struct encoding encoding;
    uint64_t record;
};

enum {
    PASSED_WORDS = sizeof(struct passed) / sizeof(uint64_t),
    DECODER_WORDS = sizeof(struct decoder) / sizeof(uint64_t),
    STORED_WORDS = sizeof(struct stored) / sizeof(uint64_t),
};

struct waypoints {
    struct table *_Atomic stored, *_Atomic passed; /* words; NULL until there is one */
    uint32_t part_count;
    pthread_mutex_t lock; /* for adding a part */
    _Atomic uint32_t known_parts;
    struct decoder part_starts[];
};

struct waypoints *waypoints_new(const struct shard *shard)
{
    size_t parts = shard->container.members.count;
    /* Not zeroed, so that opening costs nothing for each chunk. */
    struct waypoints *waypoints =
        memory_resize(NULL, 1, sizeof *waypoints + parts * sizeof(struct decoder));
    waypoints->stored = waypoints->passed = NULL;
    waypoints->part_count = (uint32_t)parts;
    waypoints->known_parts = 0;
    pthread_mutex_init(&waypoints->lock, NULL);
    waypoints_add_part(waypoints, 0, decoder_start(shard));
    return waypoints;
}

void waypoints_free(struct waypoints *waypoints)
{
    if (!waypoints)
        return;
    table_free(waypoints->stored);
    table_free(waypoints->passed);
    pthread_mutex_destroy(&waypoints->lock);
    free(waypoints);
}

void waypoints_add_part(struct waypoints *waypoints, uint32_t part, struct decoder decoder)
{
    pthread_mutex_lock(&waypoints->lock);
    if (part == waypoints->known_parts) {
        waypoints->part_starts[part] = decoder;
        waypoints->known_parts++;
    }
    pthread_mutex_unlock(&waypoints->lock);
}

uint32_t waypoints_known_parts(const struct waypoints *waypoints)
{
    return waypoints->known_parts;
}

bool waypoints_part_start(const struct waypoints *waypoints, uint32_t part, struct decoder *decoder)
{
    if (part >= waypoints->known_parts)
        return false;
    *decoder = waypoints->part_starts[part];
    return true;
}

static struct table *obtained(struct table *_Atomic *table, struct pager *pager)
{
    if (!*table)
        *table = table_new(pager, sizeof(uint64_t));
    return *table;
}

void waypoints_add_checkpoint(struct waypoints *waypoints, const struct checkpoint *checkpoint,
                              const struct encoding *encodings, size_t count, struct pager *pager)
{
    struct table *passed = obtained(&waypoints->passed, pager);
    for (size_t i = 0; i < count; i++)
        table_write(passed, table_count(passed), PASSED_WORDS,
                    &(struct passed){ encodings[i], checkpoint->decoder.record });
    struct table *table = obtained(&waypoints->stored, pager);
    struct stored *stored = memory_zeroed(1, sizeof *stored);
    stored->decoder = checkpoint->decoder;
    stored->invalid_entries = checkpoint->invalid_entries;
    stored->offset = checkpoint->offset;
    memcpy(stored->bookmark, checkpoint->bookmark, bookmark_size(checkpoint->bookmark));
    table_write(table, table_count(table), STORED_WORDS, stored);
    free(stored);
}

bool waypoints_checkpoint(const struct waypoints *waypoints, uint64_t record, struct goal goal,
                          struct checkpoint *checkpoint)
{
    const struct table *table = waypoints->stored;
    uint64_t before = 0;
    struct decoder last = { 0 };
    for (uint64_t end = table_count(table) / STORED_WORDS; before < end;) {
        uint64_t middle = before + (end - before) / 2;
        struct decoder decoder;
        table_read(table, middle * STORED_WORDS, DECODER_WORDS, &decoder);
        if (decoder_is_before(&decoder, goal)) {
            last = decoder;
            before = middle + 1;
        } else {
            end = middle;
        }
    }
    if (last.record <= record)
        return false;
    struct stored *stored = memory_resize(NULL, 1, sizeof *stored);
    table_read(table, (before - 1) * STORED_WORDS, STORED_WORDS, stored);
    *checkpoint = (struct checkpoint){
        .decoder = last,
        .invalid_entries = (unsigned)stored->invalid_entries,
        .bookmark =
            memcpy(memory_resize(NULL, BOOKMARK_BYTES, 1), stored->bookmark, BOOKMARK_BYTES),
        .offset = stored->offset,
    };
    free(stored);
    return true;
}

void waypoints_pass_encodings(const struct waypoints *waypoints, uint64_t record, uint64_t *count,
                              struct encodings *encodings)
{
    for (; *count < table_count(waypoints->passed) / PASSED_WORDS; ++*count) {
        struct passed passed;
        table_read(waypoints->passed, *count * PASSED_WORDS, PASSED_WORDS, &passed);
        if (passed.record > record)
            break;
        encodings_note(encodings, &passed.encoding, passed.record);
    }
}

/*     | each part's decoder | the numbers of stored and passed words | those words |     */
void waypoints_write(const struct waypoints *waypoints, struct table *words)
{
    const uint64_t counts[] = { table_count(waypoints->stored), table_count(waypoints->passed) };
    table_write(words, table_count(words), (size_t)waypoints->part_count * DECODER_WORDS,
                waypoints->part_starts);
    table_write(words, table_count(words), LENGTH(counts), counts);
    table_append_range(words, waypoints->stored, 0, counts[0]);
    table_append_range(words, waypoints->passed, 0, counts[1]);
}

static bool has_decoders(const struct waypoints *waypoints, const struct table *words,
                         uint64_t first, uint64_t count, uint64_t stride)
{
    for (uint64_t i = 0; i < count; i++) {
        struct decoder decoder;
        table_read(words, first + i * stride, DECODER_WORDS, &decoder);
        if (!decoder_may_follow(&decoder, &waypoints->part_starts[0]))
            return false;
    }
    return true;
}

bool waypoints_read(struct waypoints *waypoints, const struct table *words, uint64_t *next)
{
    uint64_t counts[2];
    uint64_t stored_at = *next + (uint64_t)waypoints->part_count * DECODER_WORDS + LENGTH(counts);
    if (stored_at > table_count(words))
        return false;
    table_read(words, stored_at - LENGTH(counts), LENGTH(counts), counts);
    if (capped_sum(counts[0], counts[1]) > table_count(words) - stored_at ||
        !has_decoders(waypoints, words, *next, waypoints->part_count, DECODER_WORDS) ||
        !has_decoders(waypoints, words, stored_at, counts[0] / STORED_WORDS, STORED_WORDS))
        return false;
    for (uint32_t part = 0; part < waypoints->part_count; part++) {
        struct decoder decoder;
        table_read(words, *next + (uint64_t)part * DECODER_WORDS, DECODER_WORDS, &decoder);
        waypoints_add_part(waypoints, part, decoder);
    }
    if (counts[0] > 0) {
        table_append_range(obtained(&waypoints->passed, table_pager(words)), words,
                           stored_at + counts[0], counts[1]);
        table_append_range(obtained(&waypoints->stored, table_pager(words)), words, stored_at,
                           counts[0]);
    }
    *next = stored_at + counts[0] + counts[1];
    return true;
}
