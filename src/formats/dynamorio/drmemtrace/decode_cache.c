#include "decode_cache.h"

#include <stdlib.h>
#include <string.h>

#include "weft/base/memory.h"

enum {
    FIRST_SHIFT = 64 - 8,
    LAST_SHIFT = 64 - 20, /* half a million instructions, in 16 MiB */
};

static size_t slot_count(unsigned shift)
{
    return (size_t)(UINT64_MAX >> shift) + 1;
}

static struct decode_cache with_shift(unsigned shift)
{
    /* Not calloc: a fresh page that is read before it is written faults twice, and the second
     * time interrupts every other worker. */
    struct code *slots = memory_resize(NULL, slot_count(shift), sizeof *slots);
    memset(slots, 0, slot_count(shift) * sizeof *slots);
    return (struct decode_cache){ .slots = slots, .shift = shift, .revision = 1 };
}

struct decode_cache decode_cache_new(void)
{
    return with_shift(FIRST_SHIFT);
}

void decode_cache_clear(struct decode_cache *cache)
{
    free(cache->slots);
}

/* Includes the old table, of half the size, which also exists while the cache grows. */
uint64_t decode_cache_bytes(const struct decode_cache *cache)
{
    return slot_count(cache->shift) * sizeof(struct code) / 2 * 3;
}

static void make_room(struct decode_cache *cache)
{
    bool is_full = cache->shift == LAST_SHIFT;
    struct decode_cache larger = with_shift(is_full ? FIRST_SHIFT : cache->shift - 1);
    larger.revision = cache->revision + is_full;
    larger.was_reset = cache->was_reset || is_full;
    for (size_t i = 0; i < slot_count(cache->shift) && !is_full; i++) {
        if (cache->slots[i].info.size != 0) {
            *decode_cache_slot(&larger, cache->slots[i].pc) = cache->slots[i];
            larger.count++;
        }
    }
    decode_cache_clear(cache);
    *cache = larger;
}

struct code *decode_cache_get_or_add(struct decode_cache *cache, uint64_t pc, uint16_t size)
{
    size = size < UINT8_MAX ? size : UINT8_MAX;
    struct code *code = decode_cache_slot(cache, pc);
    if (code->info.size == size)
        return code;
    if (code->info.size == 0 && cache->count >= slot_count(cache->shift) / 2) {
        make_room(cache);
        code = decode_cache_slot(cache, pc);
    }
    /* An instruction of another size is another instruction. */
    cache->count += code->info.size == 0;
    cache->revision += code->info.size != 0;
    *code = (struct code){ pc, instr_info_unknown() };
    code->info.size = (uint8_t)size;
    if (cache->was_reset)
        code->info.flags = CODE_ENCODED;
    return code;
}
