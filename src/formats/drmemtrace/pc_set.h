/* The distinct addresses of instructions, as a bitmap for each page of code. It grows with the
 * program and not with the trace; past a size that no program has, it gives up. */
#ifndef WEFT_DRMEMTRACE_PC_SET_H
#define WEFT_DRMEMTRACE_PC_SET_H

#include "weft/map.h"

enum {
    PC_PAGE_SHIFT = 12,
    PC_PAGE_WORDS = (1 << PC_PAGE_SHIFT) / 64,
};

/* Zeroed, it is empty. */
struct pc_set {
    struct map pages;
    bool overflowed;
};

/* The bitmap of the page that holds `pc`, valid until the next call. */
uint64_t *pc_set_page(struct pc_set *set, uint64_t pc);

static inline void pc_page_add(uint64_t *page, uint64_t pc)
{
    uint64_t *word = &page[pc / 64 % PC_PAGE_WORDS];
    uint64_t bit = UINT64_C(1) << pc % 64;
    /* Testing first spares a loop of code from waiting on its own stores. */
    if (!(*word & bit))
        *word |= bit;
}

/* Adds `from` to `to`, and leaves it empty. */
void pc_set_move(struct pc_set *to, struct pc_set *from);

/* UNKNOWN if it gave up. */
uint64_t pc_set_count(const struct pc_set *set);
void pc_set_clear(struct pc_set *set);

#endif
