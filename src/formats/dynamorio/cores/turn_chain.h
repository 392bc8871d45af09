/* How the PCs link a thread's turns in the snapshot of a replay. */
#ifndef WEFT_DYNAMORIO_TURN_CHAIN_H
#define WEFT_DYNAMORIO_TURN_CHAIN_H

#include "weft/model/snapshot.h"

/* An index entry of the snapshot as the index has it, with the PCs of its turn so far. */
struct index_entry turn_chain_entry(const struct snapshot *snapshot,
                                    const struct index_entry *entry);

/* The row of a thread's first index entry after work that the files lack, or UNKNOWN. From there on
 * its instructions cannot be numbered. */
uint64_t turn_chain_find_break(const struct snapshot *snapshot, const struct thread_ref *thread);

#endif
