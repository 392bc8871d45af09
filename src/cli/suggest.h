/* Which name a mistyped word was meant to be. */
#ifndef WEFT_CLI_SUGGEST_H
#define WEFT_CLI_SUGGEST_H

#include "weft/base/text.h"

struct guess {
    struct str64 typed;
    const char *best; /* NULL while none is close */
    size_t slips;     /* that a name must have fewer of, to be better */
};

struct guess guess_for(const char *typed);
void guess_offer(struct guess *guess, const char *name);

#endif
