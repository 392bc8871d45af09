/* Reads a shard's records from any point. These are the format's `reader_*` functions. */
#ifndef WEFT_DRMEMTRACE_READER_H
#define WEFT_DRMEMTRACE_READER_H

#include "weft/model/format.h"

struct reader *shard_reader_open(const struct trace *trace, uint32_t stream, uint64_t memory);
void shard_reader_close(struct reader *reader);
bool shard_reader_seek(struct reader *reader, struct seek_target target,
                       struct progress_cb progress);
bool shard_reader_next(struct reader *reader, struct record *record);
uint64_t shard_reader_tell(const struct reader *reader);
const char *shard_reader_problem(const struct reader *reader);
void shard_reader_allow_estimates(struct reader *reader);
bool shard_reader_is_exact(struct reader *reader);

struct str512 shard_reader_text(const struct reader *reader);
struct raw_record shard_reader_raw_record(const struct reader *reader);
bool shard_reader_find_next(struct reader *reader, struct matcher *matcher, uint64_t last,
                            struct record *record);
uint64_t shard_ordinal_before_part(const struct trace *trace, uint32_t stream, uint32_t part,
                                   enum seek_unit unit);

#endif
