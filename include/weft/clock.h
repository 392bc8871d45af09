/* A trace's clock.
 *
 * A *timestamp* is a value as the trace stores it. A *time* counts the same ticks but never wraps,
 * so times can be compared. The two are equal unless the trace keeps only 32 bits. */
#ifndef WEFT_CLOCK_H
#define WEFT_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "weft/number.h"

struct clock {
    uint64_t ns_per_tick;
    bool wraps;         /* at 2^32 */
    uint64_t reference; /* for a clock that wraps, some time near the start of the trace */
};

#define CLOCK_WRAP (UINT64_C(1) << 32)

/* The time of a timestamp that was taken within half a wrap of `near`, which may be UNKNOWN. */
static inline uint64_t clock_time(const struct clock *clock, uint64_t timestamp, uint64_t near)
{
    if (!clock->wraps || timestamp == UNKNOWN)
        return timestamp;
    near = near == UNKNOWN ? clock->reference : near;
    return near + (uint64_t)(int32_t)(uint32_t)(timestamp - near);
}

static inline uint64_t clock_timestamp(const struct clock *clock, uint64_t time)
{
    return clock->wraps && time != UNKNOWN ? time % CLOCK_WRAP : time;
}

/* Nanoseconds from one time to a later one. */
static inline uint64_t clock_elapsed_ns(const struct clock *clock, uint64_t from, uint64_t to)
{
    if (from == UNKNOWN || to == UNKNOWN)
        return UNKNOWN;
    return capped_product(capped_difference(to, from), clock->ns_per_tick);
}

#endif
