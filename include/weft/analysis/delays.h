/* A kernel capture's scheduling delays as gaps: who woke the thread, and who held the cpu. */
#pragma once

#include "weft/analysis/gaps.h"

/* Returns the gap for the delay of a wait that has one. */
struct gap delay_gap(const struct snapshot *snapshot, const struct wait *wait);

static inline bool delay_is_doubtful(const struct gap *gap)
{
    return gap->wait.doubts & DELAY_DOUBTS || gap->is_rounded;
}

/* Returns the cpu in whose run queue the thread spent most of the delay, or NO_ID. */
int64_t delay_queued_cpu(const struct snapshot *snapshot, const struct wait *wait);

/* A thread that held the cpu during a delay. */
struct holder {
    int64_t tid;   /* IDLE_TID where the cpu idled */
    uint64_t time; /* when it ran, to tell apart threads that share a tid */
    uint64_t ticks;
};

struct holders {
    struct holder *items; /* longest first */
    size_t count, capacity;
};

/* Returns the threads that ran on the cpus where the delayed thread was queued. Their times add up
 * to the delay unless events are missing. The caller frees `items`. */
struct holders delay_holders(const struct snapshot *snapshot, const struct wait *wait);

/* Describes a delay, with the reasons why its length may be wrong. */
struct str512 delay_text(const struct snapshot *snapshot, const struct gap *gap);
