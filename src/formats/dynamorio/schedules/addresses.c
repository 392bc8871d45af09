#include "addresses.h"

enum {
    MAX_ADDRESSES = 1024
};

void addresses_read(struct addresses *addresses, struct readers *readers, uint32_t stream,
                    uint64_t ordinal, uint64_t length)
{
    struct reader *reader = readers_get_or_add(readers, stream);
    struct record record;
    uint64_t last = ordinal + length - 1;
    addresses->count = 0;
    reader_seek(reader, (struct seek_target){ SEEK_INSTRUCTION, ordinal }, NO_PROGRESS_CB);
    /* It stops at the last instruction, so that the next stretch needs no seek backwards. */
    while (addresses->count < MAX_ADDRESSES && reader_next(reader, &record)) {
        if (record_is_instruction(&record) || record_is_data(&record))
            VECTOR_PUSH(addresses, record_address(&record));
        if (record.instruction >= last)
            break;
    }
}

bool addresses_agree(const struct addresses *a, const struct addresses *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        if (a->items[i] != b->items[i])
            return false;
    }
    return true;
}
