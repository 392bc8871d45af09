#include "weft/errand.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "weft/worker.h"

enum {
    PROGRESS_MS = 100
};

struct runner {
    int wake_fd;
    pthread_t thread;
    bool has_thread;
    bool is_out;
    atomic_bool is_superseded;
    _Atomic unsigned percent;
    uint64_t told_ms; /* when the errand began, or its progress was last told */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t sent;
    struct errand *waiting, *done;
    bool is_stopping;
};

void errand_free(struct errand *errand)
{
    if (errand && errand->clear)
        errand->clear(errand);
    free(errand);
}

static bool note_progress(void *context, unsigned percent)
{
    struct runner *runner = context;
    if (worker_monotonic_ms() - runner->told_ms >= PROGRESS_MS) {
        runner->told_ms = worker_monotonic_ms();
        runner->percent = percent;
        worker_wake(runner->wake_fd);
    }
    return !runner->is_superseded;
}

/* NULL if the runner is to stop. */
static struct errand *await_errand(struct runner *runner)
{
    pthread_mutex_lock(&runner->lock);
    while (!runner->waiting && !runner->is_stopping)
        pthread_cond_wait(&runner->sent, &runner->lock);
    struct errand *errand = runner->waiting;
    runner->waiting = NULL;
    runner->is_superseded = false;
    pthread_mutex_unlock(&runner->lock);
    return errand;
}

static void *serve(void *argument)
{
    struct runner *runner = argument;
    for (struct errand *errand; (errand = await_errand(runner));) {
        runner->told_ms = worker_monotonic_ms();
        errand->run(errand, (struct onlooker){ note_progress, runner });
        pthread_mutex_lock(&runner->lock);
        bool is_wanted = !runner->is_superseded;
        runner->percent = NO_PROGRESS;
        runner->done = is_wanted ? errand : NULL;
        pthread_mutex_unlock(&runner->lock);
        if (is_wanted)
            worker_wake(runner->wake_fd);
        else
            errand_free(errand);
    }
    return NULL;
}

struct runner *runner_new(int wake_fd)
{
    struct runner *runner = memory_zeroed(1, sizeof *runner);
    runner->wake_fd = wake_fd;
    runner->percent = NO_PROGRESS;
    pthread_mutex_init(&runner->lock, NULL);
    pthread_cond_init(&runner->sent, NULL);
    return runner;
}

void runner_send(struct runner *runner, struct errand *errand)
{
    if (errand && !runner->has_thread)
        runner->thread = worker_start(serve, runner);
    runner->has_thread |= errand != NULL;
    runner->is_out = errand != NULL;
    pthread_mutex_lock(&runner->lock);
    struct errand *stale = runner->waiting ? runner->waiting : runner->done;
    runner->waiting = errand;
    runner->done = NULL;
    runner->is_superseded = true;
    pthread_cond_signal(&runner->sent);
    pthread_mutex_unlock(&runner->lock);
    errand_free(stale);
}

void *runner_take(struct runner *runner)
{
    pthread_mutex_lock(&runner->lock);
    struct errand *errand = runner->done;
    runner->done = NULL;
    pthread_mutex_unlock(&runner->lock);
    runner->is_out &= !errand;
    return errand;
}

bool runner_is_out(const struct runner *runner)
{
    return runner->is_out;
}

unsigned runner_progress(const struct runner *runner)
{
    return runner->is_superseded ? NO_PROGRESS : runner->percent;
}

bool runner_stop(struct runner *runner, unsigned patience_ms)
{
    runner_send(runner, NULL);
    pthread_mutex_lock(&runner->lock);
    runner->is_stopping = true;
    pthread_cond_signal(&runner->sent);
    pthread_mutex_unlock(&runner->lock);
    if (runner->has_thread && !worker_join_within(runner->thread, patience_ms))
        return false;
    pthread_cond_destroy(&runner->sent);
    pthread_mutex_destroy(&runner->lock);
    free(runner);
    return true;
}
