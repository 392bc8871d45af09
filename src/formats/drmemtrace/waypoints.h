/* The points of a shard that the scan has passed, and from which any reader can start: the first
 * entry of each chunk, or in a file that has no chunks, a checkpoint every so often.
 *
 * Any thread may look them up, and add the start of a part that it has counted its way to. Only the
 * scan adds checkpoints. */
#ifndef WEFT_DRMEMTRACE_WAYPOINTS_H
#define WEFT_DRMEMTRACE_WAYPOINTS_H

#include "checkpoints.h"
#include "weft/table.h"

enum {
    WAYPOINT_SPACING_RECORDS = 10000000 /* less than a chunk has */
};

struct waypoints *waypoints_new(const struct shard *shard);
void waypoints_free(struct waypoints *waypoints);

/* The decoder at the start of a part. It is ignored unless that is the first unknown part. */
void waypoints_add_part(struct waypoints *waypoints, uint32_t part, struct decoder decoder);

/* How many parts, from the first, have a known start. At least one. */
uint32_t waypoints_known_parts(const struct waypoints *waypoints);

/* False if the start of that part is not known yet. */
bool waypoints_part_start(const struct waypoints *waypoints, uint32_t part,
                          struct decoder *decoder);

/* Copies the checkpoint into a table, since a long shard has too many for memory. The encodings are
 * those since the one before. */
void waypoints_add_checkpoint(struct waypoints *waypoints, const struct checkpoint *checkpoint,
                              const struct encoding *encodings, size_t count, struct pager *pager);

/* The last one before the goal and after a record, if any. The caller frees its bookmark. */
bool waypoints_checkpoint(const struct waypoints *waypoints, uint64_t record, struct goal goal,
                          struct checkpoint *checkpoint);

/* Notes the encodings that came before the checkpoint at a record, but for the first `*count`. */
void waypoints_pass_encodings(const struct waypoints *waypoints, uint64_t record, uint64_t *count,
                              struct encodings *encodings);

/* To and from a table of words. Reading moves `*next` past them, or fails and changes nothing. */
void waypoints_write(const struct waypoints *waypoints, struct table *words);
bool waypoints_read(struct waypoints *waypoints, const struct table *words, uint64_t *next);

#endif
