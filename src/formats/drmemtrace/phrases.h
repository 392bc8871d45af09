/* The skim's fast way through code that it has been through before.
 *
 * From one branch to the next, a program leaves the same entries every time, but for the addresses
 * of its data. A *phrase* is such a row of entries that the skim once found plain, with what they
 * did to its state. When they come again, one comparison of vectors stands for all that work:
 *
 *     | taken jump 4012a0 | instr 401230 | read ______ | instr 401234 | write ______ | ______
 *
 * A phrase starts with the entry that shows a choice, so that entry is enough to look it up.
 * Phrases only save time: any may be forgotten, and all are void once the codebook is revised. */
#ifndef WEFT_DRMEMTRACE_PHRASES_H
#define WEFT_DRMEMTRACE_PHRASES_H

#include <stddef.h>

#include "layout.h"

enum {
    PHRASE_BYTES = 192,
    PHRASE_REACH = PHRASE_BYTES + 24, /* so much must be left of a block where one may start */
};

struct skim;
struct stretch;

struct phrasebook {
    uint64_t *buckets;
    unsigned shift; /* from a hash to a bucket */
    uint64_t *text; /* the phrases, end to end */
    struct aftermath *aftermaths;
    uint32_t count, capacity; /* of phrases */
    uint32_t text_size;       /* in words, as is the next */
    uint32_t first_valid;
    uint64_t revision; /* of the codebook, for the phrases from there on */
};

/* It keeps to that many bytes, if they are enough for a few phrases. */
struct phrasebook phrasebook_new(uint64_t bytes);
void phrasebook_clear(struct phrasebook *book);
uint64_t phrasebook_bytes(const struct phrasebook *book);

/* The entry that would be the first instruction of a phrase at `at`. */
static inline struct raw phrase_opening(const unsigned char *at, unsigned entry_bytes)
{
    struct raw first = raw_load(at, entry_bytes);
    return raw_is_marker(first, MARKER_BRANCH_TARGET) ? raw_load(at + entry_bytes, entry_bytes)
                                                      : first;
}

/* Takes known phrases from `at` on, and returns the first entry that it has not taken. The skim
 * must be at ease, and have found the step to the first instruction plain. */
const unsigned char *phrases_follow(struct skim *skim, const unsigned char *at,
                                    const unsigned char *end);

/* The bytes from `at` that would make a good phrase, going by their types alone. May be 0. */
size_t phrase_extent(const unsigned char *at, unsigned entry_bytes);

/* Keeps entries that the skim has just taken without an event. `before` is its stretch then. */
void phrases_learn(struct skim *skim, const unsigned char *at, size_t size,
                   const struct stretch *before);

#endif
