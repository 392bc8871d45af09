#include "suggest.h"

#include <string.h>

#include "weft/base/number.h"

/* Returns the fewest letters to add, drop, replace or swap with a neighbour. */
static size_t edit_distance(struct str64 a, struct str64 b)
{
    size_t a_length = strlen(a.text);
    size_t b_length = strlen(b.text);
    uint8_t distance[sizeof a.text][sizeof b.text]; /* between their prefixes of each length */
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t k = 0; k <= b_length; k++) {
            uint64_t fewest = i + k;
            if (i > 0 && k > 0)
                fewest =
                    min_u64(min_u64(distance[i - 1][k], distance[i][k - 1]) + 1,
                            distance[i - 1][k - 1] + (uint64_t)(a.text[i - 1] != b.text[k - 1]));
            if (i > 1 && k > 1 && a.text[i - 1] == b.text[k - 2] && a.text[i - 2] == b.text[k - 1])
                fewest = min_u64(fewest, distance[i - 2][k - 2] + 1U);
            distance[i][k] = (uint8_t)fewest;
        }
    }
    return distance[a_length][b_length];
}

struct suggestion suggestion_for(const char *typed)
{
    return (struct suggestion){ str64_printf("%s", typed), NULL, strlen(typed) > 4 ? 3 : 2 };
}

void suggestion_consider(struct suggestion *suggestion, const char *name)
{
    size_t distance = edit_distance(suggestion->typed, str64_printf("%s", name));
    if (distance < suggestion->distance)
        *suggestion = (struct suggestion){ suggestion->typed, name, distance };
}
