#include "weft/analysis/usage.h"

#include "weft/base/map.h"
#include "weft/model/report.h"

static void count_runs(struct usage *usage, const struct schedule *schedule, bool has_lengths)
{
    struct table *runs = schedule_by_cpu(schedule);
    struct map threads = { .value_size = 1 };
    struct run before = { .cpu = NO_ID };
    for (uint64_t i = 0; i < table_count(runs); i++) {
        struct run run = run_at(runs, i);
        if (run.cpu == NO_ID)
            continue;
        if (run.cpu != before.cpu) {
            VECTOR_PUSH(&usage->cpus, (struct cpu_use){ .cpu = run.cpu });
            map_clear(&threads);
        }
        struct cpu_use *use = &usage->cpus.items[usage->cpus.count - 1];
        map_get_or_add(&threads, (uint64_t)run.tid, NULL);
        use->threads = threads.count;
        use->switches += run.cpu == before.cpu && run.tid != before.tid;
        use->instructions = has_lengths ? use->instructions + run.length : UNKNOWN;
        before = run;
    }
    usage->switches = usage->cpus.count > 0 ? 0 : UNKNOWN;
    for (size_t i = 0; i < usage->cpus.count; i++)
        usage->switches += usage->cpus.items[i].switches;
    map_clear(&threads);
    table_free(runs);
}

static void count_own_runs(struct usage *usage, const struct snapshot *snapshot)
{
    struct schedule *schedule = schedule_of(snapshot);
    count_runs(usage, schedule, snapshot->instructions != UNKNOWN);
    schedule_free(schedule);
}

static void take_census(struct usage *usage, const struct census *census)
{
    usage->switches = census->totals.switches;
    for (size_t i = 0; i < census->cpus.count; i++) {
        const struct cpu_totals *cpu = &census->cpus.items[i];
        bool is_known = usage->switches != UNKNOWN;
        VECTOR_PUSH(&usage->cpus, (struct cpu_use){ cpu->cpu, is_known ? cpu->switches : UNKNOWN,
                                                    UNKNOWN, is_known ? cpu->threads : UNKNOWN });
    }
}

/* Of several reports in one file, none stands for all. */
static void take_measured(struct usage *usage, const struct report *report)
{
    const struct measurement *only =
        report->measurements.count == 1 ? report->measurements.items[0] : NULL;
    usage->switches = only ? only->totals[MEANS_SWITCHES] : UNKNOWN;
    for (size_t i = 0; only && i < only->scopes.count; i++) {
        if (only->scopes.items[i].cpu != NO_ID)
            VECTOR_PUSH(&usage->cpus,
                        (struct cpu_use){ only->scopes.items[i].cpu, UNKNOWN, UNKNOWN, UNKNOWN });
    }
}

struct usage usage_of(const struct snapshot *snapshot)
{
    struct usage usage = { .switches = UNKNOWN };
    if (trace_is_capture(snapshot->trace))
        take_census(&usage, &snapshot->census);
    else if (trace_is_report(snapshot->trace))
        take_measured(&usage, snapshot->trace->report);
    else if (!trace_is_flat(snapshot->trace))
        count_own_runs(&usage, snapshot);
    return usage;
}

struct usage usage_of_schedule(const struct schedule *schedule)
{
    struct usage usage = { 0 };
    count_runs(&usage, schedule, true);
    return usage;
}

struct shares usage_shares(const struct schedule *schedule, int64_t tid)
{
    struct shares shares = { 0 };
    uint64_t end = schedule_seek(schedule, tid, UNKNOWN);
    for (uint64_t row = schedule_seek(schedule, tid, 0); row < end; row++) {
        struct run run = run_at(schedule->runs, row);
        if (run.cpu == NO_ID || run.length == 0)
            continue;
        size_t i = 0;
        while (i < shares.count && shares.items[i].cpu != run.cpu)
            i++;
        if (i == shares.count)
            VECTOR_PUSH(&shares, (struct share){ .cpu = run.cpu });
        shares.items[i].instructions += run.length;
    }
    VECTOR_SORT(&shares, compare_ids);
    return shares;
}
