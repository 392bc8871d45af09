/* The index's one kind of row.
 *
 * A slice is a stretch of a stream in which the thread, the timestamp and the cpu stay the same.
 * The slices of a stream tile its records:
 *
 *     | header  timestamp  cpu  i i i | timestamp  cpu  syscall | timestamp  cpu  i i  exit |
 *       ^record ^stamp     ^marker
 *
 * So the index grows with the timestamps of a trace, and never with its instructions.
 *
 * In a kernel capture a slice is a run instead, from a switch-in on. It has its own end, and no
 * instructions. The idle task's have no thread. They are added as they end. */
#ifndef WEFT_SLICE_H
#define WEFT_SLICE_H

#include <stdint.h>

#include "weft/place.h"
#include "weft/table.h"

enum slice_flag {
    SLICE_STAMP = 1 << 0,        /* it has a timestamp of its own */
    SLICE_MARKER = 1 << 1,       /* it has a CPU_ID marker of its own */
    SLICE_TURN = 1 << 2,         /* its stream has just changed to this thread */
    SLICE_THREAD_START = 1 << 3, /* it holds the thread's header */
    SLICE_THREAD_EXIT = 1 << 4,  /* it ends in the thread's exit */
    SLICE_SYSCALL = 1 << 5,      /* its time includes a system call */
    SLICE_BLOCKING = 1 << 6,     /* which may block; in a capture, it ends in sleep */
    SLICE_SIGNAL = 1 << 7,       /* a signal arrives or returns in it */
    SLICE_NEW_WINDOW = 1 << 8,   /* tracing was off just before it */
    SLICE_REPEATS = 1 << 9,      /* it has further iterations of a rep instruction */
    SLICE_MIGRATION = 1 << 10,   /* its cpu is not that of the thread's previous slice */
    SLICE_PREEMPTED = 1 << 11,   /* in a capture: it ends with its thread still runnable */
    SLICE_GLIMPSE = 1 << 12,     /* in a capture: only its end was recorded, which is its time */
    SLICE_IN_SYSCALL = 1 << 20,  /* a call that was made before its timestamp has yet to return */
};

struct slice {
    uint64_t record;      /* its first */
    uint64_t instruction; /* the stream's instructions before it */
    uint64_t length;      /* its instructions, or UNKNOWN */
    uint64_t time;        /* its own, or the latest before it */
    uint64_t turn_time;   /* orders the turns that its thread took in different streams */
    int64_t tid;          /* NO_ID while a core is idle */
    int64_t cpu;          /* by the latest marker */
    uint32_t stream;
    union {
        uint32_t syscall;
        uint32_t records_since_ready; /* in a capture: back to the wake-up or preemption; or 0 */
    };
    uint16_t stamp_offset;  /* records from its first to the timestamp */
    uint16_t marker_offset; /* and to the marker */
    uint32_t flags;

    /* Filled in by the survey, which sees all of a thread's slices in order. */
    union {
        uint64_t start;    /* the thread's own instructions before it */
        uint64_t first_pc; /* in the index of a core: where its turn starts, or UNKNOWN */
        uint64_t
            previous_on_cpu; /* in the index of a capture: 1 + the row of the run before, or 0 */
    };
    union {
        uint64_t end_time; /* the time of the thread's next slice, or UNKNOWN */
        uint64_t next_pc;  /* in the index of a core: where the thread goes on, or UNKNOWN */
    };
};

TABLE_OF(slice)

/* Of a capture's run, in ticks. */
static inline uint64_t slice_duration(const struct slice *slice)
{
    return slice->flags & SLICE_GLIMPSE ? UNKNOWN : capped_difference(slice->end_time, slice->time);
}

/* The place of its CPU_ID marker, else of its timestamp, else of its first record. */
static inline struct place slice_place(const struct slice *slice)
{
    return (struct place){
        .stream = slice->stream,
        .tid = slice->tid,
        .cpu = slice->cpu,
        .record = slice->record +
                  (slice->flags & SLICE_MARKER ? slice->marker_offset : slice->stamp_offset),
        .instruction = slice->instruction,
        .time = slice->time,
    };
}

#endif
