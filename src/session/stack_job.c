#include "weft/session/stack_job.h"

#include <stdlib.h>

enum {
    MAX_SOURCE_FRAMES = 16 /* no frame further out is tried for source */
};

static void list_rows(struct stack_job *self)
{
    const struct call_stack *stack = &self->stack;
    for (uint32_t i = 0; i < stack->frames.count; i++) {
        if (stack->frames.items[i].exit != FRAME_CALLS)
            VECTOR_PUSH(&self->rows, (struct stack_row){ STACK_ROW_EXIT, i });
        VECTOR_PUSH(&self->rows, (struct stack_row){ STACK_ROW_FRAME, i });
    }
    if (stack->frames.count > 0 && !stack->is_complete)
        VECTOR_PUSH(&self->rows,
                    (struct stack_row){ STACK_ROW_UNKNOWN, (uint32_t)stack->frames.count - 1 });
}

/* Reads the innermost source that is here. Failing that, keeps why the first frame's is not. */
static void read_source(struct stack_job *self)
{
    for (size_t row = 0; row < self->rows.count && self->rows.items[row].frame < MAX_SOURCE_FRAMES;
         row++) {
        uint32_t i = self->rows.items[row].frame;
        const struct frame *frame = &self->stack.frames.items[i].frame;
        if (self->rows.items[row].kind != STACK_ROW_FRAME || !frame->file)
            continue;
        struct source_job *read = source_job_new(frame);
        read->job.run(&read->job, NO_PROGRESS_CB);
        bool is_found = read->source.lines.count > 0;
        if (is_found || i == 0) {
            job_free((struct job *)self->source);
            self->source = read;
            self->source_row = row;
        } else {
            job_free(&read->job);
        }
        if (is_found)
            return;
    }
}

static void add_lines(struct job *job, struct progress_cb progress)
{
    struct stack_job *self = (struct stack_job *)job;
    call_stack_add_lines(&self->stack);
    list_rows(self);
    if (progress_report(progress, 1, 1))
        read_source(self);
}

static void clear(struct job *job)
{
    struct stack_job *self = (struct stack_job *)job;
    call_stack_clear(&self->stack);
    free(self->rows.items);
    job_free((struct job *)self->lines_job);
    job_free((struct job *)self->source);
}

/* Copies the stack here, so that the main thread's work does not grow with its depth. */
static struct stack_job *lines_job_new(const struct stack_job *from)
{
    struct stack_job *self = memory_zeroed(1, sizeof *self);
    *self = (struct stack_job){
        .job = { add_lines, clear }, .asked = from->asked, .stack = from->stack, .has_lines = true
    };
    size_t count = from->stack.frames.count;
    self->stack.frames.items = memory_resize(NULL, count, sizeof(struct stack_frame));
    self->stack.frames.capacity = count;
    memcpy(self->stack.frames.items, from->stack.frames.items, count * sizeof(struct stack_frame));
    return self;
}

static void find_stack(struct job *job, struct progress_cb progress)
{
    struct stack_job *self = (struct stack_job *)job;
    bool may_have_lines = false;
    self->query.progress = progress;
    if (!stacks_at(self->stacks, &self->query, &self->asked, &self->stack))
        return;
    for (size_t i = 0; i < self->stack.frames.count; i++) {
        struct frame *frame = &self->stack.frames.items[i].frame;
        frame_add_function(frame);
        may_have_lines |= frame->module || frame->file;
    }
    list_rows(self);
    self->has_lines = !may_have_lines;
    self->lines_job = may_have_lines ? lines_job_new(self) : NULL;
}

struct job *stack_job_new(struct stacks *stacks, struct stack_query query, struct location asked)
{
    struct stack_job *self = memory_zeroed(1, sizeof *self);
    *self = (struct stack_job){ { find_stack, clear }, stacks, query, .asked = asked };
    return &self->job;
}
