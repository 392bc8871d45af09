/* Turns records back into a shard, as DynamoRIO's converter would have written them. */
#ifndef WEFT_DRMEMTRACE_SCRIBE_H
#define WEFT_DRMEMTRACE_SCRIBE_H

#include "shard.h"
#include "weft/archive.h"
#include "weft/map.h"
#include "weft/search.h"

struct scribe {
    const struct shard *model;
    int64_t tid, pid;
    struct archive *archive;
    struct table *entries; /* gets one for each CPU_ID marker */

    uint64_t records, instructions;
    uint64_t chunk;
    uint64_t timestamp, cpu; /* the latest */
    uint64_t pc;
    uint64_t instruction_count; /* by the latest marker of a filtered trace */
    bool has_named_thread, has_exited;
    struct map encodings; /* of this chunk, by PC */
};

/* The first four fields are the caller's to set, and the others start as zeros. */
void scribe_begin(struct scribe *scribe);
void scribe_write(struct scribe *scribe, const struct hit *hit);
void scribe_write_marker(struct scribe *scribe, enum marker_kind kind, uint64_t value);

/* Adds whatever a thread's end lacks. False, with errno set, if anything could not be written. */
bool scribe_end(struct scribe *scribe);

#endif
