/* A drmemtrace's call stacks, as struct stack_ops.
 *
 *     reader ─> transfers ─> shadow stack ─┬─> checkpoints ─> the stack at a record, and steps
 *                                          └─> profile
 */
#pragma once

#include "checkpoints.h"

struct rebuilt_stacks {
    struct stacks base;
    struct checkpoints *checkpoints;
};

extern const struct stack_ops drmemtrace_stack_ops;

/* A batch that is read again, with the shadow stack somewhere within it. */
struct batch_replay {
    struct checkpoints *checkpoints;
    const struct stack_query *query;
    struct batch_reader batch_reader;
    struct batch_id id;
    struct batch batch;
    struct shadow_stack stack;
    size_t applied; /* how many of the transfers */
};

struct batch_replay batch_replay_new(struct stacks *stacks, const struct stack_query *query);
void batch_replay_clear(struct batch_replay *replay);

/* Reads the batch `id`, and sets the stack to what it was before it. */
enum batch_result batch_replay_start(struct batch_replay *replay);

static inline void batch_replay_apply_next(struct batch_replay *replay)
{
    shadow_stack_apply(&replay->stack, &replay->batch, replay->applied++,
                       (uint32_t)replay->id.stream);
}

bool drmemtrace_profile(struct stacks *stacks, const struct stack_query *query,
                        const struct record_filter *filter, enum profile_unit unit, uint32_t stream,
                        struct profile_builder *builder);
