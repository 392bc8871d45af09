/* Feeds files to a target, whole and then damaged in seeded ways. It needs no libFuzzer.
 * usage: fuzz-replay TARGET DAMAGES FILE... */
#include <stdlib.h>
#include <string.h>

#include "target.h"
#include "weft/base/number.h"
#include "weft/base/text.h"

static size_t next_below(uint64_t *state, size_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (size_t)(*state >> 33) % limit;
}

/* Every other time it cuts the file. Else it overwrites a few stretches, mostly near the start. */
static void feed_damaged(const uint8_t *bytes, size_t size, uint64_t seed)
{
    uint64_t state = seed + size;
    uint8_t *copy = memcpy(memory_resize(NULL, size, 1), bytes, size);
    for (int i = 0; i < 4 && seed % 2 == 1; i++) {
        size_t offset = next_below(&state, next_below(&state, size) + 1);
        memset(copy + offset, i % 2 ? 0xff : (int)next_below(&state, 256),
               (size_t)min_u64(1 + next_below(&state, 4), size - offset));
    }
    target_feed(copy, seed % 2 ? size : next_below(&state, size), false);
    free(copy);
}

int main(int argc, char **argv)
{
    static uint8_t bytes[1 << 22];
    uint64_t damages;
    if (argc < 3 || !text_parse_count(argv[2], &damages))
        return 2;
    target_choose(argv[1]);
    for (int i = 3; i < argc; i++) {
        FILE *file = fopen(argv[i], "re");
        if (!file)
            return 2;
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        fprintf(stderr, "feeding %s\n", argv[i]);
        target_feed(bytes, size, true);
        for (uint64_t seed = 0; seed < damages && size > 0; seed++)
            feed_damaged(bytes, size, seed);
    }
    return 0;
}
