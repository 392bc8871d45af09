#include "weft/worker.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "weft/memory.h"

void worker_use_signal_stack(struct signal_stack *stack)
{
    stack_t present;
    /* A sanitizer unmaps whichever it finds when the thread ends, so its own has to stay. */
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){ .ss_sp = stack->bytes, .ss_size = sizeof stack->bytes }, NULL);
}

struct launch {
    void *(*run)(void *argument);
    void *argument;
};

static void *run_launched(void *argument)
{
    struct launch launch = *(struct launch *)argument;
    struct signal_stack stack; /* at the end of the thread's stack that an overflow spares */
    free(argument);
    worker_use_signal_stack(&stack);
    return launch.run(launch.argument);
}

pthread_t worker_start(void *(*run)(void *argument), void *argument)
{
    static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS };
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < LENGTH(faults); i++)
        sigdelset(&blocked, faults[i]);

    struct launch *launch = memory_zeroed(1, sizeof *launch);
    *launch = (struct launch){ run, argument };
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int failure = pthread_create(&thread, NULL, run_launched, launch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        memory_fail("cannot start a thread; try a smaller --jobs");
    return thread;
}

void worker_step_back(void)
{
    enum {
        STEPS = 10
    };
    /* On Linux this is a thread's own. */
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + STEPS);
}

struct chores {
    _Atomic size_t next;
    size_t count;
    void (*run)(size_t number, void *context);
    void *context;
};

static void *do_chores(void *argument)
{
    struct chores *chores = argument;
    for (size_t number; (number = chores->next++) < chores->count;)
        chores->run(number, chores->context);
    return NULL;
}

void worker_share_out(size_t count, unsigned threads, void (*run)(size_t number, void *context),
                      void *context)
{
    struct chores chores = { 0, count, run, context };
    VECTOR(pthread_t) helpers = { 0 };
    while (helpers.count + 1 < threads)
        VECTOR_PUSH(&helpers, worker_start(do_chores, &chores));
    do_chores(&chores);
    for (size_t i = 0; i < helpers.count; i++)
        pthread_join(helpers.items[i], NULL);
    free(helpers.items);
}

struct partner {
    void (*chore)(void *argument); /* NULL tells the thread to end */
    void *argument;
    bool has_thread;
    pthread_t thread;
    sem_t begun, done;
};

static void await_signal(sem_t *signal)
{
    while (sem_wait(signal) != 0)
        continue;
}

static void *serve(void *argument)
{
    struct partner *partner = argument;
    for (await_signal(&partner->begun); partner->chore; await_signal(&partner->begun)) {
        partner->chore(partner->argument);
        sem_post(&partner->done);
    }
    return NULL;
}

struct partner *partner_new(void (*chore)(void *argument), void *argument, bool has_thread)
{
    struct partner *partner = memory_zeroed(1, sizeof *partner);
    *partner = (struct partner){ .chore = chore, .argument = argument, .has_thread = has_thread };
    sem_init(&partner->begun, 0, 0);
    sem_init(&partner->done, 0, 0);
    if (has_thread)
        partner->thread = worker_start(serve, partner);
    return partner;
}

void partner_begin(struct partner *partner)
{
    if (partner->has_thread)
        sem_post(&partner->begun);
}

void partner_await(struct partner *partner)
{
    if (partner->has_thread)
        await_signal(&partner->done);
    else
        partner->chore(partner->argument);
}

void partner_free(struct partner *partner)
{
    partner->chore = NULL;
    partner_begin(partner);
    if (partner->has_thread)
        pthread_join(partner->thread, NULL);
    sem_destroy(&partner->begun);
    sem_destroy(&partner->done);
    free(partner);
}

struct timespec worker_deadline(unsigned timeout_ms)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    int64_t ns = deadline.tv_nsec + (int64_t)timeout_ms * 1000000;
    deadline.tv_sec += (time_t)(ns / 1000000000);
    deadline.tv_nsec = (long)(ns % 1000000000);
    return deadline;
}

bool worker_join_within(pthread_t thread, unsigned timeout_ms)
{
    struct timespec deadline = worker_deadline(timeout_ms);
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

void worker_wake(int fd)
{
    int saved = errno;
    /* A full pipe is no failure: its reader has been woken already. */
    while (fd != NO_WAKE_FD && write(fd, "", 1) < 0 && errno == EINTR)
        continue;
    errno = saved;
}

unsigned worker_usable_cpus(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

uint64_t worker_monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
