/* What instructions tell about the stack. A trace has no registers, so this is how the stack
 * pointer is found where a call does not write to the stack. */
#pragma once

#include <stdbool.h>

#include "weft/isa/isa.h"

struct stack_effect {
    enum stack_use {
        STACK_UNUSED,
        STACK_MOVED,    /* it adds `bytes` to the stack pointer */
        STACK_ACCESSED, /* its first access is at `bytes` from the stack pointer before it */
        STACK_UNKNOWN,  /* it may do anything else to the stack pointer */
    } use;
    int32_t bytes;
};

/* Decodes an AArch64, ARM or Thumb instruction. Any other has STACK_UNKNOWN. */
struct stack_effect isa_stack_effect(struct isa_decoder *decoder, uint64_t pc, const uint8_t *bytes,
                                     size_t size);

/* Returns true if an instruction shows that its thread has no caller, as the code after clone and
 * at a program's entry does. It is the thread's `ordinal`th, and none before it has accessed
 * memory. */
bool isa_is_entry_code(enum isa isa, uint64_t ordinal, const uint8_t *bytes, size_t size);

/* Returns false if the child of clone cannot start with an instruction. x86 needs this as well,
 * since any function there may clear the frame pointer's register. */
bool isa_may_follow_clone(enum isa isa, const uint8_t *bytes, size_t size);
