/* Arranges the index entries of a replay's cores for its snapshot. */
#ifndef WEFT_DYNAMORIO_TURNS_H
#define WEFT_DYNAMORIO_TURNS_H

#include "weft/model/snapshot.h"

/* Takes the place of snapshot_add_threads where streams are cores: it first finds the order in
 * which each thread took its turns on them. */
void turns_add_threads(struct snapshot *snapshot);

#endif
