/* Joins the parts of a shard, which workers skim in any order, back into one sequence.
 *
 * A zip member's events wait in a table until it has ended, with its checksum known, and until the
 * members before it have been followed. Any other file is one part, and is followed as it is read.
 * So one state machine sees all of a shard's events in order, and no result depends on the number
 * of workers or on where chunks end. */
#ifndef WEFT_DRMEMTRACE_STITCHER_H
#define WEFT_DRMEMTRACE_STITCHER_H

#include "decoder.h"
#include "weft/index.h"

struct stitcher *stitcher_new(const struct shard *shard);
void stitcher_free(struct stitcher *stitcher);

/* The format's `scan`. */
void stitcher_scan(const struct trace *trace, uint32_t stream, uint32_t part, struct index *index);

#endif
