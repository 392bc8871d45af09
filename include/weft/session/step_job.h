/* A job that steps through a thread's instructions as a debugger does, in either direction. */
#pragma once

#include "weft/model/stack.h"
#include "weft/session/job.h"

struct step {
    bool leaves_frame; /* else it steps over calls */
    bool is_backwards;
    uint64_t count;
    struct location from;
};

struct step_job {
    struct job job;
    struct stacks *stacks; /* must have `ops->step` */
    struct stack_query query;
    struct step step;

    uint64_t taken;        /* of `step.count` */
    struct location to;    /* where the last of those ended */
    struct str512 problem; /* why there is no stack to step by; or empty */
};

struct job *step_job_new(struct stacks *stacks, struct stack_query query, struct step step);
