/* What the one pass over a kernel capture counts: its threads, its cpus and its worst delays.
 *
 * A drmemtrace's totals follow from its slices. These do not, since they depend on wake-ups too. */
#ifndef WEFT_CENSUS_H
#define WEFT_CENSUS_H

#include <stdbool.h>

#include "weft/memory.h"
#include "weft/place.h"

enum {
    IDLE_TID = 0,
    TASK_NAME_BYTES = 24,
    MOST_DELAYS = 10000,
};

/* A thread. Each figure is UNKNOWN if the capture lacks the events for it. */
struct task {
    int64_t tid;
    int64_t pid;
    char name[TASK_NAME_BYTES]; /* the latest; empty if none was seen */
    uint64_t run_ns;            /* from switch-ins to the switch-outs that follow them on one cpu */
    uint64_t last_run_ns; /* besides: up to its exit, if no switch-out is recorded after that */
    uint64_t wait_ns;     /* runnable, and on no cpu */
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
    bool is_launched; /* by perf, as the command to record */
    bool is_workload; /* that one, or a descendant */
    uint32_t execs;
    char first_program[TASK_NAME_BYTES];
};

/* All that is known of its run time. If no switch-in was recorded, 0 would mislead. */
static inline uint64_t task_known_run_ns(const struct task *task)
{
    uint64_t ns = capped_sum(task->run_ns, task->last_run_ns);
    return task->run_ns == UNKNOWN || (ns == 0 && task->unpaired_outs > 0) ? UNKNOWN : ns;
}

struct cpu_totals {
    int64_t cpu;
    uint64_t switches;
    uint64_t threads;
    uint64_t busy_ns, idle_ns;
};

/* From when a thread could run until it did. */
struct delay {
    uint64_t ready_time, ready_record;
    uint64_t duration_ns;
    uint64_t record; /* of the switch-in */
    int64_t tid;
    int64_t cpu;
    int64_t waker;    /* NO_ID if it was preempted, or the waker is not known */
    int64_t holder;   /* that it followed on the cpu, or NO_ID */
    uint64_t held_ns; /* of the delay, by that one */
    bool was_preempted;
    bool spans_loss;
};

struct census {
    struct census_totals {
        uint64_t switches; /* UNKNOWN without scheduler events */
        uint64_t lost_events;
        uint64_t first_time, last_time;
        uint64_t step_ns;          /* the least between two timestamps that differ */
        uint64_t sample_period_ns; /* UNKNOWN unless the capture says */
        uint64_t first_sample_time;
        bool samples_one_mode; /* user or kernel */
        bool is_coarse;
    } totals;
    VECTOR(struct task) tasks;      /* by tid; the idle task is not among them */
    VECTOR(struct cpu_totals) cpus; /* by cpu */
    VECTOR(struct delay) delays;    /* the MOST_DELAYS worst, the worst first */
};

struct census census_empty(void);
struct census census_copy(const struct census *census);
void census_clear(struct census *census);

#endif
