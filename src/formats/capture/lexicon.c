#include "lexicon.h"

#include <string.h>

#include "weft/number.h"

enum {
    NAME_BYTES = 48,
    MOST_NAMES = 250000,
};

__attribute__((noinline)) static uint32_t look_up(struct lexicon *lexicon, const char *name,
                                                  size_t size)
{
    struct map *names = &lexicon->names;
    uint64_t hash = 0;
    size_t length = 0;
    for (size = (size_t)lesser(size, NAME_BYTES - 1); length < size && name[length]; length++)
        hash = hash * 31 + (unsigned char)name[length];
    names->value_size = NAME_BYTES;
    for (;; hash += UINT64_C(1) << 56) {
        char *known = map_find(names, hash);
        if (!known && (length == 0 || names->count == MOST_NAMES))
            return 0;
        if (!known)
            known = memcpy(map_obtain(names, hash, NULL), name, length);
        if (memcmp(known, name, length) == 0 && known[length] == '\0')
            return (uint32_t)(((unsigned char *)known - names->values) / NAME_BYTES + 1);
        hash++;
    }
}

uint32_t lexicon_number(struct lexicon *lexicon, const char *name, size_t size)
{
    if (size != sizeof lexicon->recent[0].words)
        return look_up(lexicon, name, size);
    const unsigned char *bytes = (const unsigned char *)name;
    uint64_t words[] = { little_endian(bytes, 8), little_endian(bytes + 8, 8) };
    struct recent_name *recent =
        &lexicon->recent[(words[0] + words[1] * 31) * UINT64_C(0x9e3779b97f4a7c15) >> 56];
    if (recent->words[0] != words[0] || recent->words[1] != words[1])
        *recent = (struct recent_name){ { words[0], words[1] }, look_up(lexicon, name, size) };
    return (uint32_t)recent->number;
}

void lexicon_catch_up(struct lexicon *copy, const struct lexicon *original)
{
    for (size_t i = copy->names.count; i < original->names.count; i++)
        look_up(copy, lexicon_name(original, i + 1), NAME_BYTES);
}

const char *lexicon_name(const struct lexicon *lexicon, uint64_t number)
{
    return number > 0 ? map_value(&lexicon->names, (size_t)number - 1) : "";
}

void lexicon_clear(struct lexicon *lexicon)
{
    map_clear(&lexicon->names);
    memset(lexicon->recent, 0, sizeof lexicon->recent);
}
