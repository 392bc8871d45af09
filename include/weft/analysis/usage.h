/* The cpus that a trace names, and how much each was used. */
#ifndef WEFT_ANALYSIS_USAGE_H
#define WEFT_ANALYSIS_USAGE_H

#include "weft/formats/schedule.h"

struct cpu_use {
    int64_t cpu;
    uint64_t switches; /* from one thread to another */
    uint64_t instructions;
    uint64_t threads;
};

struct usage {
    VECTOR(struct cpu_use) cpus;
    uint64_t switches;
};

/* The caller frees `cpus.items`. */
struct usage usage_of(const struct snapshot *snapshot);

/* The same for a schedule whose runs all have a length. */
struct usage usage_of_schedule(const struct schedule *schedule);

/* As snapshot_shares, by such a schedule. */
struct shares usage_shares(const struct schedule *schedule, int64_t tid);

#endif
