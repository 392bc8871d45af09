/* The times between a thread's neighbouring timestamps, and their likely reasons. In a kernel
 * capture, the times that a thread was ready and did not run. */
#pragma once

#include "weft/model/snapshot.h"

enum gap_reason {
    GAP_SYSCALL,
    GAP_WINDOW,
    GAP_SIGNAL,
    GAP_START,
    GAP_EXIT,
    GAP_BUFFER_WRITE,
    GAP_OFF_CORE, /* between two turns of a simulated schedule, and not in a call that blocks */
    GAP_UNKNOWN,
    GAP_WAKE_UP,
    GAP_PREEMPTION,
};

struct gap {
    struct location location; /* the opening timestamp, or the switch that ends a delay */
    uint64_t duration_ns;
    uint64_t instructions; /* executed during the gap */
    enum gap_reason reason;
    uint32_t syscall;
    bool blocking;
    bool is_between_turns; /* `location` is then the earlier turn's last record */
    bool is_rounded;       /* by a coarse clock */
    struct wait wait;      /* only in a capture */
};

TABLE_OF(gap)

static inline bool gap_is_delay(const struct gap *gap)
{
    return gap->reason == GAP_WAKE_UP || gap->reason == GAP_PREEMPTION;
}

/* Returns the `most` longest gaps of at least `min_ns`, longest first. The caller frees the
 * table. */
struct table *gaps_longest(const struct snapshot *snapshot, uint64_t min_ns, uint64_t most);

const char *gap_reason_id(enum gap_reason reason);

/* Returns a gap's reason for people: "futex", "buffer write", "unknown". */
struct str64 gap_reason_text(const struct trace *trace, const struct gap *gap);

/* Describes a gap or a delay in sentences. */
struct str512 gap_text(const struct snapshot *snapshot, const struct gap *gap);

/* How finely the trace's clock ticks, judged by its gaps. */
struct clock_quality {
    uint64_t step_ns; /* UNKNOWN without two timestamps */
    uint64_t gaps;
    uint64_t ties;
    bool coarse;
    struct location first_tie;
};

struct clock_quality gaps_clock_quality(const struct snapshot *snapshot);
