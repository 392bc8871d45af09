/* Which thread a tid means, and what it is called.
 *
 * The kernel reuses tids. A tid is a new thread's after an event that tells of a birth, or if it
 * shows up in the scheduler after its thread's death. */
#include <string.h>

#include "sched_state.h"
#include "weft/model/limits.h"

enum {
    /* On a coarse clock a birth can come after the thread's first run, but only within a tick. */
    LATEST_BIRTH_NS = 20000000
};

static struct thread_state *add_thread(struct sched_tracker *tracker, int32_t tid)
{
    sched_tracker_check_limit(tracker, sched_tracker_thread_count(tracker) + 1, MAX_STREAMS,
                              "threads");
    return thread_store_add(&tracker->threads, tid);
}

struct thread_state *thread_find(struct sched_tracker *tracker, int32_t tid)
{
    if (tid <= IDLE_TID)
        return NULL;
    struct thread_state *thread = thread_store_find(&tracker->threads, tid);
    return thread ? thread : add_thread(tracker, tid);
}

static struct thread_state *replace_thread(struct sched_tracker *tracker,
                                           struct thread_state *thread)
{
    switches_cut_unplaced_run(tracker, thread);
    return add_thread(tracker, thread->tid);
}

/* In some texts a name's leading blanks cannot be told from the padding before it. */
static bool is_other_name(const struct sched_tracker *tracker, const struct thread_state *thread,
                          uint32_t name)
{
    if (name == 0 || name == thread->name)
        return false;
    const char *old = strings_get(tracker->strings, thread->name);
    return strcmp(old + strspn(old, " "), strings_get(tracker->strings, name)) != 0;
}

/* True if a birth at this time cannot be the thread's own. */
static bool was_born_before(const struct thread_state *thread, uint64_t time)
{
    bool has_lived = thread->state != STATE_UNKNOWN || thread->samples > 0;
    return thread->has_exited || thread->state == STATE_DEAD
               ? time > thread->first_time
               : has_lived && time > sat_add(thread->first_time, LATEST_BIRTH_NS);
}

static bool is_about_successor(const struct sched_tracker *tracker,
                               const struct thread_state *thread, const struct kernel_event *event,
                               uint32_t name)
{
    if (event->kind == EVENT_WAKE && event->value == STAGE_BIRTH)
        return was_born_before(thread, event->time);
    if (thread->state != STATE_DEAD || event->time <= thread->since)
        return false;
    /* A thread can block and be woken while it exits, and the kernel then reports it as dead. */
    if (event->kind == EVENT_WAKE)
        return is_other_name(tracker, thread, name);
    return event->kind <= EVENT_SWITCH_IN || event->kind == EVENT_MIGRATE;
}

struct thread_state *thread_for_event(struct sched_tracker *tracker,
                                      const struct kernel_event *event, int32_t tid, uint32_t name)
{
    struct thread_state *thread = thread_find(tracker, tid);
    if (!thread)
        return NULL;
    if (is_about_successor(tracker, thread, event, name))
        thread = replace_thread(tracker, thread);
    if (!thread->is_listed) {
        thread->first_time = event->time;
        thread->first_record = tracker->records;
    }
    thread->is_listed = true;
    thread->last_time = event->time;
    if (tid == event->tid && event->pid != NO_ID)
        thread->pid = event->pid;
    if (is_other_name(tracker, thread, name))
        thread->name = name;
    return thread;
}

static void take_exec(const struct sched_tracker *tracker, struct thread_state *thread,
                      uint32_t name)
{
    const char *before = strings_get(tracker->strings, thread->name);
    if (!thread->is_workload && (strcmp(before, "perf-exec") == 0 || strcmp(before, "perf") == 0))
        thread->is_workload = thread->is_launched = true;
    if (thread->execs++ == 0)
        thread->first_program = name;
}

void thread_take_fork_or_name(struct sched_tracker *tracker, const struct kernel_event *event)
{
    bool is_fork = event->kind == EVENT_FORK;
    const struct thread_state *parent = is_fork ? thread_find(tracker, event->other) : NULL;
    uint32_t name = parent ? parent->name : event->subject_name;
    bool is_workload = parent && parent->is_workload;
    struct thread_state *thread = thread_find(tracker, event->subject);
    if (!thread)
        return;
    if (is_fork && was_born_before(thread, event->time))
        thread = replace_thread(tracker, thread);
    thread->is_workload |= is_workload;
    if (event->flags & EVENT_EXEC)
        take_exec(tracker, thread, name);
    if (is_other_name(tracker, thread, name))
        thread->name = name;
    if (event->pid != NO_ID)
        thread->pid = event->pid;
}
