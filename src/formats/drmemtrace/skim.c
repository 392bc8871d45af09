#include "skim.h"

#include <stdlib.h>

_Static_assert(BLOCK_BYTES / NARROW_ENTRY_BYTES <= UINT16_MAX, "a stretch's counts would overflow");

/* The four common counts share one register, so counting a record takes no branch on its type. */
enum {
    FETCHED_SHIFT = 0,
    LOADS_SHIFT = 16,
    STORES_SHIFT = 32,
    NON_FETCHED_SHIFT = 48,
};

#define WEIGHT(shift) (UINT64_C(1) << (shift))

static const uint64_t weights[TYPE_COUNT] = {
    [TYPE_READ] = WEIGHT(LOADS_SHIFT),
    [TYPE_WRITE] = WEIGHT(STORES_SHIFT),
    [TYPE_INSTR] = WEIGHT(FETCHED_SHIFT),
    [TYPE_DIRECT_JUMP] = WEIGHT(FETCHED_SHIFT),
    [TYPE_INDIRECT_JUMP] = WEIGHT(FETCHED_SHIFT),
    [TYPE_CONDITIONAL_JUMP] = WEIGHT(FETCHED_SHIFT),
    [TYPE_DIRECT_CALL] = WEIGHT(FETCHED_SHIFT),
    [TYPE_INDIRECT_CALL] = WEIGHT(FETCHED_SHIFT),
    [TYPE_RETURN] = WEIGHT(FETCHED_SHIFT),
    [TYPE_SYSENTER] = WEIGHT(FETCHED_SHIFT),
    [TYPE_TAKEN_JUMP] = WEIGHT(FETCHED_SHIFT),
    [TYPE_UNTAKEN_JUMP] = WEIGHT(FETCHED_SHIFT),
    [TYPE_NO_FETCH] = WEIGHT(NON_FETCHED_SHIFT),
};

/* Counts the common entries from `at` into the stretch, and returns the first other one. */
static inline __attribute__((always_inline)) const unsigned char *
count_common(struct skim *skim, struct stretch *stretch, const unsigned char *at,
             const unsigned char *end, unsigned entry_bytes)
{
    const unsigned char *last_instruction = NULL;
    uint64_t counts = 0;
    uint64_t page_number = UNKNOWN;
    uint64_t *page = NULL;
    for (; at < end; at += entry_bytes) {
        struct raw raw = raw_load(at, entry_bytes);
        if (raw.type >= TYPE_COUNT || weights[raw.type] == 0 || raw.size == 0)
            break;
        counts += weights[raw.type];
        if (raw.type <= TYPE_WRITE)
            continue;
        last_instruction = at;
        if (raw.type == TYPE_NO_FETCH)
            continue;
        if (raw.value >> PC_PAGE_SHIFT != page_number) {
            page_number = raw.value >> PC_PAGE_SHIFT;
            page = pc_set_page(&skim->pcs, raw.value);
        }
        pc_page_add(page, raw.value);
    }
    stretch->fetched += (uint16_t)(counts >> FETCHED_SHIFT);
    stretch->loads += (uint16_t)(counts >> LOADS_SHIFT);
    stretch->stores += (uint16_t)(counts >> STORES_SHIFT);
    stretch->non_fetched += (uint16_t)(counts >> NON_FETCHED_SHIFT);
    if (last_instruction) {
        stretch->last_instruction = raw_load(last_instruction, entry_bytes);
        skim->in_encoding = false;
    }
    return at;
}

/* True if the entry is less common but needs no event either. */
static bool count_uncommon(struct skim *skim, struct stretch *stretch, struct raw raw)
{
    if (raw.type == TYPE_ENCODING) {
        /* A long instruction's bytes take two entries, and count once. */
        stretch->encodings += !skim->in_encoding;
        skim->in_encoding = true;
        return true;
    }
    if (type_in(raw.type, TYPES_DATA)) {
        if (raw.type == TYPE_READ)
            stretch->loads++;
        else if (raw.type == TYPE_WRITE)
            stretch->stores++;
        else
            stretch->prefetches++;
        return true;
    }
    skim->in_encoding &= raw.type != TYPE_MAYBE_FETCH;
    return raw_is_marker(raw, MARKER_BRANCH_TARGET) || type_in(raw.type, TYPES_INSTRUCTION);
}

static void add_event(struct skim *skim, struct stretch *stretch, struct raw raw, uint32_t repeats)
{
    VECTOR_PUSH(&skim->events, (struct event){ *stretch, raw, repeats });
    *stretch = (struct stretch){ 0 };
}

static inline __attribute__((always_inline)) void
skim_entries(struct skim *skim, struct blocks *blocks, unsigned entry_bytes)
{
    struct stretch stretch = { 0 };
    const unsigned char *at = blocks->bytes;
    const unsigned char *end = at + blocks->size;
    while ((at = count_common(skim, &stretch, at, end, entry_bytes)) < end) {
        struct raw raw = raw_load(at, entry_bytes);
        at += entry_bytes;
        if (!raw_is_valid(raw, entry_bytes)) {
            if (!blocks_tolerate_invalid(blocks))
                break;
        } else if (count_uncommon(skim, &stretch, raw)) {
            continue;
        }
        uint32_t repeats = 1;
        for (; raw_is_marker(raw, MARKER_CORE_IDLE) && at < end &&
               raw_is_marker(raw_load(at, entry_bytes), MARKER_CORE_IDLE);
             at += entry_bytes)
            repeats++;
        add_event(skim, &stretch, raw, repeats);
    }
    add_event(skim, &stretch, (struct raw){ 0 }, 0);
}

void skim_block(struct skim *skim, struct blocks *blocks)
{
    skim->events.count = 0;
    /* Compiled once for each width. */
    if (blocks->entry_bytes == WIDE_ENTRY_BYTES)
        skim_entries(skim, blocks, WIDE_ENTRY_BYTES);
    else
        skim_entries(skim, blocks, NARROW_ENTRY_BYTES);
}

void skim_clear(struct skim *skim)
{
    free(skim->events.items);
    pc_set_clear(&skim->pcs);
}
