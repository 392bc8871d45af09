#include "steps.h"

#include <stdlib.h>

#include "weft/session/stack_job.h"

static struct job_runner *runner(const struct steps *steps)
{
    return steps->cursor->results->runners[JOB_STEP];
}

void steps_clear(struct steps *steps)
{
    free(steps->waiting.items);
}

bool steps_apply(const struct results *results)
{
    return results->stacks && results->stacks->ops->step;
}

bool steps_have_names(const struct results *results)
{
    return steps_apply(results) && trace_has(results->trace, CAP_CALL_STACKS | CAP_FUNCTION_NAMES);
}

bool steps_are_running(const struct steps *steps)
{
    return steps->waiting.count > 0 || job_runner_is_busy(runner(steps));
}

static void drop_all(struct steps *steps)
{
    steps->waiting.count = 0;
    job_runner_submit(runner(steps), NULL);
}

void steps_cancel(struct steps *steps)
{
    if (steps_are_running(steps))
        status_info(steps->cursor->status, "The step is cancelled.");
    drop_all(steps);
}

static void cancel_if_cursor_moved(struct steps *steps)
{
    const struct cursor *cursor = steps->cursor;
    if (cursor->moves != steps->cursor_moves && steps_are_running(steps))
        drop_all(steps);
    steps->cursor_moves = cursor->moves;
}

bool steps_add(struct steps *steps, struct step step)
{
    const struct results *results = steps->cursor->results;
    if (!steps_apply(results)) {
        status_info(steps->cursor->status, "%s",
                    results->stacks ? "Stepping needs every instruction, as in a drmemtrace. A "
                                      "capture has stacks only at its samples and events."
                                    : results->trace->texts.without_stacks);
        return false;
    }
    cancel_if_cursor_moved(steps);
    steps->cursor->pending_jump = PENDING_NONE;
    VECTOR_PUSH(&steps->waiting, step);
    return true;
}

static const char *why_it_ends(const struct step *step)
{
    if (step->is_backwards)
        return step->leaves_frame ? "The call of this function is not in the trace."
                                  : "The thread has no earlier instruction in this function.";
    return step->leaves_frame
               ? "The thread's records end before this function returns."
               : "The thread's records end before the next instruction of this function.";
}

static void finish_step(struct steps *steps, const struct step_job *job)
{
    if (job->taken > 0) {
        marks_add_jump(steps->marks);
        cursor_go(steps->cursor, job->to);
        steps->cursor_moves = steps->cursor->moves;
    }
    if (job->taken < job->step.count) {
        steps->waiting.count = 0;
        status_info(steps->cursor->status, "%s",
                    *job->problem.text ? job->problem.text : why_it_ends(&job->step));
    }
}

static void start_step(struct steps *steps)
{
    const struct cursor *cursor = steps->cursor;
    const struct results *results = cursor->results;
    if (cursor_lacks_record(cursor)) {
        drop_all(steps);
        status_info(cursor->status, "There are no records at the cursor.");
        return;
    }
    if (cursor_record_window_index(cursor) == SIZE_MAX)
        return;
    if (stacks_need_snapshot(results->trace) && !results->snapshot->complete) {
        status_info(cursor->status, "The step waits until the trace is read. Esc cancels it.");
        return;
    }
    struct step step = steps->waiting.items[0];
    memmove(steps->waiting.items, steps->waiting.items + 1, --steps->waiting.count * sizeof step);
    if (step.from.stream == NO_STREAM)
        step.from = cursor->location;
    struct stack_query query = stack_query_for_job(results->snapshot, results->readers[JOB_STEP]);
    job_runner_submit(runner(steps), step_job_new(results->stacks, query, step));
}

void steps_refresh(struct steps *steps)
{
    cancel_if_cursor_moved(steps);
    struct step_job *job = job_runner_take(runner(steps));
    if (job)
        finish_step(steps, job);
    job_free((struct job *)job);
    if (steps->waiting.count > 0 && !job_runner_is_busy(runner(steps)))
        start_step(steps);
}
