/* Finds the name that is closest to a mistyped word, for "did you mean". */
#ifndef WEFT_CLI_SUGGEST_H
#define WEFT_CLI_SUGGEST_H

#include "weft/base/text.h"

struct suggestion {
    struct str64 typed;
    const char *best; /* NULL while no name is close */
    size_t distance;  /* a better name must be fewer edits away than this */
};

struct suggestion suggestion_for(const char *typed);

/* Makes a name the best if it is closer than those before it. */
void suggestion_consider(struct suggestion *suggestion, const char *name);

#endif
