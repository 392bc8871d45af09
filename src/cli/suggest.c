#include "suggest.h"

#include <string.h>

#include "weft/base/number.h"

/* The fewest letters to add, drop, replace or swap with a neighbour. */
static size_t slips_between(struct str64 a, struct str64 b)
{
    size_t a_length = strlen(a.text);
    size_t b_length = strlen(b.text);
    uint8_t slips[sizeof a.text][sizeof b.text]; /* between their first so many letters */
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t k = 0; k <= b_length; k++) {
            uint64_t fewest = i + k;
            if (i > 0 && k > 0)
                fewest = min_u64(min_u64(slips[i - 1][k], slips[i][k - 1]) + 1,
                                 slips[i - 1][k - 1] + (uint64_t)(a.text[i - 1] != b.text[k - 1]));
            if (i > 1 && k > 1 && a.text[i - 1] == b.text[k - 2] && a.text[i - 2] == b.text[k - 1])
                fewest = min_u64(fewest, slips[i - 2][k - 2] + 1U);
            slips[i][k] = (uint8_t)fewest;
        }
    }
    return slips[a_length][b_length];
}

struct guess guess_for(const char *typed)
{
    return (struct guess){ str64_printf("%.60s", typed), NULL, strlen(typed) > 4 ? 3 : 2 };
}

void guess_offer(struct guess *guess, const char *name)
{
    size_t slips = slips_between(guess->typed, str64_printf("%s", name));
    if (slips < guess->slips)
        *guess = (struct guess){ guess->typed, name, slips };
}
