/* A scheduling delay in a kernel capture: from when a thread could run until it did.
 *
 * A delay does not list the threads that held the cpu meanwhile, since such lists would grow with
 * the square of a run queue's length. It points into the chain of that cpu's runs instead. Times
 * are the capture's ticks. A link is 1 + a row, or 0 for none. */
#pragma once

#include "weft/base/number.h"
#include "weft/base/table.h"

enum {
    /* A cpu whose first event comes later than this after a wake-up may not have been recorded yet.
     * The delay's doubt and its holders both go by it. */
    LATEST_CPU_START_NS = 10000000
};

/* Why a delay's length may be wrong. */
enum delay_doubt {
    DOUBT_MISSING_EVENTS = 1 << 0,
    DOUBT_WOKEN_TWICE = 1 << 1,
    DOUBT_UNRECORDED_CPU = 1 << 2,
    DOUBT_SHIFTED_STATES = 1 << 3,
    DOUBT_THINNED_EVENTS = 1 << 4,
};

enum delay_flag {
    DELAY_PREEMPTED = 1 << 0,
    DELAY_EARLY_WAKE_UP = 1 << 1,   /* woken just before its switch-out, where the delay starts */
    DELAY_UNKNOWN_CONTEXT = 1 << 2, /* the waker may have been an interrupt on that thread's cpu */
    DELAY_INFERRED_MOVE = 1 << 3,   /* the thread changed run queues with no migration event */
};

/* The part of a delay that the thread spent in one cpu's run queue. */
struct runqueue_wait {
    uint64_t from, to;
    uint64_t previous;     /* a link to the delay's stay before this one */
    uint64_t latest_run;   /* a link to the cpu's last index entry that had ended by `to` */
    uint64_t holder_since; /* the start of the run that held the cpu at `to` */
    int32_t holder;        /* that run's thread, or NO_ID */
    int32_t cpu;
};

TABLE_OF(runqueue_wait)

/* The row of the delays table. */
struct delay {
    uint64_t ready_time, ready_record;
    uint64_t record; /* of the switch-in */
    uint64_t
        out_record; /* of the switch-out before it; 0 if unknown, or events are missing since */
    struct runqueue_wait stay; /* the last stay, which ends at the switch-in */
    int32_t tid;
    int32_t cpu;        /* where the thread then ran */
    int32_t waker;      /* IDLE_TID for an interrupt; NO_ID if unknown or after a preemption */
    uint32_t interrupt; /* the name of the interrupt that woke it, in the string pool */
    uint32_t thread;    /* the scan's own number for the thread */
    uint16_t doubts;    /* enum delay_doubt */
    uint16_t flags;     /* enum delay_flag */
};

TABLE_OF(delay)

static inline uint64_t delay_ticks(const struct delay *delay)
{
    return sat_sub(delay->stay.to, delay->ready_time);
}
