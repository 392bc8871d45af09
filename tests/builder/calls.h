/* A seeded random thread that calls, returns, unwinds and takes signals, and that knows its own
 * call stack at every instruction. */
#pragma once

#include "program.h"

struct true_stack {
    uint64_t hash; /* of the pc and of each call's pc, by stack_hash from the outermost on */
    size_t depth;  /* of calls, signals and entries to the kernel */
    bool follows_unwinding; /* closely, so that only what comes next shows the stack */
};

/* One for each instruction. */
struct true_stacks {
    struct true_stack *items;
    size_t count, capacity;
};

static inline uint64_t stack_hash(uint64_t outer, uint64_t pc)
{
    return (outer ^ pc) * UINT64_C(0x100000001b3) + 1;
}

/* Appends about so many instructions for the shape's architecture, from a thread's start on. The
 * caller frees the stacks' `items`. */
struct true_stacks calls_run(const struct shape *shape, struct random *random, uint64_t count,
                             struct items *items);
