/* A seeded random x86-64 program, and threads that run it. What they leave is a healthy trace. */
#pragma once

#include "items.h"

struct random {
    uint64_t state;
};

/* Returns a number from 0 to just below the bound. */
uint64_t random_below(struct random *random, uint64_t bound);

struct program;

struct program *program_new(struct random *random, size_t functions);
void program_free(struct program *program);

/* One thread's position in the program. A zeroed one is at the start. */
struct execution {
    size_t next;
    size_t returns[64];
    size_t depth;
    uint64_t instructions;
    bool syscalls_are_rare; /* one in a hundred rounds of the main loop, not seven in eight */
};

/* Runs at least `count` instructions, up to a point at which a timestamp may come. If that is a
 * system call it stops early and returns true, and the caller must add the call's markers. */
bool program_run(const struct program *program, struct execution *execution, struct random *random,
                 uint64_t count, struct items *items);
