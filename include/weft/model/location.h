/* Where something is in a trace. Findings, gaps, divergences and the cursor all have a place. */
#ifndef WEFT_MODEL_LOCATION_H
#define WEFT_MODEL_LOCATION_H

#include <stdint.h>

#include "weft/base/number.h"

#define NO_STREAM UINT32_MAX

/* Any field may be unknown. A stream with a record or an instruction is enough to go there. */
struct location {
    uint32_t stream;
    int64_t tid;
    int64_t cpu;
    uint64_t record;      /* within the stream, from 1 */
    uint64_t instruction; /* likewise; a record that is no instruction has the one before it */
    uint64_t time;
};

static inline struct location location_nowhere(void)
{
    return (struct location){ NO_STREAM, NO_ID, NO_ID, UNKNOWN, UNKNOWN, UNKNOWN };
}

#endif
