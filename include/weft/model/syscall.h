/* The row of the system calls table: a call that may block or that wakes a thread, or a thread's
 * exit. A snapshot makes its waits from these where the trace has no context switches. */
#pragma once

#include "weft/base/table.h"

#define UNKNOWN_SYSCALL UINT32_MAX

enum {
    SYSCALL_ARGUMENTS = 6
};

enum syscall_flag {
    /* What it is. */
    SYSCALL_MAY_BLOCK = 1 << 0,
    SYSCALL_IS_SLEEP = 1 << 1, /* only its timer or a signal ends it */
    SYSCALL_IS_FUTEX = 1 << 2,
    SYSCALL_UNSCHEDULES = 1 << 3, /* the thread stops until another call has it as `target` */
    SYSCALL_IS_THREAD_EXIT = 1 << 4,

    /* What the trace has of it. */
    SYSCALL_HAS_RESULT = 1 << 5,
    SYSCALL_NO_START = 1 << 6,       /* it began before `start_time`, while tracing was off */
    SYSCALL_NO_RETURN = 1 << 7,      /* unless the end is late, it was under way at `end_time` */
    SYSCALL_LATE_END = 1 << 8,       /* instructions lie between its return and `end_time` */
    SYSCALL_CROSSES_WINDOW = 1 << 9, /* tracing was off before the thread's next instruction */
    SYSCALL_SIGNALLED = 1 << 10,     /* a signal's handler comes next */
    SYSCALL_IS_MARKED = 1 << 11,     /* by a marker that any call that blocks would have */
};

struct syscall {
    int64_t tid;
    uint64_t record, instruction; /* of the call's instruction */
    uint64_t start_time, end_time;
    uint64_t end_record;
    uint64_t arguments[SYSCALL_ARGUMENTS];
    int64_t result;  /* an error is negative */
    int64_t target;  /* the thread that it schedules, or NO_ID */
    uint32_t number; /* or UNKNOWN_SYSCALL */
    uint16_t flags;  /* enum syscall_flag */
    uint16_t argument_count;
};

TABLE_OF(syscall)
