/* Points inside a shard from which a reader can go on without decompressing what comes before.
 *
 * Their number is fixed. When there is no room, the one that is least missed goes: they end up
 * dense around where the reader was last, and sparse far away. */
#ifndef WEFT_DRMEMTRACE_READER_SEEK_POINTS_H
#define WEFT_DRMEMTRACE_READER_SEEK_POINTS_H

#include "decoder.h"
#include "encodings.h"
#include "weft/io/source.h"

struct seek_point {
    struct decoder decoder;
    uint32_t part;
    unsigned invalid_entries;
    struct codec_state *codec_state;
    uint64_t offset; /* in the decompressed part */
    struct encoding pending;
};

/* Set `most` and zero the rest. */
struct reader_seek_points {
    size_t most;
    VECTOR(struct seek_point) list; /* by record */
};

/* True if none is near this record. */
bool reader_seek_points_want(const struct reader_seek_points *reader_points, uint64_t record);

/* Takes over the codec state. */
void reader_seek_points_add(struct reader_seek_points *reader_points, struct seek_point seek_point);

/* The last one before the goal, or NULL. It is valid until the next is added. */
const struct seek_point *reader_seek_points_before(const struct reader_seek_points *reader_points,
                                                   struct seek_target target);

void reader_seek_points_clear(struct reader_seek_points *reader_points);

static inline uint64_t decoder_ordinal(const struct decoder *decoder, enum seek_unit unit)
{
    return unit == SEEK_RECORD ? decoder->record : decoder->instruction;
}

static inline bool decoder_is_before(const struct decoder *decoder, struct seek_target target)
{
    return decoder_ordinal(decoder, target.unit) < target.ordinal;
}

#endif
