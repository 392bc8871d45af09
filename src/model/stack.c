#include "weft/model/stack.h"

#include <stdlib.h>

#include "weft/model/format.h"

void call_stack_clear(struct call_stack *stack)
{
    free(stack->frames.items);
    *stack = (struct call_stack){ 0 };
}

void call_stack_add_lines(struct call_stack *stack)
{
    struct call_stack bare = *stack;
    struct frames frames = { 0 };
    stack->frames = (struct call_stack){ 0 }.frames;
    for (size_t i = 0; i < bare.frames.count; i++) {
        struct stack_frame *outer = &bare.frames.items[i];
        frames.count = 0;
        frames_add_with_lines(&frames, outer->frame);
        for (size_t k = 0; k < frames.count; k++)
            VECTOR_PUSH(&stack->frames,
                        (struct stack_frame){ frames.items[k], k == 0 ? outer->exit : FRAME_CALLS,
                                              outer->location });
    }
    free(frames.items);
    call_stack_clear(&bare);
}

struct stacks *stacks_open(const struct trace *trace, const struct workspace *workspace)
{
    const struct stack_ops *ops = trace->format->stacks;
    return ops ? ops->open(trace, workspace) : NULL;
}

void stacks_close(struct stacks *stacks)
{
    if (stacks)
        stacks->ops->close(stacks);
}
