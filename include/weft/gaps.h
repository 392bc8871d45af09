/* The times between a thread's neighbouring timestamps, and their likely reasons. */
#ifndef WEFT_GAPS_H
#define WEFT_GAPS_H

#include "weft/survey.h"

enum gap_reason {
    GAP_SYSCALL,
    GAP_WINDOW,
    GAP_SIGNAL,
    GAP_START,
    GAP_EXIT,
    GAP_BUFFER_WRITE,
    GAP_UNKNOWN,
};

struct gap {
    struct place place; /* of the timestamp that opens it */
    uint64_t duration_ns;
    uint64_t instructions; /* that ran within it */
    enum gap_reason reason;
    uint32_t syscall;
    bool blocking;
};

TABLE_OF(gap)

/* The `most` longest that last at least `min_ns`, longest first. The caller frees the table. */
struct table *gaps_longest(const struct survey *survey, uint64_t min_ns, uint64_t most);

const char *gap_reason_id(enum gap_reason reason);

/* "futex", "buffer write", "unknown". */
struct word gap_reason_text(const struct trace *trace, const struct gap *gap);

/* How finely the trace's clock ticks, judged by its gaps. */
struct clock_quality {
    uint64_t step_ns; /* UNKNOWN without two timestamps */
    uint64_t gaps;
    uint64_t ties;
    bool coarse;
    struct place first_tie;
};

struct clock_quality gaps_clock_quality(const struct survey *survey);

#endif
