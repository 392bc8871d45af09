#include "weft/base/strings.h"

#include <stdlib.h>
#include <string.h>

#include "weft/base/memory.h"
#include "weft/base/number.h"

enum {
    BLOCK_BYTES = STRINGS_BLOCK_BYTES
};

size_t strings_block_size(const struct strings *strings, size_t block)
{
    if (!strings->blocks[block])
        return 0;
    return (size_t)max_u64(strlen(strings->blocks[block]),
                           min_u64(strings->used_bytes - block * BLOCK_BYTES, BLOCK_BYTES - 1));
}

char *strings_new_block(struct strings *strings, size_t block, size_t size)
{
    return strings->blocks[block] = memory_zeroed((size_t)max_u64(size + 1, BLOCK_BYTES), 1);
}

/* Returns the id of a new copy, or 0 if all blocks are used. A string that is longer than a block
 * gets a larger block to itself. */
static uint32_t store(struct strings *strings, const char *name, size_t length)
{
    uint32_t id = (uint32_t)max_u64(strings->used_bytes, 1);
    if (id % BLOCK_BYTES > 0 && id % BLOCK_BYTES + length >= BLOCK_BYTES)
        id += BLOCK_BYTES - id % BLOCK_BYTES;
    if (id / BLOCK_BYTES == STRINGS_BLOCKS)
        return 0;
    char *block = strings->blocks[id / BLOCK_BYTES];
    if (!block)
        block = strings_new_block(strings, id / BLOCK_BYTES, length);
    memcpy(block + id % BLOCK_BYTES, name, length);
    strings->used_bytes = id + (uint32_t)min_u64(length + 1, BLOCK_BYTES);
    return id;
}

__attribute__((noinline)) static uint32_t find_or_add(struct strings *strings, const char *name,
                                                      size_t size)
{
    struct map *ids = &strings->ids;
    uint64_t hash = 0;
    size_t length = 0;
    for (; length < size && name[length]; length++)
        hash = hash * 31 + (unsigned char)name[length];
    ids->value_size = sizeof(uint32_t);
    for (const uint32_t *id; (id = map_find(ids, hash)); hash += (UINT64_C(1) << 56) + 1) {
        const char *known = strings_get(strings, *id);
        if (strncmp(known, name, length) == 0 && known[length] == '\0')
            return *id;
    }
    uint32_t id = length > 0 && ids->count < MAX_STRINGS ? store(strings, name, length) : 0;
    strings->is_full |= length > 0 && id == 0;
    if (id > 0)
        *(uint32_t *)map_get_or_add(ids, hash, NULL) = id;
    return id;
}

uint32_t strings_intern(struct strings *strings, const char *name, size_t size)
{
    if (size != sizeof strings->recent[0].words)
        return find_or_add(strings, name, size);
    const unsigned char *bytes = (const unsigned char *)name;
    uint64_t words[] = { little_endian(bytes, 8), little_endian(bytes + 8, 8) };
    struct recent_name *recent =
        &strings->recent[(words[0] + words[1] * 31) * UINT64_C(0x9e3779b97f4a7c15) >> 56];
    if (recent->words[0] != words[0] || recent->words[1] != words[1])
        *recent = (struct recent_name){ { words[0], words[1] }, find_or_add(strings, name, size) };
    return (uint32_t)recent->id;
}

void strings_freeze(struct strings *strings)
{
    map_clear(&strings->ids);
}

void strings_clear(struct strings *strings)
{
    for (size_t i = 0; i < STRINGS_BLOCKS; i++)
        free(strings->blocks[i]);
    map_clear(&strings->ids);
    *strings = (struct strings){ 0 };
}
