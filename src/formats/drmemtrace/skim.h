/* The hot loop of the scan.
 *
 * Nearly all entries are plain instructions and data, whose meaning needs no earlier state. A skim
 * only counts those, and lists the rest as events. It can therefore start at any chunk, on any
 * worker, and leave all that depends on order to the stitcher. */
#ifndef WEFT_DRMEMTRACE_SKIM_H
#define WEFT_DRMEMTRACE_SKIM_H

#include "blocks.h"
#include "pc_set.h"
#include "weft/table.h"

/* The plain records between two events. */
struct stretch {
    uint16_t fetched;
    uint16_t non_fetched;
    uint16_t loads;
    uint16_t stores;
    uint16_t prefetches;
    uint16_t encodings;
    struct raw last_instruction; /* if there was one */
};

struct event {
    struct stretch before;
    struct raw raw;
    uint32_t repeats; /* of `raw`: 0 where a block ends, many for a core that idles */
};

TABLE_OF(event)

/* Zeroed, it is ready for the start of a part. */
struct skim {
    VECTOR(struct event) events; /* of the latest block */
    struct pc_set pcs;
    bool in_encoding;
};

void skim_block(struct skim *skim, struct blocks *blocks);
void skim_clear(struct skim *skim);

#endif
