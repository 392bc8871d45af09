/* Orders each thread's turns in a replay. A turn is one stay of a thread in a core's file. */
#pragma once

#include "weft/model/snapshot.h"

/* Takes the place of snapshot_add_threads where streams are cores: it first finds the order in
 * which each thread took its turns on them. */
void turns_add_threads(struct snapshot *snapshot);

/* Returns an index entry of the snapshot as the index has it, with the PCs of its turn so far. */
struct index_entry turns_indexed_entry(const struct snapshot *snapshot,
                                       const struct index_entry *entry);

/* Returns true if the files may lack some of a thread's work right before an index entry. */
bool turns_may_skip_work(const struct snapshot *snapshot, uint64_t row);
