/* The prescan's fast way through code that it has been through before.
 *
 * From one branch to the next, a program leaves the same entries every time, but for the addresses
 * of its data. A *cached block* is such a row of entries that the prescan once found plain, with
 * what they did to its state. When they come again, one comparison of vectors stands for all that
 * work:
 *
 *     | taken jump 4012a0 | instr 401230 | read ______ | instr 401234 | write ______ | ______
 *
 * A cached block starts with the entry that shows a choice, so that entry is enough to look it up.
 * Cached blocks only save time: any may be forgotten, and all are void once the decode cache is
 * revised. */
#ifndef WEFT_DRMEMTRACE_BLOCK_CACHE_H
#define WEFT_DRMEMTRACE_BLOCK_CACHE_H

#include <stddef.h>

#include "layout.h"

enum {
    CACHED_BLOCK_BYTES = 192,
    CACHED_BLOCK_REACH =
        CACHED_BLOCK_BYTES + 24, /* so much must be left of a block where one may start */
};

struct prescan;
struct stretch;

struct block_cache {
    uint64_t *buckets;
    unsigned shift; /* from a hash to a bucket */
    uint64_t *text; /* the cached blocks, end to end */
    struct exit_state *aftermaths;
    uint32_t count, capacity; /* of cached blocks */
    uint32_t text_size;       /* in words, as is the next */
    uint32_t first_valid;
    uint64_t revision; /* of the decode cache, for the cached blocks from there on */
};

/* It keeps to that many bytes, if they are enough for a few cached blocks. */
struct block_cache block_cache_new(uint64_t bytes);
void block_cache_clear(struct block_cache *book);
uint64_t block_cache_bytes(const struct block_cache *book);

/* The entry that would be the first instruction of a cached block at `at`. */
static inline struct raw cached_block_opening(const unsigned char *at, unsigned entry_bytes)
{
    struct raw first = raw_load(at, entry_bytes);
    return raw_is_marker(first, MARKER_BRANCH_TARGET) ? raw_load(at + entry_bytes, entry_bytes)
                                                      : first;
}

/* Takes known cached blocks from `at` on, and returns the first entry that it has not taken. The
 * prescan must be at ease, and have found the step to the first instruction plain. */
const unsigned char *block_cache_follow(struct prescan *prescan, const unsigned char *at,
                                        const unsigned char *end);

/* The bytes from `at` that would make a good cached block, going by their types alone. May be 0. */
size_t cached_block_extent(const unsigned char *at, unsigned entry_bytes);

/* Keeps entries that the prescan has just taken without an event. `before` is its stretch then. */
void block_cache_learn(struct prescan *prescan, const unsigned char *at, size_t size,
                       const struct stretch *before);

#endif
