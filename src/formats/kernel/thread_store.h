/* The tracker's state for each thread of a capture. All of it lies in a paged table, and the
 * threads that were used last are cached. */
#ifndef WEFT_KERNEL_THREAD_STORE_H
#define WEFT_KERNEL_THREAD_STORE_H

#include "event.h"
#include "weft/base/map.h"
#include "weft/model/delay.h"

enum run_state {
    STATE_UNKNOWN,
    STATE_RUNNING,
    STATE_READY,
    STATE_ASLEEP,
    STATE_DEAD,
};

/* What has made a thread ready. While it runs: its latest wake-up, if there are `stages`. */
struct readiness {
    uint64_t record;
    uint64_t queued_since; /* on `cpu`; while it runs, the time of the wake-up */
    uint64_t previous_stay;
    int32_t cpu; /* in whose run queue it is */
    int32_t waker, waker_cpu;
    uint32_t interrupt;
    uint8_t stages;     /* enum wake_stage */
    uint8_t doubts;     /* enum delay_doubt */
    uint8_t flags;      /* enum delay_flag */
    bool is_cpu_stated; /* sched_waking names only the cpu where the thread ran last */
};

/* The sum and the longest of some delays, in ticks. */
struct delay_sum {
    uint64_t total, longest;
};

/* Times are ticks, and names are numbers in the string pool. See `struct thread` for the figures.
 */
struct thread_state {
    int32_t tid, pid;
    uint32_t number; /* its row */
    uint32_t name, first_program, execs;
    uint64_t run, last_run, sleep;
    struct delay_sum certain, doubtful;
    uint64_t switch_outs, unpaired_outs, migrations, samples;
    uint64_t unseen_waits;   /* that lack their wake-up or their switch-in */
    uint64_t unended_sleeps; /* that lack both */
    uint64_t first_time, last_time, first_record;

    uint64_t since;               /* in its state */
    uint64_t run_record;          /* of its switch-in, while it runs on no known cpu; else 0 */
    uint32_t records_since_ready; /* for that run's index entry */
    struct readiness ready;
    int32_t cpu;        /* the latest that is known */
    uint8_t state;      /* enum run_state */
    bool is_listed : 1; /* it did something; perf also names every thread that is alive */
    bool is_launched : 1;
    bool is_workload : 1;
    bool is_doubtful : 1;
    bool has_exited : 1;
    bool has_unplaced_run : 1;
    bool lacks_first_wake_up : 1;
    bool lacks_wake_up : 1;      /* it came in without one */
    bool left_by_tracepoint : 1; /* so its next switch record is a repeat */
};

TABLE_OF(thread_state)

struct thread_store {
    struct table *rows;
    struct map numbers;         /* of the latest thread with each tid */
    struct thread_state *cache; /* by the low bits of the tid; an empty entry has tid 0 */
    size_t cache_size;
};

struct thread_store thread_store_open(struct pager *pager);
void thread_store_close(struct thread_store *store);

/* These return a pointer that is valid until the next call of any. `tid` is positive. */

/* Starts a thread, which takes the tid from any earlier one. */
struct thread_state *thread_store_add(struct thread_store *store, int32_t tid);

/* A thread by its number. The cache must be flushed before the next thread_store_find. */
struct thread_state *thread_store_at(struct thread_store *store, uint32_t number, int32_t tid);

/* For thread_store_find, when the thread is not cached. */
struct thread_state *thread_store_load(struct thread_store *store, int32_t tid);

/* The latest thread with a tid, or NULL. */
static inline struct thread_state *thread_store_find(struct thread_store *store, int32_t tid)
{
    struct thread_state *cached = &store->cache[(size_t)tid & (store->cache_size - 1)];
    return cached->tid == tid ? cached : thread_store_load(store, tid);
}

/* Empties the cache into `rows`, which may then be read and written directly. */
void thread_store_flush(struct thread_store *store);

#endif
