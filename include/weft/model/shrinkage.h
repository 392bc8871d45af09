/* Whether the files of an open trace still hold what they did. Any thread may ask. */
#ifndef WEFT_MODEL_SHRINKAGE_H
#define WEFT_MODEL_SHRINKAGE_H

#include "weft/model/trace.h"

/* False if the stream's file is gone, or is shorter than when the trace was opened. */
bool stream_is_still_whole(const struct trace *trace, uint32_t stream, struct error *error);

#endif
