/* Recognises a trace by its content, wherever it is and whatever its files are called. */
#pragma once

#include "weft/model/trace.h"

struct fingerprint {
    uint64_t hash;        /* of the streams' sizes, and of a bounded sample of their files' bytes */
    uint64_t modified_ns; /* when the latest of the sampled files was written */
};

/* Reads at most 64 KiB. Users' marks are filed under the hash, so it must never change. */
struct fingerprint trace_fingerprint(const struct trace *trace);
