#include "weft/base/strings.h"

#include <stdlib.h>
#include <string.h>

#include "weft/base/memory.h"
#include "weft/base/number.h"

enum {
    NAME_BYTES = 48,
    BLOCK_BYTES = 1 << 16,
    MAX_NAMES = 250000,
};

_Static_assert(MAX_NAMES < (BLOCK_BYTES / NAME_BYTES - 1) * STRINGS_BLOCKS, "too few blocks");

static uint32_t store(struct strings *strings, const char *name, size_t length)
{
    uint32_t number = (uint32_t)max_u64(strings->used_bytes, 1);
    if (number % BLOCK_BYTES + NAME_BYTES > BLOCK_BYTES)
        number += BLOCK_BYTES - number % BLOCK_BYTES;
    char **block = &strings->blocks[number / BLOCK_BYTES];
    if (!*block)
        *block = memory_zeroed(BLOCK_BYTES, 1);
    memcpy(*block + number % BLOCK_BYTES, name, length);
    strings->used_bytes = number + (uint32_t)length + 1;
    return number;
}

__attribute__((noinline)) static uint32_t look_up(struct strings *strings, const char *name,
                                                  size_t size)
{
    struct map *numbers = &strings->numbers;
    uint64_t hash = 0;
    size_t length = 0;
    for (size = (size_t)min_u64(size, NAME_BYTES - 1); length < size && name[length]; length++)
        hash = hash * 31 + (unsigned char)name[length];
    numbers->value_size = sizeof(uint32_t);
    for (const uint32_t *number; (number = map_find(numbers, hash));
         hash += (UINT64_C(1) << 56) + 1) {
        const char *known = strings_get(strings, *number);
        if (strncmp(known, name, length) == 0 && known[length] == '\0')
            return *number;
    }
    if (length == 0 || numbers->count == MAX_NAMES)
        return 0;
    return *(uint32_t *)map_get_or_add(numbers, hash, NULL) = store(strings, name, length);
}

uint32_t strings_intern(struct strings *strings, const char *name, size_t size)
{
    if (size != sizeof strings->recent[0].words)
        return look_up(strings, name, size);
    const unsigned char *bytes = (const unsigned char *)name;
    uint64_t words[] = { little_endian(bytes, 8), little_endian(bytes + 8, 8) };
    struct recent_name *recent =
        &strings->recent[(words[0] + words[1] * 31) * UINT64_C(0x9e3779b97f4a7c15) >> 56];
    if (recent->words[0] != words[0] || recent->words[1] != words[1])
        *recent = (struct recent_name){ { words[0], words[1] }, look_up(strings, name, size) };
    return (uint32_t)recent->number;
}

const char *strings_get(const struct strings *strings, uint64_t number)
{
    return number > 0 ? strings->blocks[number / BLOCK_BYTES] + number % BLOCK_BYTES : "";
}

void strings_clear(struct strings *strings)
{
    for (size_t i = 0; i < STRINGS_BLOCKS; i++)
        free(strings->blocks[i]);
    map_clear(&strings->numbers);
    *strings = (struct strings){ 0 };
}
