/* The jobs that find a call stack, and then its source lines.
 *
 * They are separate because a large binary's DWARF takes long to read, and cannot be cancelled. */
#pragma once

#include "weft/model/stack.h"
#include "weft/session/job.h"
#include "weft/session/source_job.h"

/* A row in the list of a stack. */
struct stack_row {
    enum {
        STACK_ROW_FRAME,
        STACK_ROW_EXIT,    /* above its frame: the signal or the kernel entry that left it */
        STACK_ROW_UNKNOWN, /* below the last frame, if the outer part is unknown */
    } kind;
    uint32_t frame;
};

struct stack_job {
    struct job job;
    struct stacks *stacks; /* a job for lines uses neither this nor the query */
    struct stack_query query;
    struct location asked;

    struct call_stack stack;
    VECTOR(struct stack_row) rows;
    bool has_lines;
    struct stack_job *lines_job; /* yet to run: gives the same stack with its lines; or NULL */
    struct source_job *source;   /* with lines: of the innermost frame that has some; or NULL */
    uint64_t source_row;         /* the row of that frame */
};

/* Returns a query for a job. A partial snapshot is left out, since the next one frees it. */
static inline struct stack_query stack_query_for_job(const struct snapshot *snapshot,
                                                     struct readers *readers)
{
    return (struct stack_query){ readers, snapshot->complete ? snapshot : NULL, NO_PROGRESS_CB };
}

/* Makes a job that finds a stack and names its functions. */
struct job *stack_job_new(struct stacks *stacks, struct stack_query query, struct location asked);
