/* Writes a part of a trace as a trace of its own.
 *
 * A boundary may fall inside something that a check needs whole, such as a signal handler. So the
 * excerpt is checked, and widened and written again until it has no error that its source lacks. */
#ifndef WEFT_MODEL_CUT_PLAN_H
#define WEFT_MODEL_CUT_PLAN_H

#include "weft/model/format.h"
#include "weft/model/loaded_trace.h"
#include "weft/model/position.h"

/* A thread's own instructions, from 1. Both ends are in it. */
struct cut_range {
    const struct thread_ref *thread;
    uint64_t first, last;
};

struct cut_plan {
    const struct snapshot *snapshot; /* complete */
    VECTOR(struct cut_range) cut_ranges;
    struct progress_cb progress;
};

/* If both name one thread, only that; else all that ran between their times. Either may be NULL,
 * for an end of the trace. On failure too, the caller frees `clippings.items`. */
bool cut_choose(struct cut_plan *cut_plan, const struct position *from, const struct position *to,
                struct error *error);

/* False unless it is a name for a new directory, or an empty one, outside the trace. */
bool cut_may_write(const struct trace *trace, const char *directory, struct error *error);

struct cut_result {
    uint64_t instructions;
    uint64_t added; /* of them, by widening */
    size_t errors;  /* that the excerpt has */
};

/* The directory appears whole, or not at all. */
bool cut_write(struct cut_plan *cut_plan, const char *directory, const struct workspace *workspace,
               struct cut_result *result, struct error *error);
/* Removes what `cut_write` has written so far, for any thread that is about to end the program. */
void cut_abandon(void);

#endif
