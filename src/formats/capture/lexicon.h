/* The names of a capture's threads, events and states, each under a number. It belongs to one
 * thread. */
#ifndef WEFT_CAPTURE_LEXICON_H
#define WEFT_CAPTURE_LEXICON_H

#include "weft/map.h"

/* Zeroed, it is empty. */
struct lexicon {
    struct map names;
};

/* The name ends at a NUL or after `size` bytes. Past a number that no capture has, gives 0. */
uint32_t lexicon_number(struct lexicon *lexicon, const char *name, size_t size);

/* Valid until the next name is added. Empty for 0. */
const char *lexicon_name(const struct lexicon *lexicon, uint64_t number);
void lexicon_clear(struct lexicon *lexicon);

#endif
