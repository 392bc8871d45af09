#include "codebook.h"

#include <stdlib.h>
#include <string.h>

#include "weft/memory.h"

enum {
    FIRST_SHIFT = 64 - 8,
    LAST_SHIFT = 64 - 20, /* half a million instructions, in 16 MiB */
};

static size_t slot_count(unsigned shift)
{
    return (size_t)(UINT64_MAX >> shift) + 1;
}

static struct codebook with_shift(unsigned shift)
{
    /* Not calloc: a fresh page that is read before it is written faults twice, and the second
     * time interrupts every other worker. */
    struct code *slots = memory_resize(NULL, slot_count(shift), sizeof *slots);
    memset(slots, 0, slot_count(shift) * sizeof *slots);
    return (struct codebook){ .slots = slots, .shift = shift, .revision = 1 };
}

struct codebook codebook_new(void)
{
    return with_shift(FIRST_SHIFT);
}

void codebook_clear(struct codebook *book)
{
    free(book->slots);
}

/* With the half as much that it held while it last grew. */
uint64_t codebook_bytes(const struct codebook *book)
{
    return slot_count(book->shift) * sizeof(struct code) / 2 * 3;
}

static void make_room(struct codebook *book)
{
    bool is_full = book->shift == LAST_SHIFT;
    struct codebook larger = with_shift(is_full ? FIRST_SHIFT : book->shift - 1);
    larger.revision = book->revision + is_full;
    larger.has_forgotten = book->has_forgotten || is_full;
    for (size_t i = 0; i < slot_count(book->shift) && !is_full; i++) {
        if (book->slots[i].facts.size != 0) {
            *codebook_slot(&larger, book->slots[i].pc) = book->slots[i];
            larger.count++;
        }
    }
    codebook_clear(book);
    *book = larger;
}

struct code *codebook_obtain(struct codebook *book, uint64_t pc, uint16_t size)
{
    size = size < UINT8_MAX ? size : UINT8_MAX;
    struct code *code = codebook_slot(book, pc);
    if (code->facts.size == size)
        return code;
    if (code->facts.size == 0 && book->count >= slot_count(book->shift) / 2) {
        make_room(book);
        code = codebook_slot(book, pc);
    }
    /* An instruction of another size is another instruction. */
    book->count += code->facts.size == 0;
    book->revision += code->facts.size != 0;
    *code = (struct code){ pc, facts_unknown() };
    code->facts.size = (uint8_t)size;
    if (book->has_forgotten)
        code->facts.flags = CODE_ENCODED;
    return code;
}
