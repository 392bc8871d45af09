/* Fills a shard's system calls table from its markers. All markers of a call lie between its
 * instruction and the next, and any of them may be missing:
 *
 *     timestamp  SYSCALL  MAYBE_BLOCKING  FUNC_ID  FUNC_ARG...  FUNC_ID  FUNC_RETVAL  timestamp
 *
 * Before version 6 the one timestamp follows the arguments, and has the time before the call. */
#pragma once

#include "../drmemtrace/indexer.h"
#include "weft/model/syscall.h"

struct syscall_scan {
    const struct indexer *indexer; /* which has seen each record before this scan does */
    struct map kinds;              /* the uint16_t flags that go with a call's number */

    /* The latest instruction before a marker. */
    int64_t tid;
    uint64_t instruction, instruction_record;

    struct syscall call; /* of that instruction */
    struct syscall late; /* an earlier call, which ends at the next timestamp */
    bool has_call, has_late;
    bool awaits_start, has_end; /* of `call` */
    bool in_syscall_function;   /* the latest FUNC_ID stands for a system call */
    bool in_kernel;
    uint64_t window;
};

struct syscall_scan syscall_scan_new(const struct indexer *indexer);
void syscall_scan_clear(struct syscall_scan *scan);

/* Takes a marker or a thread's exit. */
void syscall_scan_record(struct syscall_scan *scan, const struct record *record);

/* Adds the calls that are still open at the end of the shard. */
void syscall_scan_finish(struct syscall_scan *scan);
