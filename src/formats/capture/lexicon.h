/* The names of a capture's threads, events and states, each under a number.
 *
 * Only one thread adds names. A name never moves, so another thread may read it meanwhile, once it
 * has been handed the number. */
#ifndef WEFT_CAPTURE_LEXICON_H
#define WEFT_CAPTURE_LEXICON_H

#include "weft/map.h"

enum {
    LEXICON_BLOCKS = 256
};

/* Zeroed, it is empty. */
struct lexicon {
    char *blocks[LEXICON_BLOCKS]; /* of names, end to end; a number is an offset into them */
    uint32_t used_bytes;
    struct map numbers; /* by the hash of the name */
    struct recent_name {
        uint64_t words[2];
        uint64_t number;
    } recent[256]; /* the kernel's names of 16 bytes, with whatever follows their NUL */
};

/* The name ends at a NUL or after `size` bytes. Past a number that no capture has, gives 0. */
uint32_t lexicon_number(struct lexicon *lexicon, const char *name, size_t size);

/* Empty for 0. */
const char *lexicon_name(const struct lexicon *lexicon, uint64_t number);

void lexicon_clear(struct lexicon *lexicon);

#endif
