/* Reads a shard's records from any point. Both functions are members of the format. */
#ifndef WEFT_DRMEMTRACE_READER_H
#define WEFT_DRMEMTRACE_READER_H

#include "../../importer.h"

struct reader *shard_reader_open(const struct trace *trace, uint32_t stream, uint64_t memory);
uint64_t shard_ordinal_before_part(const struct trace *trace, uint32_t stream, uint32_t part,
                                   enum seek_unit unit);

#endif
