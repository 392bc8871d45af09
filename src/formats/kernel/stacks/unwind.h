/* Unwinds the user stacks that `perf record --call-graph dwarf` copies, by the call frame
 * information of verified binaries. Any thread may use an unwinder. */
#pragma once

#include "../mappings.h"
#include "weft/model/stack.h"

enum {
    MAX_REGISTERS = 33
};

/* An instruction set, with its registers by their DWARF numbers. */
struct architecture {
    unsigned word_bytes;
    unsigned register_count;
    unsigned sp, pc;
    uint64_t code_mask;                  /* the bits of a return address that are no signature */
    uint8_t perf_numbers[MAX_REGISTERS]; /* each register's bit in perf's mask */
};

/* Returns the architecture for `uname -m` and a process's word size, or NULL. */
const struct architecture *architecture_named(const char *machine, bool is_64_bit);

/* A chain's `user_state` is this, and then `stack_bytes` from the stack pointer on. */
struct user_registers {
    _Alignas(uint64_t) const struct architecture *architecture; /* NULL if weft knows none */
    uint64_t stack_bytes;
    uint64_t known; /* a bit for each of the values */
    uint64_t values[MAX_REGISTERS];
};

struct unwinder *unwinder_new(void);
void unwinder_free(struct unwinder *unwinder);

/* Appends the callers of a stack's last frame, whose state a chain has. Then the stack is complete,
 * or its note says why not. */
void unwinder_add_callers(struct unwinder *unwinder, const struct chain *chain,
                          const struct mappings *mappings, uint32_t address_space,
                          struct call_stack *stack);
