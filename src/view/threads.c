/* The views of a trace's threads and of its processes. */
#include <stdlib.h>

#include "weft/view/views.h"

/* Returns a thread's instructions on each cpu, as snapshot_shares does, by a schedule. */
static struct cpu_shares schedule_shares(const struct schedule *schedule, int64_t tid)
{
    struct cpu_shares shares = { 0 };
    uint64_t end = schedule_seek(schedule, tid, UNKNOWN);
    for (uint64_t row = schedule_seek(schedule, tid, 0); row < end; row++) {
        struct run run = run_at(schedule->runs, row);
        if (run.cpu == NO_ID || run.length == 0)
            continue;
        size_t i = 0;
        while (i < shares.count && shares.items[i].cpu != run.cpu)
            i++;
        if (i == shares.count)
            VECTOR_PUSH(&shares, (struct cpu_share){ .cpu = run.cpu });
        shares.items[i].instructions += run.length;
    }
    VECTOR_SORT(&shares, compare_ids);
    return shares;
}

static void share_columns(struct view_row *row)
{
    const struct cpu_share *share = row->item;
    COLUMN_ID(row, "cpu", share->cpu);
    COLUMN_COUNT(row, "instructions", share->instructions);
}

/* Adds a thread's instructions, in all and by cpu. `counted` gives them, if it is not NULL. */
static void add_instructions(struct view_row *row, const struct thread_ref *ref, uint64_t total,
                             const struct schedule *counted)
{
    bool is_whole = total == ref->instructions;
    struct cpu_shares shares = { 0 };
    if (counted && view_selects_next(row, 2)) {
        shares = schedule_shares(counted, ref->tid);
        total = 0;
        for (size_t i = 0; i < shares.count; i++)
            total += shares.items[i].instructions;
    }
    COLUMN_COUNT(row, "instructions", total);
    if (view_add_column(row, "instructions_by_cpu", CELL_MAP) && total != UNKNOWN &&
        (counted || is_whole)) {
        shares = counted ? shares : snapshot_shares(row->view->snapshot, ref);
        view_set_nested(row, share_columns, shares.items, shares.count, sizeof *shares.items);
    } else {
        free(shares.items);
    }
}

/* Adds the figures as people see them, with the marks of those that are growing or uncertain. */
static void add_shown_figures(struct view_row *row, const struct thread_ref *ref,
                              const struct thread *thread)
{
    const struct snapshot *snapshot = row->view->snapshot;
    uint64_t wait_ns = thread_seen_wait_ns(thread);
    uint64_t worst_ns = thread_seen_worst_ns(thread);
    row->is_extra = true;
    COLUMN_WORD(row, "growing", !ref->done && ref->end > ref->first ? "+" : "");
    COLUMN_COUNT(row, "cpus", thread->cpu_count);
    COLUMN_SHOWN(row, "from", thread->start_time,
                 snapshot_time_text(snapshot, thread->start_time).text);
    COLUMN_SHOWN(row, "to", thread->end_time,
                 snapshot_time_text(snapshot, ref->done ? thread->end_time : UNKNOWN).text);
    COLUMN_SHOWN(row, "run", thread_seen_run_ns(thread), thread_run_text(thread).text);
    COLUMN_SHOWN(row, "wait", wait_ns, thread_wait_text(thread, wait_ns).text);
    COLUMN_SHOWN(row, "worst", worst_ns, thread_wait_text(thread, worst_ns).text);
    COLUMN_SHOWN(row, "sleep", thread->sleep_ns, thread_sleep_text(thread).text);
    COLUMN_SHOWN(row, "s_sleep", thread->s_sleep_ns,
                 thread_part_of_sleep_text(thread, thread->s_sleep_ns).text);
    COLUMN_SHOWN(row, "d_sleep", thread->d_sleep_ns,
                 thread_part_of_sleep_text(thread, thread->d_sleep_ns).text);
    uint64_t named_ns = sum_if_known(thread->s_sleep_ns, thread->d_sleep_ns);
    uint64_t other_ns = thread->sleep_ns == UNKNOWN || named_ns == UNKNOWN
                            ? UNKNOWN
                            : sat_sub(thread->sleep_ns, named_ns);
    COLUMN_SHOWN(row, "other_sleep", other_ns, thread_part_of_sleep_text(thread, other_ns).text);
}

void view_add_thread(struct view_row *row, const struct thread_totals *totals,
                     const struct schedule *counted)
{
    static const struct thread_ref no_thread;
    const struct snapshot *snapshot = row->view->snapshot;
    const struct clock *clock = &snapshot->trace->clock;
    const struct thread_ref *ref =
        row->index == UNKNOWN ? &no_thread : &snapshot->threads.items[totals->index];
    const struct thread *thread = &totals->figures;
    COLUMN_ID(row, "tid", thread->tid);
    COLUMN_ID(row, "pid", thread->pid);
    COLUMN_TEXT(row, "name", strings_get(snapshot->strings, thread->name));
    row->style = CELL_STYLE_THREAD;
    COLUMN(row, "label", CELL_WORD,
           view_set(row, totals->index, snapshot_label(snapshot, ref).text));
    row->style = ref->done ? CELL_STYLE_PLAIN : CELL_STYLE_FAINT;
    add_instructions(row, ref, thread->instructions, counted);
    COLUMN_NS(row, "run_ns", thread->run_ns);
    row->is_extra = !trace_has(snapshot->trace, CAP_EXACT_RUNS);
    COLUMN_NS(row, "last_run_ns", thread->last_run_ns);
    COLUMN_NS(row, "open_run_ns", thread->open_run_ns);
    COLUMN_NS(row, "wait_ns", thread->wait_ns);
    COLUMN_NS(row, "open_wait_ns", thread->open_wait_ns);
    COLUMN_NS(row, "sleep_ns", thread->sleep_ns);
    COLUMN_NS(row, "s_sleep_ns", thread->s_sleep_ns);
    COLUMN_NS(row, "d_sleep_ns", thread->d_sleep_ns);
    COLUMN_NS(row, "worst_delay_ns", thread->worst_delay_ns);
    COLUMN_COUNT(row, "switch_outs", thread->switch_outs);
    COLUMN_COUNT(row, "unpaired_outs", thread->unpaired_outs);
    COLUMN_COUNT(row, "samples", thread->samples);
    COLUMN_BOOL(row, "doubtful", thread->is_doubtful);
    row->is_extra = false;
    COLUMN_COUNT(row, "migrations", thread->migrations);
    COLUMN_TIMESTAMP(row, "first_timestamp", clock_timestamp(clock, thread->start_time));
    COLUMN_TIMESTAMP(row, "last_timestamp", clock_timestamp(clock, thread->end_time));
    add_shown_figures(row, ref, thread);
}

static void thread_columns(struct view_row *row)
{
    view_add_thread(row, row->item, row->view->context);
}

struct view view_of_threads(const struct snapshot *snapshot, const struct table *threads,
                            const struct schedule *counted)
{
    static const struct text_column with_instructions[] = {
        { "label", "label", 2, -5 },
        { "tid", "tid", 1, 10 },
        { "instructions", "instructions", 1, 15 },
        { "cpus", "cpus", 1, 5 },
        { "migrations", "migrations", 1, 11 },
        { "from", "from", 1, 14 },
        { "to", "to", 1, 14 },
        { 0 },
    };
    static const struct text_column with_times[] = {
        { "label", "label", 2, -5 },
        { "tid", "tid", 1, 8 },
        { "run", "run", 1, 8 },
        { "wait", "sum delay", 1, 9 },
        { "sleep", "sleep", 1, 8 },
        { "worst", "max delay", 1, 9 },
        { "s_sleep", "S sleep", 1, 8 },
        { "d_sleep", "D sleep", 1, 8 },
        { "other_sleep", "other", 1, 8 },
        { "switch_outs", "switches", 1, 9 },
        { "migrations", "migrations", 1, 10 },
        { "name", "name", 2, 0 },
        { 0 },
    };
    return (struct view){ "threads",
                          thread_columns,
                          trace_has(snapshot->trace, CAP_EXACT_RUNS) ? with_times
                                                                     : with_instructions,
                          VIEW_TABLE(threads),
                          .snapshot = snapshot,
                          .context = counted };
}

static void process_columns(struct view_row *row)
{
    const struct thread_totals *process = row->item;
    const struct thread *sum = &process->figures;
    COLUMN_ID(row, "pid", sum->pid);
    COLUMN_TEXT(row, "name", strings_get(row->view->snapshot->strings, sum->name));
    COLUMN_COUNT(row, "threads", process->thread_count);
    COLUMN_COUNT(row, "instructions", sum->instructions);
    COLUMN_NS(row, "run_ns", sum->run_ns);
    COLUMN_NS(row, "wait_ns", sum->wait_ns);
    COLUMN_NS(row, "sleep_ns", sum->sleep_ns);
    COLUMN_NS(row, "s_sleep_ns", sum->s_sleep_ns);
    COLUMN_NS(row, "d_sleep_ns", sum->d_sleep_ns);
    COLUMN_NS(row, "worst_delay_ns", sum->worst_delay_ns);
    COLUMN_COUNT(row, "switch_outs", sum->switch_outs);
    COLUMN_COUNT(row, "migrations", sum->migrations);
    COLUMN_COUNT(row, "samples", sum->samples);
    COLUMN_BOOL(row, "doubtful", sum->is_doubtful);
    COLUMN_BOOL(row, "partial", process->is_partial);
}

struct view view_of_processes(const struct snapshot *snapshot, const struct table *processes)
{
    return (struct view){ "processes", process_columns, VIEW_TABLE(processes),
                          .snapshot = snapshot };
}
