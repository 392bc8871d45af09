/* What a trace says about the instructions that ran. A binary that disagrees is not the one that
 * was recorded. */
#pragma once

#include "blocks.h"
#include "encodings.h"
#include "weft/base/table.h"

enum seen_flag {
    SEEN_BYTES = 1 << 0, /* `checksum` is known; without it, only the size is */
    SEEN_DIRECT_BRANCH = 1 << 1,
};

struct seen_instruction {
    uint64_t pc;
    uint32_t checksum;
    uint16_t size;
    uint16_t flags; /* enum seen_flag */
};

enum {
    MAX_SEEN_INSTRUCTIONS = 1 << 18,
    SCAN_SAMPLE_SPACING = 32, /* bytes of code */
};

/* A set of distinct instructions. Zeroed, it is empty. Once full, it takes no more. */
struct seen_code {
    struct map map;
};

uint32_t seen_checksum(const uint8_t *bytes, size_t size);

/* Describes an instruction entry, whose encoding may be empty. Returns false if the entry says
 * nothing certain about a binary. */
bool seen_instruction_of(const struct shard *shard, struct trace_entry entry,
                         const struct encoding *encoding, struct seen_instruction *seen);

/* Returns true for the instructions that the scan keeps. They are few, and still show any code that
 * has moved. */
static inline bool seen_by_scan(struct trace_entry entry)
{
    return entry.value % SCAN_SAMPLE_SPACING + entry.size >= SCAN_SAMPLE_SPACING;
}

static inline bool seen_code_is_full(const struct seen_code *code)
{
    return code->map.count >= MAX_SEEN_INSTRUCTIONS;
}

/* Returns false if the set already has the instruction, or is full. */
bool seen_code_add(struct seen_code *code, struct seen_instruction seen);

/* Adds `from` to `to`, and leaves it empty. */
void seen_code_move(struct seen_code *to, struct seen_code *from);

/* These write and read a table of words. Reading advances `*next`, as far as there are words. */
void seen_code_write(const struct seen_code *code, struct table *words);
void seen_code_read(struct seen_code *code, const struct table *words, uint64_t *next);

static inline struct seen_instruction seen_code_at(const struct seen_code *code, size_t index)
{
    return *(const struct seen_instruction *)map_value(&code->map, index);
}

/* Returns the instructions of the current block, from a record's offset in it. */
struct seen_code seen_code_of_block(const struct shard *shard, const struct blocks *blocks,
                                    size_t from);

/* Returns the instructions of a bounded sample of a trace, which is always the same: all of a short
 * trace, and else the starts of parts that are spread over all its shards. */
struct seen_code seen_code_sample(const struct trace *trace);
