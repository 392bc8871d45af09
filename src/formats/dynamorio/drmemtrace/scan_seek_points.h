/* The points of a shard that the scan has passed, and from which any reader can start: the first
 * entry of each chunk, or in a file that has no chunks, a seek point every so often.
 *
 * Any thread may look them up, and add the start of a part that it has counted its way to. Only the
 * scan adds seek points. */
#ifndef WEFT_DRMEMTRACE_SCAN_SEEK_POINTS_H
#define WEFT_DRMEMTRACE_SCAN_SEEK_POINTS_H

#include "reader_seek_points.h"
#include "weft/base/table.h"

enum {
    SCAN_POINT_SPACING_RECORDS = 10000000 /* less than a chunk has */
};

struct scan_seek_points *scan_seek_points_new(const struct shard *shard);
void scan_seek_points_free(struct scan_seek_points *scan_points);

/* The decoder at the start of a part. It is ignored unless that is the first unknown part. */
void scan_seek_points_add_part(struct scan_seek_points *scan_points, uint32_t part,
                               struct decoder decoder);

/* How many parts, from the first, have a known start. At least one. */
uint32_t scan_seek_points_known_parts(const struct scan_seek_points *scan_points);

/* False if the start of that part is not known yet. */
bool scan_seek_points_part_start(const struct scan_seek_points *scan_points, uint32_t part,
                                 struct decoder *decoder);

/* Copies the seek point into a table, since a long shard has too many for memory. The encodings are
 * those since the one before. */
void scan_seek_points_add(struct scan_seek_points *scan_points, const struct seek_point *seek_point,
                          const struct encoding *encodings, size_t count, struct pager *pager);

/* The last one before the goal and after a record, if any. The caller frees its codec state. */
bool scan_seek_points_before(const struct scan_seek_points *scan_points, uint64_t record,
                             struct seek_target target, struct seek_point *seek_point);

/* Notes the encodings that came before the seek point at a record, but for the first `*count`. */
void scan_seek_points_pass_encodings(const struct scan_seek_points *scan_points, uint64_t record,
                                     uint64_t *count, struct encodings *encodings);

/* To and from a table of words. Reading moves `*next` past them, or fails and changes nothing. */
void scan_seek_points_write(const struct scan_seek_points *scan_points, struct table *words);
bool scan_seek_points_read(struct scan_seek_points *scan_points, const struct table *words,
                           uint64_t *next);

#endif
