/* What a schedule comes to within a stretch of time, in the terms of DynamoRIO's schedule_stats. */
#ifndef WEFT_STATISTICS_H
#define WEFT_STATISTICS_H

#include "weft/format.h"
#include "weft/printout.h"
#include "weft/sieve.h"
#include "weft/stint.h"

/* Bin k counts the values that have k bits. */
struct histogram {
    uint64_t bins[65];
};

/* Of one cpu, or of all. A figure that the trace cannot tell is UNKNOWN. */
struct workload {
    int64_t cpu;
    uint64_t threads, runs, instructions;
    uint64_t switches, voluntary_switches;
    uint64_t to_thread, to_idle, from_idle;
    uint64_t arrivals; /* of threads that last ran on another cpu */
    uint64_t syscalls, blocking_syscalls;
    uint64_t busy_ns;
};

struct statistics {
    struct workload total;
    VECTOR(struct workload) cpus;
    uint64_t leavings[LEAVING_COUNT];
    struct histogram run_lengths; /* in instructions, or else in nanoseconds */
    struct histogram gaps_ns;
    uint64_t doubtful_delays; /* which that leaves out */
    struct histogram
        cpus_per_thread; /* bin k counts the threads with k cpus; the last, with more too */
};

/* `survey` and `markers` are as for stint_from. A slice counts if its time is within `times`, and a
 * run of a capture for as long as it is. False if that was called off. The caller frees
 * `cpus.items`. */
bool statistics_take(const struct survey *survey, const struct schedule *markers,
                     struct interval times, struct onlooker onlooker,
                     struct statistics *statistics);

void statistics_print(const struct survey *survey, const struct statistics *statistics,
                      bool is_whole, struct printout *printout);

#endif
