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

void decode_cache_clear(struct decode_cache *book)
{
    free(book->slots);
}

/* With the half as much that it held while it last grew. */
uint64_t decode_cache_bytes(const struct decode_cache *book)
{
    return slot_count(book->shift) * sizeof(struct code) / 2 * 3;
}

static void make_room(struct decode_cache *book)
{
    bool is_full = book->shift == LAST_SHIFT;
    struct decode_cache larger = with_shift(is_full ? FIRST_SHIFT : book->shift - 1);
    larger.revision = book->revision + is_full;
    larger.has_forgotten = book->has_forgotten || is_full;
    for (size_t i = 0; i < slot_count(book->shift) && !is_full; i++) {
        if (book->slots[i].info.size != 0) {
            *decode_cache_slot(&larger, book->slots[i].pc) = book->slots[i];
            larger.count++;
        }
    }
    decode_cache_clear(book);
    *book = larger;
}

struct code *decode_cache_get_or_add(struct decode_cache *book, uint64_t pc, uint16_t size)
{
    size = size < UINT8_MAX ? size : UINT8_MAX;
    struct code *code = decode_cache_slot(book, pc);
    if (code->info.size == size)
        return code;
    if (code->info.size == 0 && book->count >= slot_count(book->shift) / 2) {
        make_room(book);
        code = decode_cache_slot(book, pc);
    }
    /* An instruction of another size is another instruction. */
    book->count += code->info.size == 0;
    book->revision += code->info.size != 0;
    *code = (struct code){ pc, instr_info_unknown() };
    code->info.size = (uint8_t)size;
    if (book->has_forgotten)
        code->info.flags = CODE_ENCODED;
    return code;
}
