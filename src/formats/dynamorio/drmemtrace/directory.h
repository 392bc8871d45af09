/* Finds the shards, schedule files and strays that a path stands for. */
#ifndef WEFT_DRMEMTRACE_DIRECTORY_H
#define WEFT_DRMEMTRACE_DIRECTORY_H

#include "../../importer.h"

/* Leaves a stream, with only its `detail` set, for each shard. */
enum opening directory_open(struct trace *trace, const char *path, struct error *error);

#endif
