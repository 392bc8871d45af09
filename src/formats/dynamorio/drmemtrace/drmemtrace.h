/* What the shards of one drmemtrace share. */
#ifndef WEFT_DRMEMTRACE_DRMEMTRACE_H
#define WEFT_DRMEMTRACE_DRMEMTRACE_H

#include "../../pc_set.h"
#include "weft/model/trace.h"

/* Moves a finished shard's instruction addresses into the trace's. Any thread may call it. */
void drmemtrace_add_pcs(const struct trace *trace, struct pc_set *pcs);

/* Empty if funclist.log does not have it. */
const char *drmemtrace_function_name(const struct trace *trace, uint64_t id);

#endif
