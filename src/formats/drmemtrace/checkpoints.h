/* Points inside a shard from which a reader can go on without unpacking what comes before.
 *
 * Their number is fixed. When there is no room, the one that is least missed goes: they end up
 * dense around where the reader was last, and sparse far away. */
#ifndef WEFT_DRMEMTRACE_CHECKPOINTS_H
#define WEFT_DRMEMTRACE_CHECKPOINTS_H

#include "decoder.h"
#include "encodings.h"
#include "weft/source.h"

struct checkpoint {
    struct decoder decoder;
    uint32_t part;
    unsigned invalid_entries;
    struct bookmark *bookmark;
    uint64_t offset; /* in the unpacked part */
    struct encoding pending;
};

/* Set `most` and zero the rest. */
struct checkpoints {
    size_t most;
    VECTOR(struct checkpoint) list; /* by record */
};

/* True if none is near this record. */
bool checkpoints_want(const struct checkpoints *checkpoints, uint64_t record);

/* Takes over the bookmark. */
void checkpoints_add(struct checkpoints *checkpoints, struct checkpoint checkpoint);

/* The last one before the goal, or NULL. It is valid until the next is added. */
const struct checkpoint *checkpoints_before(const struct checkpoints *checkpoints,
                                            struct goal goal);

void checkpoints_clear(struct checkpoints *checkpoints);

static inline uint64_t decoder_ordinal(const struct decoder *decoder, enum goal_unit unit)
{
    return unit == GOAL_RECORD ? decoder->record : decoder->instruction;
}

static inline bool decoder_is_before(const struct decoder *decoder, struct goal goal)
{
    return decoder_ordinal(decoder, goal.unit) < goal.ordinal;
}

#endif
