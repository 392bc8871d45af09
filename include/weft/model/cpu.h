/* The row of the cpus table, and the one definition of how switches are counted. */
#pragma once

#include "weft/model/run.h"

/* The totals of one cpu, or of all, whatever the format. A figure that the trace cannot tell, or
 * that nobody has asked for, is UNKNOWN. */
struct cpu {
    int64_t cpu;
    uint64_t threads, runs, instructions;
    uint64_t busy_ns, idle_ns;
    uint64_t arrivals; /* migrations of threads from another cpu */
    uint64_t syscalls, blocking_syscalls;

    /* The three kinds of switch. Where idle time does not show, every switch is to a thread. */
    uint64_t to_thread, to_idle, from_idle;
    uint64_t via_idle; /* switches to idle after which a different thread runs */

    /* Two sums of the counts above; see cpu_sum_switches. */
    uint64_t switches, switch_outs;
    uint64_t voluntary_switches; /* a subset of `switch_outs` */

    /* With CAP_EXACT_RUNS: who ran before the first switch. */
    int64_t first_tid; /* NO_ID if that switch does not tell */
    uint64_t first_switch_time, first_event_time;
};

/* The cpus table, sorted by cpu. Its creator frees `items`. */
struct cpus {
    struct cpu *items;
    size_t count, capacity;
};

/* Returns a row in which only the id is known. */
struct cpu cpu_unknown(int64_t id);

/* Counts the switches at both ends of a run. `next` follows it in the order of run_compare_by_cpu,
 * or is the run itself. Idle time counts only within `times`. Returns true for a switch-out. */
bool cpu_count_switches(struct cpu *cpu, const struct run *run, const struct run *next,
                        struct interval times);

/* Sets the two sums.
 *
 *     switch_outs = to_thread + to_idle               as DynamoRIO's schedule_stats counts
 *     switches    = to_thread + to_idle + from_idle   with exact runs, as the kernel counts
 *                 = to_thread + via_idle              else: the changes from one thread to another
 */
void cpu_sum_switches(struct cpu *cpu, const struct trace *trace);

/* Makes the table from a runs table of the trace, in any order. Instructions are counted only if
 * `has_lengths`. */
struct cpus cpus_from_runs(const struct trace *trace, const struct table *runs, bool has_lengths);

/* Returns the sum of all `switches`, or UNKNOWN if there is no cpu. */
uint64_t cpus_switches(const struct cpus *cpus);

/* Returns a cpu's row, or NULL. */
const struct cpu *cpus_find(const struct cpus *cpus, int64_t id);
