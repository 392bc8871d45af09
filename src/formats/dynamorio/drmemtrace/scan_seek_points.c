#include "scan_seek_points.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A seek point with its codec state in place. */
struct stored {
    struct decoder decoder;
    uint64_t invalid_entries, offset;
    unsigned char codec_state[CODEC_STATE_BYTES];
};

/* One that the scan has passed before the scan seek point at `record`. */
struct passed {
    struct encoding encoding;
    uint64_t record;
};

enum {
    PASSED_WORDS = sizeof(struct passed) / sizeof(uint64_t),
    DECODER_WORDS = sizeof(struct decoder) / sizeof(uint64_t),
    STORED_WORDS = sizeof(struct stored) / sizeof(uint64_t),
};

struct scan_seek_points {
    struct table *_Atomic stored, *_Atomic passed; /* words; NULL until there is one */
    uint32_t part_count;
    pthread_mutex_t lock; /* for adding a part */
    _Atomic uint32_t known_parts;
    struct decoder part_starts[];
};

struct scan_seek_points *scan_seek_points_new(const struct shard *shard)
{
    size_t parts = shard->container.members.count;
    /* Not zeroed, so that opening costs nothing for each chunk. */
    struct scan_seek_points *scan_points =
        memory_resize(NULL, 1, sizeof *scan_points + parts * sizeof(struct decoder));
    scan_points->stored = scan_points->passed = NULL;
    scan_points->part_count = (uint32_t)parts;
    scan_points->known_parts = 0;
    pthread_mutex_init(&scan_points->lock, NULL);
    scan_seek_points_add_part(scan_points, 0, decoder_start(shard));
    return scan_points;
}

void scan_seek_points_free(struct scan_seek_points *scan_points)
{
    if (!scan_points)
        return;
    table_free(scan_points->stored);
    table_free(scan_points->passed);
    pthread_mutex_destroy(&scan_points->lock);
    free(scan_points);
}

void scan_seek_points_add_part(struct scan_seek_points *scan_points, uint32_t part,
                               struct decoder decoder)
{
    pthread_mutex_lock(&scan_points->lock);
    if (part == scan_points->known_parts) {
        scan_points->part_starts[part] = decoder;
        scan_points->known_parts++;
    }
    pthread_mutex_unlock(&scan_points->lock);
}

uint32_t scan_seek_points_known_parts(const struct scan_seek_points *scan_points)
{
    return scan_points->known_parts;
}

bool scan_seek_points_part_start(const struct scan_seek_points *scan_points, uint32_t part,
                                 struct decoder *decoder)
{
    if (part >= scan_points->known_parts)
        return false;
    *decoder = scan_points->part_starts[part];
    return true;
}

static struct table *obtained(struct table *_Atomic *table, struct pager *pager)
{
    if (!*table)
        *table = table_new(pager, sizeof(uint64_t));
    return *table;
}

void scan_seek_points_add(struct scan_seek_points *scan_points, const struct seek_point *seek_point,
                          const struct encoding *encodings, size_t count, struct pager *pager)
{
    struct table *passed = obtained(&scan_points->passed, pager);
    for (size_t i = 0; i < count; i++)
        table_write(passed, table_count(passed), PASSED_WORDS,
                    &(struct passed){ encodings[i], seek_point->decoder.record });
    struct table *table = obtained(&scan_points->stored, pager);
    struct stored *stored = memory_zeroed(1, sizeof *stored);
    stored->decoder = seek_point->decoder;
    stored->invalid_entries = seek_point->invalid_entries;
    stored->offset = seek_point->offset;
    memcpy(stored->codec_state, seek_point->codec_state, codec_state_size(seek_point->codec_state));
    table_write(table, table_count(table), STORED_WORDS, stored);
    free(stored);
}

bool scan_seek_points_before(const struct scan_seek_points *scan_points, uint64_t record,
                             struct seek_target target, struct seek_point *seek_point)
{
    const struct table *table = scan_points->stored;
    uint64_t before = 0;
    struct decoder last = { 0 };
    for (uint64_t end = table_count(table) / STORED_WORDS; before < end;) {
        uint64_t middle = before + (end - before) / 2;
        struct decoder decoder;
        table_read(table, middle * STORED_WORDS, DECODER_WORDS, &decoder);
        if (decoder_is_before(&decoder, target)) {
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
    *seek_point = (struct seek_point){
        .decoder = last,
        .invalid_entries = (unsigned)stored->invalid_entries,
        .codec_state = memcpy(memory_resize(NULL, CODEC_STATE_BYTES, 1), stored->codec_state,
                              CODEC_STATE_BYTES),
        .offset = stored->offset,
    };
    free(stored);
    return true;
}

void scan_seek_points_pass_encodings(const struct scan_seek_points *scan_points, uint64_t record,
                                     uint64_t *count, struct encodings *encodings)
{
    for (; *count < table_count(scan_points->passed) / PASSED_WORDS; ++*count) {
        struct passed passed;
        table_read(scan_points->passed, *count * PASSED_WORDS, PASSED_WORDS, &passed);
        if (passed.record > record)
            break;
        encodings_note(encodings, &passed.encoding, passed.record);
    }
}

/*     | each part's decoder | the numbers of stored and passed words | those words |     */
void scan_seek_points_write(const struct scan_seek_points *scan_points, struct table *words)
{
    const uint64_t counts[] = { table_count(scan_points->stored),
                                table_count(scan_points->passed) };
    table_write(words, table_count(words), (size_t)scan_points->part_count * DECODER_WORDS,
                scan_points->part_starts);
    table_write(words, table_count(words), LENGTH(counts), counts);
    table_append_range(words, scan_points->stored, 0, counts[0]);
    table_append_range(words, scan_points->passed, 0, counts[1]);
}

static bool has_decoders(const struct scan_seek_points *scan_points, const struct table *words,
                         uint64_t first, uint64_t count, uint64_t stride)
{
    for (uint64_t i = 0; i < count; i++) {
        struct decoder decoder;
        table_read(words, first + i * stride, DECODER_WORDS, &decoder);
        if (!decoder_may_follow(&decoder, &scan_points->part_starts[0]))
            return false;
    }
    return true;
}

bool scan_seek_points_read(struct scan_seek_points *scan_points, const struct table *words,
                           uint64_t *next)
{
    uint64_t counts[2];
    uint64_t stored_at = *next + (uint64_t)scan_points->part_count * DECODER_WORDS + LENGTH(counts);
    if (stored_at > table_count(words))
        return false;
    table_read(words, stored_at - LENGTH(counts), LENGTH(counts), counts);
    if (sat_add(counts[0], counts[1]) > table_count(words) - stored_at ||
        !has_decoders(scan_points, words, *next, scan_points->part_count, DECODER_WORDS) ||
        !has_decoders(scan_points, words, stored_at, counts[0] / STORED_WORDS, STORED_WORDS))
        return false;
    for (uint32_t part = 0; part < scan_points->part_count; part++) {
        struct decoder decoder;
        table_read(words, *next + (uint64_t)part * DECODER_WORDS, DECODER_WORDS, &decoder);
        scan_seek_points_add_part(scan_points, part, decoder);
    }
    if (counts[0] > 0) {
        table_append_range(obtained(&scan_points->passed, table_pager(words)), words,
                           stored_at + counts[0], counts[1]);
        table_append_range(obtained(&scan_points->stored, table_pager(words)), words, stored_at,
                           counts[0]);
    }
    *next = stored_at + counts[0] + counts[1];
    return true;
}
