#include "weft/model/cpu.h"

#include <stdlib.h>
#include <string.h>

#include "weft/base/map.h"

struct cpu cpu_unknown(int64_t id)
{
    struct cpu cpu;
    /* All bits are set in both UNKNOWN and NO_ID. */
    memset(&cpu, 0xff, sizeof cpu);
    cpu.cpu = id;
    return cpu;
}

bool cpu_count_switches(struct cpu *cpu, const struct run *run, const struct run *next,
                        struct interval times)
{
    bool idles = run->flags & RUN_BEFORE_IDLE;
    bool changes_thread = run->cpu != NO_ID && next->cpu == run->cpu && next->tid != run->tid;
    bool to_thread = changes_thread && !idles;
    bool to_idle = idles && interval_holds(times, run->end_time);
    cpu->to_thread += to_thread;
    cpu->to_idle += to_idle;
    cpu->via_idle += to_idle && changes_thread;
    cpu->from_idle += run->flags & RUN_AFTER_IDLE && interval_holds(times, run->time);
    return to_thread || to_idle;
}

void cpu_sum_switches(struct cpu *cpu, const struct trace *trace)
{
    cpu->switch_outs = cpu->to_thread + cpu->to_idle;
    cpu->switches = trace_has(trace, CAP_EXACT_RUNS) ? cpu->switch_outs + cpu->from_idle
                                                     : cpu->to_thread + cpu->via_idle;
}

/* Counts the cpu whose runs start at `*row` of a table by cpu, and moves `*row` past them. */
static struct cpu count_cpu(const struct table *runs, uint64_t *row)
{
    struct map threads = { .value_size = 1 };
    struct run run = run_at(runs, *row);
    struct cpu cpu = cpu_unknown(run.cpu);
    cpu.runs = cpu.instructions = cpu.to_thread = cpu.to_idle = cpu.from_idle = cpu.via_idle = 0;
    for (struct run next; *row < table_count(runs) && run.cpu == cpu.cpu; run = next) {
        next = ++*row < table_count(runs) ? run_at(runs, *row) : run;
        map_get_or_add(&threads, (uint64_t)run.tid, NULL);
        cpu.runs++;
        cpu.instructions += run.length;
        cpu_count_switches(&cpu, &run, &next, ANY_INTERVAL);
    }
    cpu.threads = threads.count;
    map_clear(&threads);
    return cpu;
}

struct cpus cpus_from_runs(const struct trace *trace, const struct table *runs, bool has_lengths)
{
    struct cpus cpus = { 0 };
    struct table *by_cpu = runs_sorted(runs, run_compare_by_cpu);
    for (uint64_t row = 0; row < table_count(by_cpu);) {
        struct cpu cpu = count_cpu(by_cpu, &row);
        cpu_sum_switches(&cpu, trace);
        cpu.instructions = has_lengths ? cpu.instructions : UNKNOWN;
        if (cpu.cpu != NO_ID)
            VECTOR_PUSH(&cpus, cpu);
    }
    table_free(by_cpu);
    return cpus;
}

uint64_t cpus_switches(const struct cpus *cpus)
{
    uint64_t switches = cpus->count > 0 ? 0 : UNKNOWN;
    for (size_t i = 0; i < cpus->count; i++)
        switches += cpus->items[i].switches;
    return switches;
}

const struct cpu *cpus_find(const struct cpus *cpus, int64_t id)
{
    /* A row starts with its id. */
    return cpus->count > 0 ? bsearch(&id, cpus->items, cpus->count, sizeof(struct cpu), compare_ids)
                           : NULL;
}
