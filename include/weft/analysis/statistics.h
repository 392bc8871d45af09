/* What a schedule comes to within a stretch of time, in the terms of DynamoRIO's schedule_stats. */
#ifndef WEFT_ANALYSIS_STATISTICS_H
#define WEFT_ANALYSIS_STATISTICS_H

#include "weft/analysis/stint.h"
#include "weft/base/text_block.h"
#include "weft/model/format.h"
#include "weft/model/record_filter.h"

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
    uint64_t end_reasons[END_COUNT];
    struct histogram run_lengths; /* in instructions, or else in nanoseconds */
    struct histogram gaps_ns;
    uint64_t doubtful_delays; /* which that leaves out */
    struct histogram
        cpus_per_thread; /* bin k counts the threads with k cpus; the last, with more too */
};

/* `snapshot` and `markers` are as for stint_from. An index entry counts if its time is within
 * `times`, and a run of a capture for as long as it is. False if that was cancelled. The caller
 * frees `cpus.items`. */
bool statistics_take(const struct snapshot *snapshot, const struct schedule *markers,
                     struct interval times, struct progress_cb progress,
                     struct statistics *statistics);

void statistics_print(const struct snapshot *snapshot, const struct statistics *statistics,
                      bool is_whole, struct text_block *text_block);

#endif
