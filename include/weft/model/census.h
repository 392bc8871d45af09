/* What the one pass over a kernel capture counts: its threads, its cpus and its delays.
 *
 * A drmemtrace's totals follow from its index entries. These do not, since they depend on wake-ups
 * too. */
#ifndef WEFT_MODEL_CENSUS_H
#define WEFT_MODEL_CENSUS_H

#include <stdbool.h>

#include "weft/base/memory.h"
#include "weft/base/text.h"
#include "weft/model/delay.h"
#include "weft/model/location.h"

enum {
    IDLE_TID = 0,
    TASK_NAME_BYTES = 24,
};

/* A thread. Each figure is UNKNOWN if the capture lacks the events for it. */
struct task {
    int64_t tid;
    int64_t pid;
    char name[TASK_NAME_BYTES]; /* the latest; empty if none was seen */
    uint64_t run_ns;            /* from switch-ins to the switch-outs that follow them on one cpu */
    uint64_t last_run_ns;  /* besides: up to its exit, if no switch-out is recorded after that */
    uint64_t open_run_ns;  /* besides: the run that the capture ends in, as far as it was seen */
    uint64_t wait_ns;      /* runnable, and on no cpu; without the doubtful delays */
    uint64_t open_wait_ns; /* besides: the delay that the capture ends in, as far as it was seen */
    uint64_t sleep_ns;
    uint64_t worst_delay_ns;
    uint64_t switch_outs;
    uint64_t unpaired_outs; /* whose switch-in was not recorded */
    uint64_t migrations;
    uint64_t cpu_count;
    uint64_t samples;
    uint64_t first_time, last_time;
    uint64_t first_record;

    /* Only where a capture has perf's records of forks and names. */
    char first_program[TASK_NAME_BYTES];
    uint32_t execs;
    bool is_launched : 1; /* by perf, as the command to record */
    bool is_workload : 1; /* that one, or a descendant */

    bool is_doubtful : 1;       /* events are missing within its runs, sleeps or delays */
    bool has_partial_runs : 1;  /* some of its runs lack their start or their end */
    bool has_partial_waits : 1; /* some of its delays lack their start */
    bool has_partial_sleep : 1; /* the capture ends in a sleep that is longer than all others
                                   together */
};

TABLE_OF(task)

/* The time of all of a thread's whole runs. */
static inline uint64_t task_known_run_ns(const struct task *task)
{
    return sum_if_known(task->run_ns, task->last_run_ns);
}

/* The same with the run that the capture ends in: the least that the thread ran. */
static inline uint64_t task_seen_run_ns(const struct task *task)
{
    return task->run_ns == UNKNOWN ? task->open_run_ns
                                   : sum_if_known(task_known_run_ns(task), task->open_run_ns);
}

/* True if the capture ends in a delay of the thread that is longer than all its others. */
static inline bool task_is_starved(const struct task *task)
{
    return task->open_wait_ns != UNKNOWN && task->open_wait_ns > task->worst_delay_ns;
}

/* The thread's wait and its worst delay, with such a delay included. */
static inline uint64_t task_seen_wait_ns(const struct task *task)
{
    return task_is_starved(task) ? sum_if_known(task->wait_ns, task->open_wait_ns) : task->wait_ns;
}

static inline uint64_t task_seen_worst_ns(const struct task *task)
{
    return task_is_starved(task) ? task->open_wait_ns : task->worst_delay_ns;
}

/* One of a thread's durations as text, after a "~" if it is doubtful. */
struct str64 task_duration_text(const struct task *task, uint64_t ns);

/* The same for the least that it ran, after a ">" if it ran longer. */
struct str64 task_run_text(const struct task *task);

/* The same for its seen wait or worst delay. */
struct str64 task_wait_text(const struct task *task, uint64_t ns);
struct str64 task_sleep_text(const struct task *task);

struct cpu_totals {
    int64_t cpu;
    uint64_t switches;
    uint64_t threads;
    uint64_t busy_ns, idle_ns;
    int64_t first_tid; /* that its first switch takes out, or NO_ID if that does not tell who ran */
    uint64_t first_switch_time, first_event_time;
};

struct census_totals {
    uint64_t switches; /* UNKNOWN without scheduler events */
    uint64_t lost_events;
    uint64_t first_time, last_time;
    uint64_t step_ns;          /* the least between two timestamps that differ */
    uint64_t sample_period_ns; /* UNKNOWN unless the capture says */
    uint64_t first_sample_time;
    uint64_t delays;           /* the rows of the delay log that are counted */
    bool samples_one_mode : 1; /* user or kernel */
    bool is_coarse : 1;
    bool is_system_wide : 1;       /* it has all switches of its cpus, not only some threads' */
    bool has_loss : 1;             /* counted or not */
    bool omits_cpus : 1;           /* threads ran on cpus that were not recorded */
    bool is_thinned : 1;           /* its schedule rests on tracepoints that were sampled */
    bool has_stranded_threads : 1; /* in the run queue of a cpu whose events end early */
    bool has_shifted_states : 1;
    bool has_unplaced_runs : 1; /* some runs are on no known cpu */
};

struct census {
    struct census_totals totals;
    struct table *tasks; /* by tid, then by birth, and without the idle task; NULL for none */
    VECTOR(struct cpu_totals) cpus;  /* by cpu */
    VECTOR(struct str64) interrupts; /* the names of those that woke a thread */
    struct delay_log log;            /* the index's own */
};

struct census census_empty(void);
struct census census_copy(const struct census *census);
void census_clear(struct census *census);

#endif
