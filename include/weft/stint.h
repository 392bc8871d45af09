/* A thread's stay on a cpu, with its times and the reason why it ended. */
#ifndef WEFT_STINT_H
#define WEFT_STINT_H

#include "weft/schedule.h"

enum leaving {
    LEAVING_EXIT,
    LEAVING_BLOCKED, /* in a system call that may block; in a capture, asleep */
    LEAVING_SYSCALL, /* in any other */
    LEAVING_PREEMPTED,
    LEAVING_WINDOW,
    LEAVING_UNKNOWN,
    LEAVING_COUNT,
};

struct stint {
    struct place place; /* of its start. Its cpu is where it ran, whatever a marker says */
    uint64_t end_time;  /* or UNKNOWN */
    uint64_t start;     /* the thread's own instructions before it */
    uint64_t instructions;
    uint64_t end_row; /* the survey's first slice after it */
    enum leaving leaving;
    uint32_t syscall; /* that it left in; UINT32_MAX if there is none or it is not known */
};

TABLE_OF(stint)

/* From a row of a complete survey's slices until that thread leaves its cpu. `markers` is the
 * survey's schedule_from_markers, and only streams that are threads need it. */
struct stint stint_from(const struct survey *survey, const struct schedule *markers, uint64_t row);

/* Those of the schedule that was made from a journal, by cpu and in its order. Their places are in
 * the journal's own file. */
struct table *stints_of_journal(const struct journal *journal, const struct schedule *schedule);

const char *leaving_id(enum leaving leaving);

/* "it blocks in futex". */
struct word stint_leaving_text(const struct trace *trace, const struct stint *stint);

#endif
