/* Joins the parts of a shard, which workers prescan in any order, back into one sequence.
 *
 * A zip member's events wait in a table until it has ended, with its checksum known, and until the
 * members before it have been merged. Any other file is one part, and is merged as it is read.
 * So one state machine sees all of a shard's events in order, and no result depends on the number
 * of workers or on where chunks end. */
#pragma once

#include "decoder.h"
#include "weft/model/index.h"

struct chunk_merger *chunk_merger_new(const struct shard *shard);
void chunk_merger_free(struct chunk_merger *merger);

/* Prescans one part, and merges every part that is then ready. Workers may call it at once. */
void chunk_merger_scan(const struct trace *trace, uint32_t stream, uint32_t part,
                       struct index *index);
