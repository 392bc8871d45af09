/* The names of a capture's threads, events and states, each under a number. It belongs to one
 * thread. */
#ifndef WEFT_CAPTURE_LEXICON_H
#define WEFT_CAPTURE_LEXICON_H

#include "weft/map.h"

/* Zeroed, it is empty. */
struct lexicon {
    struct map names;
    struct recent_name {
        uint64_t words[2];
        uint64_t number;
    } recent[256]; /* the kernel's names of 16 bytes, with whatever follows their NUL */
};

/* The name ends at a NUL or after `size` bytes. Past a number that no capture has, gives 0. */
uint32_t lexicon_number(struct lexicon *lexicon, const char *name, size_t size);

/* Valid until the next name is added. Empty for 0. */
const char *lexicon_name(const struct lexicon *lexicon, uint64_t number);

/* Adds what the original has gained since the last call. Nothing else may add to the copy. */
void lexicon_catch_up(struct lexicon *copy, const struct lexicon *original);
void lexicon_clear(struct lexicon *lexicon);

#endif
