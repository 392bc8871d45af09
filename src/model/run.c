#include "weft/model/run.h"

uint64_t run_duration(const struct run *run)
{
    bool is_known =
        !(run->flags & RUN_START_UNKNOWN) && run->time != UNKNOWN && run->end_time != UNKNOWN;
    return is_known ? sat_sub(run->end_time, run->time) : UNKNOWN;
}

int run_compare(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->entry, b->entry);
    ORDER_BY(a->time, b->time);
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->order, b->order);
    return 0;
}

int run_compare_by_cpu(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->order, b->order);
    return run_compare(a, b);
}

struct table *runs_sorted(const struct table *runs, int (*compare)(const void *, const void *))
{
    struct table *sorted = table_new(table_pager(runs), sizeof(struct run));
    table_append_range(sorted, runs, 0, table_count(runs));
    table_sort(sorted, compare);
    return sorted;
}

const char *end_reason_id(enum end_reason end_reason)
{
    static const char *const ids[END_COUNT] = { "exit",      "blocked", "system-call",
                                                "preempted", "window",  "unknown" };
    return ids[end_reason];
}

struct str64 run_end_reason_text(const struct trace *trace, uint32_t stream, const struct run *run)
{
    static const char *const texts[END_COUNT] = {
        "it exits",        "it goes to sleep", "it is in a system call",
        "it is preempted", "tracing pauses",   "the trace does not say why",
    };
    if (run->syscall == NO_SYSCALL ||
        (run->end_reason != END_BLOCKED && run->end_reason != END_SYSCALL))
        return str64_printf("%s", texts[run->end_reason]);
    return str64_printf("it is in %s%s", trace_syscall_name(trace, stream, run->syscall).text,
                        run->end_reason == END_BLOCKED ? ", which may block" : "");
}
