#include "weft/model/census.h"

#include <stdlib.h>

struct str64 task_duration_text(const struct task *task, uint64_t ns)
{
    return str64_printf("%s%.20s", task->is_doubtful && ns != UNKNOWN ? "~" : "",
                        text_duration(ns).text);
}

static struct str64 bound_text(const struct task *task, uint64_t ns, bool is_lower_bound)
{
    if (ns == UNKNOWN || task->is_doubtful || !is_lower_bound)
        return task_duration_text(task, ns);
    return str64_printf(">%.20s", text_duration(ns).text);
}

struct str64 task_run_text(const struct task *task)
{
    uint64_t ns = task_seen_run_ns(task);
    return bound_text(task, ns == 0 && task->run_ns == UNKNOWN ? UNKNOWN : ns,
                      task->has_partial_runs);
}

struct str64 task_wait_text(const struct task *task, uint64_t ns)
{
    return bound_text(task, ns, task->has_partial_waits || task_is_starved(task));
}

struct str64 task_sleep_text(const struct task *task)
{
    return bound_text(task, task->sleep_ns, task->has_partial_sleep);
}

struct census census_empty(void)
{
    return (struct census){ .totals = { .switches = UNKNOWN,
                                        .lost_events = UNKNOWN,
                                        .first_time = UNKNOWN,
                                        .last_time = UNKNOWN,
                                        .step_ns = UNKNOWN,
                                        .sample_period_ns = UNKNOWN,
                                        .first_sample_time = UNKNOWN } };
}

struct census census_copy(const struct census *census)
{
    struct census copy = { .totals = census->totals, .log = census->log };
    if (census->tasks) {
        copy.tasks = table_new(table_pager(census->tasks), sizeof(struct task));
        table_append_range(copy.tasks, census->tasks, 0, table_count(census->tasks));
    }
    for (size_t i = 0; i < census->cpus.count; i++)
        VECTOR_PUSH(&copy.cpus, census->cpus.items[i]);
    for (size_t i = 0; i < census->interrupts.count; i++)
        VECTOR_PUSH(&copy.interrupts, census->interrupts.items[i]);
    return copy;
}

void census_clear(struct census *census)
{
    table_free(census->tasks);
    free(census->cpus.items);
    free(census->interrupts.items);
    *census = census_empty();
}
