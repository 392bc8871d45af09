#include "weft/session/step_job.h"

/* Moves to the call of the innermost frame. */
static bool step_back_out(struct step_job *self, struct location *location)
{
    struct call_stack stack = { 0 };
    bool is_found = stacks_at(self->stacks, &self->query, location, &stack) &&
                    stack.frames.count > 1 && stack.frames.items[1].location.stream != NO_STREAM;
    if (is_found)
        *location = stack.frames.items[1].location;
    call_stack_clear(&stack);
    return is_found;
}

static bool take_step(struct step_job *self)
{
    const struct step *step = &self->step;
    struct location location = self->to;
    enum stack_step kind = step->leaves_frame   ? STEP_OUT
                           : step->is_backwards ? STEP_BACK_OVER
                                                : STEP_OVER;
    bool is_found = step->leaves_frame && step->is_backwards
                        ? step_back_out(self, &location)
                        : stacks_step(self->stacks, &self->query, kind, &location) == STEP_FOUND;
    if (is_found)
        self->to = location;
    return is_found;
}

static void run(struct job *job, struct progress_cb progress)
{
    struct step_job *self = (struct step_job *)job;
    struct call_stack stack = { 0 };
    self->query.progress = progress;
    while (self->taken < self->step.count &&
           progress_report(progress, self->taken, self->step.count) && take_step(self))
        self->taken++;
    if (self->taken == 0 && stacks_at(self->stacks, &self->query, &self->to, &stack) &&
        stack.frames.count == 0)
        self->problem = stack.note;
    call_stack_clear(&stack);
}

struct job *step_job_new(struct stacks *stacks, struct stack_query query, struct step step)
{
    struct step_job *self = memory_zeroed(1, sizeof *self);
    *self = (struct step_job){ { run, NULL }, stacks, query, step, .to = step.from };
    return &self->job;
}
