/* What is known of the instruction at each PC. A part of a shard brings its own encodings, so each
 * prescan has its own cache, and decodes an instruction once: when its encoding goes by.
 *
 * It grows with the code that a part runs. Past a size that real programs do not reach, it starts
 * afresh, and from then on an absent encoding counts as unknown, not as missing. */
#pragma once

#include <stdbool.h>

#include "weft/isa/isa.h"

/* More bits of `instr_info.flags`. */
enum code_flag {
    CODE_ENCODED = 1 << 6,
    CODE_COUNTED = 1 << 7, /* already counted as a unique instruction */
};

struct code {
    uint64_t pc;
    struct instr_info info; /* its size is 0 in a slot that is free */
};

struct decode_cache {
    struct code *slots;
    unsigned shift; /* turns a hash into a slot */
    size_t count;
    uint64_t revision; /* from 1; it rises when something that was known changes */
    bool was_reset;
};

struct decode_cache decode_cache_new(void);
void decode_cache_clear(struct decode_cache *cache);
uint64_t decode_cache_bytes(const struct decode_cache *cache);

/* Returns the PC's slot, or the free one where it would go. */
static inline struct code *decode_cache_slot(const struct decode_cache *cache, uint64_t pc)
{
    size_t mask = (size_t)(UINT64_MAX >> cache->shift);
    size_t slot = (size_t)(pc * UINT64_C(0x9e3779b97f4a7c15) >> cache->shift);
    while (cache->slots[slot].pc != pc && cache->slots[slot].info.size != 0)
        slot = (slot + 1) & mask;
    return &cache->slots[slot];
}

/* Returns the PC's entry, which is valid until the next call. A new entry is blank. */
struct code *decode_cache_get_or_add(struct decode_cache *cache, uint64_t pc, uint16_t size);
