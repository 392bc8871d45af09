/* Reads a script that is given as the words of a command line. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "pack.h"

struct words {
    char **rest; /* ends with NULL */
};

static inline const char *words_next(struct words *words)
{
    builder_require(*words->rest != NULL, "the script ends early");
    return *words->rest++;
}

static inline uint64_t words_number(struct words *words)
{
    return strtoull(words_next(words), NULL, 0);
}

/* Passes the next word if it is this one. */
static inline bool words_take(struct words *words, const char *word)
{
    bool matches = *words->rest && strcmp(*words->rest, word) == 0;
    words->rest += matches;
    return matches;
}
