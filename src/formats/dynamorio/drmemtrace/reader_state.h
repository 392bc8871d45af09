/* A reader's state, which reader.c moves and find_next.c searches with. */
#ifndef WEFT_DRMEMTRACE_READER_STATE_H
#define WEFT_DRMEMTRACE_READER_STATE_H

#include "blocks.h"
#include "encodings.h"
#include "reader.h"
#include "reader_seek_points.h"

/* The ordinals before a part, by its RECORD_ORDINAL marker and the chunk size. */
struct estimate {
    uint32_t part;
    uint64_t record, instruction;
};

struct shard_reader {
    struct reader base;
    const struct shard *shard;
    struct decoder decoder;
    uint32_t part;
    struct blocks blocks;
    size_t offset; /* of the next entry in the block */
    bool ended;
    bool lacks_footer; /* at the end of the latest block */

    struct record latest;
    size_t latest_offset; /* of its entry in the block */
    bool is_ahead;        /* it is the goal of a seek, and not yet delivered */

    struct encoding pending; /* of the next instruction */
    struct encodings encodings;
    uint64_t scan_point_encodings; /* how many of the scan's it has noted */
    struct isa_decoder *disassembler;

    bool may_estimate;
    VECTOR(struct estimate) estimates; /* that it has used, and no count has confirmed yet */

    struct reader_seek_points reader_points;
    struct recompress_cache *recompress_cache; /* or NULL */
    uint64_t salt;                             /* of what it has rejected; 0 until it sifts */
    uint64_t salted_changes;                   /* of the encodings, when that was chosen */
    struct error problem;
};

/* Makes `latest` the next record of the block. False when that is used up. */
bool reader_take_entry(struct shard_reader *reader);

/* NULL unless the latest record is an instruction whose bytes are known. */
const struct encoding *reader_latest_encoding(const struct shard_reader *reader);

/* False at the end of the shard. */
bool reader_take_block(struct shard_reader *reader);

/* The reader's `find_next`. */
bool shard_reader_find_next(struct reader *base, struct matcher *matcher, uint64_t last,
                            struct record *record);

#endif
