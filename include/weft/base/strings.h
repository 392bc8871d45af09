/* The names of a capture's threads, events and states, each under a number.
 *
 * Only one thread adds names. A name never moves, so another thread may read it meanwhile, once it
 * has been handed the number. */
#ifndef WEFT_BASE_STRINGS_H
#define WEFT_BASE_STRINGS_H

#include "weft/base/map.h"

enum {
    STRINGS_BLOCKS = 256
};

/* Zeroed, it is empty. */
struct strings {
    char *blocks[STRINGS_BLOCKS]; /* of names, end to end; a number is an offset into them */
    uint32_t used_bytes;
    struct map numbers; /* by the hash of the name */
    struct recent_name {
        uint64_t words[2];
        uint64_t number;
    } recent[256]; /* the kernel's names of 16 bytes, with whatever follows their NUL */
};

/* The name ends at a NUL or after `size` bytes. Past a number that no capture has, gives 0. */
uint32_t strings_intern(struct strings *strings, const char *name, size_t size);

/* Empty for 0. */
const char *strings_get(const struct strings *strings, uint64_t number);

void strings_clear(struct strings *strings);

#endif
