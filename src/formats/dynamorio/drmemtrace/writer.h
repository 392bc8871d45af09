/* Turns records back into a shard, as DynamoRIO's converter would have written them. */
#ifndef WEFT_DRMEMTRACE_WRITER_H
#define WEFT_DRMEMTRACE_WRITER_H

#include "shard.h"
#include "weft/base/map.h"
#include "weft/formats/dynamorio/schedule_file.h"
#include "weft/io/zip_writer.h"
#include "weft/model/reader.h"

struct shard_writer {
    const struct shard *model;
    int64_t tid, pid;
    struct zip_writer *zip_writer;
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
void shard_writer_begin(struct shard_writer *writer);
void shard_writer_write(struct shard_writer *writer, const struct decoded_record *decoded);
void shard_writer_write_marker(struct shard_writer *writer, enum marker_kind kind, uint64_t value);

/* Adds whatever a thread's end lacks. False, with errno set, if anything could not be written. */
bool shard_writer_end(struct shard_writer *writer);

#endif
