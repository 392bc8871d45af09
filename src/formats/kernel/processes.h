/* Finds the processes of threads in a capture whose events have no pid, as most of ftrace's lack.
 *
 * It uses only what is certain: task_newtask's flags, an exec, the pid in a thread's own "B|pid"
 * marker, and that a pid is its main thread's tid. sched_process_fork does not tell a thread from
 * a process. */
#pragma once

#include "sched_tracker.h"

/* By a thread's number, the pid in its markers. Zeroed, it is empty. */
struct marker_pids {
    struct map by_thread;
};

/* Takes an EVENT_OTHER. */
void processes_take(struct tracker *tracker, struct marker_pids *pids,
                    const struct kernel_event *event);

/* Sets the pids that only the whole capture shows. */
void processes_end(struct tracker *tracker, const struct marker_pids *pids);
