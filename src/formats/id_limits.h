/* Counts the threads and cpus that a stream names, so that its scan can stop at the limits. */
#pragma once

#include "weft/base/map.h"
#include "weft/model/limits.h"

/* The ids so far. Zeroed, it is empty. */
struct id_limits {
    struct map tids, cpus;
    struct str512 excess; /* which limit is passed, or empty */
};

/* Adds a tid and a cpu, either of which may be NO_ID. Returns false once a limit is passed. */
bool id_limits_admit(struct id_limits *id_limits, int64_t tid, int64_t cpu);
void id_limits_clear(struct id_limits *id_limits);
