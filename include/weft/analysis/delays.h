/* A kernel capture's scheduling delays, and any trace's whole waits, as gaps: who woke the thread,
 * and who held the cpu. */
#pragma once

#include "weft/analysis/gaps.h"

/* These return the gap for a wait's delay, which it must have, and for all of the wait. */
struct gap delay_gap(const struct snapshot *snapshot, const struct wait *wait);
struct gap whole_wait_gap(const struct snapshot *snapshot, const struct wait *wait);

static inline bool delay_is_doubtful(const struct gap *gap)
{
    bool counts_all = gap->is_whole_wait || gap->wait.flags & WAIT_IN_CALL;
    return gap->wait.doubts & (counts_all ? UINT16_MAX : DELAY_DOUBTS) || gap->is_rounded ||
           gap->wait.waker_kind == WAKER_ONE_OF_SEVERAL;
}

/* Returns the gap's length, after a ">" if that is only a lower bound. */
struct str64 wait_length_text(const struct snapshot *snapshot, const struct gap *gap);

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

/* These describe a delay and a whole wait, with the reasons why its length may be wrong. */
struct str512 delay_text(const struct snapshot *snapshot, const struct gap *gap);
struct str512 whole_wait_text(const struct snapshot *snapshot, const struct gap *gap);

/* Says how to record the waker of a wait with WAIT_LACKS_ARGUMENTS. */
struct str512 futex_arguments_advice(const struct wait *wait);
