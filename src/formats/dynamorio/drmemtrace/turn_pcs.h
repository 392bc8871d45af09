/* The PC at which a thread's turn on a core starts, and the one at which its next turn must. Kernel
 * code that a simulator has inserted is left out, since the thread goes on where it was before. */
#ifndef WEFT_DRMEMTRACE_TURN_PCS_H
#define WEFT_DRMEMTRACE_TURN_PCS_H

#include "decoder.h"
#include "prescan.h"

struct turn_pcs {
    uint64_t first, next; /* each is UNKNOWN where the trace does not tell */
    bool has_started;     /* so `first` is final */
    bool in_kernel;
};

static inline struct turn_pcs turn_pcs_start(void)
{
    return (struct turn_pcs){ .first = UNKNOWN, .next = UNKNOWN };
}

/* It needs the first and the last instruction of a turn, and those after a marker. */
void turn_pcs_instruction(struct turn_pcs *pcs, const struct shard *shard,
                          const struct annotated *instruction);
void turn_pcs_marker(struct turn_pcs *pcs, const struct record *marker);

/* The thread goes on at a PC that does not follow from its latest instruction. */
void turn_pcs_jump(struct turn_pcs *pcs);

#endif
