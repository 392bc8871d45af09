/* The core files of a schedule that a simulator makes itself, with DynamoRIO's rewritten markers.
 */
#pragma once

#include "plan.h"

struct simulation {
    uint64_t seed;
    size_t cores;
    uint64_t quantum;       /* in instructions */
    uint64_t drift_percent; /* by which each core is slower than the one before it */
};

/* What really happened: one turn, in the order in which the turns were taken. */
struct true_turn {
    int64_t tid;
    int64_t core;
    uint64_t start, length; /* in its thread's instructions */
    uint64_t steps;         /* its core's instructions and idle markers before it */
};

struct true_turns {
    struct true_turn *items;
    size_t count, capacity;
};

/* Simulates a schedule in which any core may take any thread that waits. The caller frees the
 * turns' `items`. */
struct plan plan_dynamic(const struct plan *recording, struct simulation simulation,
                         struct true_turns *turns);
