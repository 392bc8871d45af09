/* A thread's stay on a cpu, with its times and the reason why it ended. */
#ifndef WEFT_ANALYSIS_STINT_H
#define WEFT_ANALYSIS_STINT_H

#include "weft/formats/schedule.h"

enum end_reason {
    END_EXIT,
    END_BLOCKED, /* in a system call that may block; in a capture, asleep */
    END_SYSCALL, /* in any other */
    END_PREEMPTED,
    END_WINDOW,
    END_UNKNOWN,
    END_COUNT,
};

struct stint {
    struct location location; /* of its start. Its cpu is where it ran, whatever a marker says */
    uint64_t end_time;        /* or UNKNOWN */
    uint64_t start;           /* the thread's own instructions before it */
    uint64_t instructions;
    uint64_t end_row; /* the snapshot's first index entry after it */
    enum end_reason end_reason;
    uint32_t syscall; /* that it left in; UINT32_MAX if there is none or it is not known */
};

TABLE_OF(stint)

/* From a row of a complete snapshot's index entries until that thread leaves its cpu. `markers` is
 * the snapshot's schedule_from_markers, and only streams that are threads need it. */
struct stint stint_from(const struct snapshot *snapshot, const struct schedule *markers,
                        uint64_t row);

/* Those of the schedule that was made from a scheduler log, by cpu and in its order. Their places
 * are in the scheduler log's own file. */
struct table *stints_of_sched_log(const struct sched_log *sched_log,
                                  const struct schedule *schedule);

const char *end_reason_id(enum end_reason end_reason);

/* "it blocks in futex". */
struct str64 stint_end_reason_text(const struct trace *trace, const struct stint *stint);

#endif
