/* One file of a drmemtrace, and what its header says. */
#pragma once

#include "layout.h"
#include "weft/formats/dynamorio/trace.h"
#include "weft/io/container.h"
#include "weft/isa/isa.h"
#include "weft/model/trace.h"

struct shard {
    struct container container; /* each member is a part */
    unsigned entry_bytes;
    uint64_t version;
    uint64_t file_type;
    uint64_t chunk_instructions; /* or 0 */
    int64_t tid;
    int64_t pid;
    int64_t cpu;
    uint64_t timestamp;
    struct chunk_merger *chunk_merger;
    struct scan_seek_points *scan_points;
};

enum probe {
    PROBE_SHARD,
    PROBE_FOREIGN, /* some other kind of file */
    PROBE_RAW,     /* the recorder's output, not yet converted */
    PROBE_BROKEN,  /* unreadable, or only begins like a shard */
};

/* Sets `*shard` on PROBE_SHARD, and the error on PROBE_BROKEN. */
enum probe shard_probe(const char *path, struct shard **shard, struct error *error);

/* Opens a zip of chunks with a destroyed header, using a sibling's. NULL for any other file. */
struct shard *shard_salvage(const char *path, int64_t tid, const struct shard *sibling);

void shard_free(struct shard *shard);

static inline struct shard *shard_of(const struct trace *trace, uint32_t stream)
{
    return trace->streams.items[stream].detail;
}

static inline bool shard_has(const struct shard *shard, uint64_t any_file_type)
{
    return (shard->file_type & any_file_type) != 0;
}

/* Returns the timestamp in a marker's value. A core with no thread yet has all ones. */
static inline uint64_t shard_timestamp(const struct shard *shard, uint64_t value)
{
    bool is_placeholder = shard_has(shard, FILE_CORE_SHARDED) && value == UINT32_MAX;
    return is_placeholder ? UNKNOWN : value;
}

/* Returns where an instruction lies. The PC of a Thumb instruction may have its lowest bit set. */
static inline uint64_t shard_code_address(const struct shard *shard, uint64_t pc)
{
    return shard_has(shard, FILE_ARM32) ? pc & ~UINT64_C(1) : pc;
}

/* Returns the lowest function id that stands for a system call. */
static inline uint64_t shard_first_syscall_function(const struct shard *shard)
{
    return UINT64_C(1) << (shard->entry_bytes == WIDE_ENTRY_BYTES ? 32 : 16);
}

enum isa shard_isa(const struct shard *shard);

/* Returns true if the shard may be from a recorder that wrote all threads into one file. */
bool shard_may_interleave(const struct shard *shard, const struct trace *trace);

/* Returns "NAME", or "NAME, member chunk.0003" in a zip. */
struct str512 shard_part_name(const struct shard *shard, uint32_t part);
