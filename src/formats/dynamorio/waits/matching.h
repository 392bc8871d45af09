/* Matches futex waits with the wakes that ended them. */
#pragma once

#include "weft/model/wait.h"

enum futex_event_kind {
    EVENT_WAKE,
    EVENT_REQUEUE,
    EVENT_WAIT, /* one that a wake has ended */
};

/* The call that makes a wake, or the exit of a thread that is joined. */
struct waker {
    int64_t tid;
    uint64_t record, instruction, time;
    uint32_t stream;
    uint32_t latest_wait; /* a link */
    bool is_exit;
};

/* Something that a call did to a futex, at some moment from `times.first` to `times.last`. */
struct futex_event {
    uint64_t futex;  /* a key, which stands for the address and its process */
    uint64_t target; /* of a requeue, the second futex; of a join or an exit, that thread's tid */
    uint64_t family; /* set by the matching: one key for all futexes that requeues connect */
    struct interval times;
    int64_t tid;
    struct waker waker; /* of a wait: set by the matching */
    uint32_t bitset;
    uint32_t most;  /* of a wake: how many waits it may have ended */
    uint32_t link;  /* of a wait */
    uint8_t kind;   /* enum futex_event_kind */
    uint8_t fits;   /* of a wait: how many wakes may have ended it */
    bool is_unsure; /* of a wait: its wake may be missing, so it rules out no wake for others */
    bool is_settled;
};

TABLE_OF(futex_event)

/* Sets the waker of each wait in `waits` that some wake fits. It uses up `events`. */
void futex_match(struct table *events, struct table *waits);
