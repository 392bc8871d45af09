/* Walks the pages of the kernel's ring buffer, and checks each length in them.
 *
 *     page:   u64 time | long: length of the entries, and two flags | entries | [long: lost events]
 *     entry:  5 bits of type and 27 of time since the last | [u32] | [payload] */
#pragma once

#include "dat_file.h"

/* A place in a block of pages. Set the sizes and zero the rest. */
struct page_walk {
    uint32_t page_size;
    unsigned long_size;
    size_t page, next_page; /* offsets in the block, as are the next two */
    size_t at, end;
    uint64_t timestamp;
};

enum page_step {
    PAGE_STARTS,
    PAGE_EVENT,
    PAGE_DAMAGED, /* the walk goes on at the next page */
    PAGE_CUT,     /* the block ends inside its entries */
    PAGE_NO_MORE,
};

struct page_entry {
    const unsigned char *payload; /* of PAGE_EVENT */
    size_t size;
    uint64_t lost;     /* before PAGE_STARTS: 0, a count, or UNKNOWN */
    const char *cause; /* of PAGE_DAMAGED */
};

/* Advances to the next page or event in the file's `block`. */
enum page_step page_walk_next(struct page_walk *walk, const struct dat_file *file,
                              struct page_entry *entry);

/* Skips the rest of the current page. */
static inline void page_walk_skip(struct page_walk *walk)
{
    walk->at = walk->end;
}
