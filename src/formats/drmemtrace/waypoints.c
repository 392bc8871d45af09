#include "waypoints.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A checkpoint with its bookmark in place. */
struct stored {
    struct decoder decoder;
    uint64_t invalid_entries;
    unsigned char bookmark[BOOKMARK_BYTES];
};

enum {
    DECODER_WORDS = sizeof(struct decoder) / sizeof(uint64_t),
    STORED_WORDS = sizeof(struct stored) / sizeof(uint64_t),
};

struct waypoints {
    struct table *_Atomic stored; /* words; NULL until there is one */
    uint32_t part_count;
    _Atomic uint32_t known_parts;
    struct decoder part_starts[];
};

struct waypoints *waypoints_new(const struct shard *shard)
{
    size_t parts = shard->container.members.count;
    /* Not zeroed, so that opening costs nothing for each chunk. */
    struct waypoints *waypoints =
        memory_resize(NULL, 1, sizeof *waypoints + parts * sizeof(struct decoder));
    waypoints->stored = NULL;
    waypoints->part_count = (uint32_t)parts;
    waypoints->known_parts = 0;
    waypoints_add_part(waypoints, decoder_start(shard));
    return waypoints;
}

void waypoints_free(struct waypoints *waypoints)
{
    if (waypoints)
        table_free(waypoints->stored);
    free(waypoints);
}

void waypoints_add_part(struct waypoints *waypoints, struct decoder decoder)
{
    waypoints->part_starts[waypoints->known_parts] = decoder;
    waypoints->known_parts++;
}

bool waypoints_part_start(const struct waypoints *waypoints, uint32_t part, struct decoder *decoder)
{
    if (part >= waypoints->known_parts)
        return false;
    *decoder = waypoints->part_starts[part];
    return true;
}

static struct table *stored_table(struct waypoints *waypoints, struct pager *pager)
{
    if (!waypoints->stored)
        waypoints->stored = table_new(pager, sizeof(uint64_t));
    return waypoints->stored;
}

void waypoints_add_checkpoint(struct waypoints *waypoints, const struct checkpoint *checkpoint,
                              struct pager *pager)
{
    struct table *table = stored_table(waypoints, pager);
    struct stored *stored = memory_zeroed(1, sizeof *stored);
    stored->decoder = checkpoint->decoder;
    stored->invalid_entries = checkpoint->invalid_entries;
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
    uint64_t invalid_entries;
    uint64_t word = (before - 1) * STORED_WORDS + DECODER_WORDS;
    struct bookmark *bookmark = memory_resize(NULL, BOOKMARK_BYTES, 1);
    table_read(table, word, 1, &invalid_entries);
    table_read(table, word + 1, BOOKMARK_BYTES / sizeof(uint64_t), bookmark);
    *checkpoint = (struct checkpoint){ last, 0, (unsigned)invalid_entries, bookmark };
    return true;
}

/*     | each part's decoder | the number of stored words | those words |     */
void waypoints_write(const struct waypoints *waypoints, struct table *words)
{
    uint64_t stored_words = table_count(waypoints->stored);
    table_write(words, table_count(words), (size_t)waypoints->part_count * DECODER_WORDS,
                waypoints->part_starts);
    table_append(words, &stored_words);
    table_append_range(words, waypoints->stored, 0, stored_words);
}

bool waypoints_read(struct waypoints *waypoints, const struct table *words, uint64_t *next)
{
    uint64_t stored_at = *next + (uint64_t)waypoints->part_count * DECODER_WORDS + 1;
    uint64_t stored_words;
    if (stored_at > table_count(words))
        return false;
    table_read(words, stored_at - 1, 1, &stored_words);
    if (stored_words > table_count(words) - stored_at)
        return false;
    while (waypoints->known_parts < waypoints->part_count) {
        struct decoder decoder;
        table_read(words, *next + (uint64_t)waypoints->known_parts * DECODER_WORDS, DECODER_WORDS,
                   &decoder);
        waypoints_add_part(waypoints, decoder);
    }
    if (stored_words > 0)
        table_append_range(stored_table(waypoints, table_pager(words)), words, stored_at,
                           stored_words);
    *next = stored_at + stored_words;
    return true;
}
