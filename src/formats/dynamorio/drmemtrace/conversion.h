/* Tells a directory that the converter did not finish from one that was damaged later. */
#ifndef WEFT_DRMEMTRACE_CONVERSION_H
#define WEFT_DRMEMTRACE_CONVERSION_H

#include "weft/model/trace.h"

/* Adds a `failed-conversion` finding if there is cause. The trace's directory has been read, and
 * `stumps` is how many files are named like shards but are none. */
void conversion_check(struct trace *trace, size_t stumps);

#endif
