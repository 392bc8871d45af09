#include "guess.h"

#include <string.h>

#include "weft/number.h"

/* The fewest letters to add, drop, replace or swap with a neighbour; `most` if that is no fewer. */
static size_t slips_between(const char *a, const char *b, size_t most)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    if (!*a || !*b || most <= 1)
        return (size_t)lesser(strlen(a) + strlen(b), most);
    size_t fewest = (size_t)lesser(
        slips_between(a + 1, b + 1, most - 1),
        lesser(slips_between(a + 1, b, most - 1), slips_between(a, b + 1, most - 1)));
    if (a[0] == b[1] && a[1] == b[0])
        fewest = (size_t)lesser(fewest, slips_between(a + 2, b + 2, most - 1));
    return fewest + 1;
}

struct guess guess_for(const char *typed)
{
    return (struct guess){ text_word("%.60s", typed), NULL, strlen(typed) > 4 ? 3 : 2 };
}

void guess_offer(struct guess *guess, const char *name)
{
    size_t slips = slips_between(guess->typed.text, name, guess->slips);
    if (slips < guess->slips)
        *guess = (struct guess){ guess->typed, name, slips };
}
