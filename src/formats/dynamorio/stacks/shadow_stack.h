/* A thread's call stack, rebuilt from its transfers. It needs no binary.
 *
 * A call pushes a frame and its return pops it. A tail call needs nothing, since a frame holds only
 * where its function was called from. A longjmp or an exception ends frames without returns, and
 * looks like any indirect jump. What tells it apart is the stack pointer at the next call or
 * return: a frame whose own call had that stack pointer, or a lower one, has ended. So the shadow
 * stack looks ahead from each jump, and drops such frames at the jump itself.
 *
 * A signal handler and kernel code each run on a *boundary* frame, which no stack pointer of their
 * own calls ends, since they may have a stack elsewhere. */
#pragma once

#include "transfers.h"
#include "weft/model/stack.h"

/* A call, a signal or an entry to the kernel that has not ended. */
struct shadow_frame {
    uint64_t record, instruction;
    uint64_t pc;
    uint64_t stack_pointer; /* or UNKNOWN; for a signal, above that of the handler's own calls */
    uint64_t caller_entry;  /* the `entry` before it */
    uint32_t stream;
    uint16_t size; /* of the call */
    uint16_t exit; /* enum frame_exit */
};

/* Why the frames are not the whole stack. */
enum stack_gap {
    STACK_GAP_NONE,
    STACK_GAP_START, /* the trace does not have the thread's start */
    STACK_GAP_WINDOW,
    STACK_GAP_DAMAGE,
    STACK_GAP_SWITCH, /* the thread has changed to another stack */
    STACK_GAP_DEPTH,
    STACK_GAP_FILTER,
    STACK_GAPS,
};

/* All but the frames. A checkpoint stores it as it is. */
struct shadow_state {
    int64_t level;   /* rises by one with each frame, and falls with each return, known or not */
    uint64_t entry;  /* where the innermost function was entered, or first seen; or UNKNOWN */
    uint64_t window; /* or UNKNOWN */
    uint64_t instructions;     /* the thread's, to the end of the current batch */
    uint32_t gap;              /* enum stack_gap */
    uint32_t may_have_unwound; /* a bool: the latest jump had no call or return in sight */
};

struct shadow_stack {
    struct shadow_state state;
    VECTOR(struct shadow_frame) frames; /* outermost first; the owner frees them */
    size_t unchanged;     /* how many outer frames are as they were when the owner last set this */
    int64_t lowest_level; /* since the batch began */
};

enum {
    MAX_SHADOW_FRAMES = 1 << 16 /* past that, the outer half is dropped */
};

/* Returns the state of a thread before its first record. */
struct shadow_state shadow_state_at_start(const struct shard *shard);

/* Prepares for a batch's transfers. */
void shadow_stack_begin_batch(struct shadow_stack *stack, const struct batch *batch);

/* Applies the transfer with this index. */
void shadow_stack_apply(struct shadow_stack *stack, const struct batch *batch, size_t index,
                        uint32_t stream);

/* Drops all frames, since the thread's records do not follow from those before. */
void shadow_stack_forget(struct shadow_stack *stack, enum stack_gap gap);
