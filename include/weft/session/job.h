/* Work that is done in the background, so that a screen never waits for it.
 *
 * A runner does one job at a time, on a thread of its own. Only the latest counts: sending one
 * cancels the one before, without waiting for it. All calls come from one thread. */
#ifndef WEFT_SESSION_JOB_H
#define WEFT_SESSION_JOB_H

#include "weft/model/format.h"

enum {
    NO_PROGRESS = 100
};

/* The first member of a struct that holds the question and, afterwards, the answer. */
struct job {
    void (*run)(struct job *job, struct progress_cb progress);
    void (*clear)(struct job *job); /* frees what it holds; may be NULL */
};

void job_free(struct job *job);

struct job_runner;

/* A byte is written to `wake_fd` for each answer, and now and then for progress. */
struct job_runner *job_runner_new(int wake_fd);

/* False if it is still deep in a computation after that long: the caller should then exit without
 * freeing what it uses. */
bool job_runner_stop(struct job_runner *runner, unsigned patience_ms);

/* It takes over the job. NULL only cancels. */
void job_runner_submit(struct job_runner *runner, struct job *job);

/* The latest job, once, when it is done; else NULL. The caller frees it. */
void *job_runner_take(struct job_runner *runner);

/* True from sending a job until it is taken or cancelled. */
bool job_runner_is_busy(const struct job_runner *runner);

/* In percent; NO_PROGRESS unless the job has been running for a while. */
unsigned job_runner_progress(const struct job_runner *runner);

#endif
