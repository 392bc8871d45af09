/* Work that is done in the background, so that a screen never waits for it.
 *
 * A runner does one errand at a time, on a thread of its own. Only the latest counts: sending one
 * calls off the one before, without waiting for it. All calls come from one thread. */
#ifndef WEFT_ERRAND_H
#define WEFT_ERRAND_H

#include "weft/format.h"

enum {
    NO_PROGRESS = 100
};

/* The first member of a struct that holds the question and, afterwards, the answer. */
struct errand {
    void (*run)(struct errand *errand, struct onlooker onlooker);
    void (*clear)(struct errand *errand); /* frees what it holds; may be NULL */
};

void errand_free(struct errand *errand);

struct runner;

/* A byte is written to `wake_fd` for each answer, and now and then for progress. */
struct runner *runner_new(int wake_fd);

/* False if it is still deep in a computation after that long: the caller should then exit without
 * freeing what it uses. */
bool runner_stop(struct runner *runner, unsigned patience_ms);

/* It takes over the errand. NULL only calls off. */
void runner_send(struct runner *runner, struct errand *errand);

/* The latest errand, once, when it is done; else NULL. The caller frees it. */
void *runner_take(struct runner *runner);

/* True from sending an errand until it is taken or called off. */
bool runner_is_out(const struct runner *runner);

/* In percent; NO_PROGRESS unless the errand has been running for a while. */
unsigned runner_progress(const struct runner *runner);

#endif
