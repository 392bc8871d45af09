/* The row of a schedule. */
#ifndef WEFT_MODEL_RUN_H
#define WEFT_MODEL_RUN_H

#include "weft/base/table.h"

enum run_flag {
    RUN_RETURN = 1 << 0,     /* its thread comes back to a cpu that no other has used meanwhile */
    RUN_TIED = 1 << 1,       /* it starts at the same timestamp as another run on its cpu */
    RUN_REPEATS = 1 << 2,    /* it has iterations of a rep instruction */
    RUN_DUPLICATE = 1 << 3,  /* its entry repeats the one before it, so a replay skips it */
    RUN_OPEN_ENDED = 1 << 4, /* a log gives only its start */
    RUN_STRAY = 1 << 5,      /* the trace has no such instructions */
};

/* One thread on one cpu, until it leaves or another thread is seen there. It may be empty. */
struct run {
    int64_t tid;
    int64_t cpu;
    uint64_t start;  /* the thread's instructions before it */
    uint64_t length; /* UNKNOWN for a thread's last, without the trace */
    uint64_t time;
    uint64_t order;            /* ranks the runs of one cpu; for an entry, its number */
    uint64_t entry;            /* its first row in the snapshot that it was made from, or UNKNOWN */
    int64_t schedule_file_cpu; /* markers only: where a file that drops returns leaves the thread */
    uint32_t flags;
};

TABLE_OF(run)

#endif
