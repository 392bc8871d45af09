/* The views of the changes between two captures, and of their groups of threads. */
#include "weft/view/capture_diff.h"

static const char *const side_keys[SIDE_COUNT] = { "a", "b" };

static void change_columns(struct view_row *row)
{
    static const char *const kinds[] = {
        [CHANGE_RUNNING] = "running", [CHANGE_DELAY] = "delay", [CHANGE_WAIT] = "wait"
    };
    const struct capture_diff *diff = row->view->context;
    const struct rank *rank = row->item;
    struct change change = { 0 };
    if (row->index != UNKNOWN)
        change = change_at(diff->changes, rank->row);
    COLUMN_TEXT(row, "name", thread_group_at(diff->groups, change.group).name.text);
    COLUMN_WORD(row, "kind", kinds[change.kind]);
    COLUMN_WORD(row, "state", wait_state_letter(change.state));
    COLUMN_NS(row, "weight_ns", change.weight_ns);
    COLUMN_BOOL(row, "notable", change.is_notable);
    COLUMN_BOOL(row, "doubtful", change.is_doubtful);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct amount *amount = &change.sides[side];
        row->object = side_keys[side];
        COLUMN_NS(row, "ns", amount->ns);
        COLUMN_COUNT(row, "count", amount->count);
        COLUMN_BOOL(row, "partial", amount->is_partial);
        COLUMN_TEXT(row, "function", amount->function);
        COLUMN_TEXT(row, "module", amount->module);
        COLUMN_TEXT(row, "kernel_function", amount->kernel_function);
        COLUMN_NS(row, "longest_ns", amount->longest_wait ? amount->longest_ns : UNKNOWN);
        COLUMN_WORD(row, "position", change.positions[side].text);
    }
}

struct view view_of_changes(const struct capture_diff *diff)
{
    return (struct view){ "changes", change_columns, VIEW_TABLE(diff->change_ranks),
                          .context = diff };
}

static void cpu_columns(struct view_row *row)
{
    const struct cpu_use *use = row->item;
    COLUMN_ID(row, "cpu", use->cpu);
    COLUMN_NS(row, "running_ns", use->ns);
}

static void set_cpus(struct view_row *row, const struct group_figures *figures)
{
    const struct capture_diff *diff = row->view->context;
    if (figures->running_ns == UNKNOWN || (figures->cpu_count == 0 && figures->running_ns > 0)) {
        view_set(row, UNKNOWN, NULL);
        return;
    }
    struct cpu_use *uses = memory_zeroed(figures->cpu_count, sizeof *uses);
    table_read(diff->cpus, figures->first_cpu, figures->cpu_count, uses);
    view_set_nested(row, cpu_columns, uses, figures->cpu_count, sizeof *uses);
}

static void add_figures(struct view_row *row, const struct group_figures *figures)
{
    COLUMN_COUNT(row, "threads", figures->threads);
    COLUMN_NS(row, "running_ns", figures->running_ns);
    COLUMN_NS(row, "waiting_ns", figures->waiting_ns);
    COLUMN_COUNT(row, "delays", figures->delays);
    COLUMN_NS(row, "p50_delay_ns", figures->p50_delay_ns);
    COLUMN_NS(row, "p99_delay_ns", figures->p99_delay_ns);
    COLUMN_NS(row, "worst_delay_ns", figures->worst_delay_ns);
    COLUMN_COUNT(row, "switches", figures->switches);
    COLUMN_COUNT(row, "migrations", figures->migrations);
    COLUMN(row, "cpus", CELL_LIST, set_cpus(row, figures));
}

static void group_columns(struct view_row *row)
{
    const struct capture_diff *diff = row->view->context;
    const struct rank *rank = row->item;
    struct thread_group group = thread_group_at(diff->groups, rank->row);
    COLUMN_TEXT(row, "name", group.name.text);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        row->object = side_keys[side];
        row->is_absent = group.sides[side].threads == 0;
        add_figures(row, &group.sides[side]);
    }
}

struct view view_of_thread_groups(const struct capture_diff *diff)
{
    return (struct view){ "groups", group_columns, VIEW_TABLE(diff->group_ranks), .context = diff };
}

static void total_columns(struct view_row *row)
{
    const struct capture_diff *diff = row->view->context;
    struct thread_group all = thread_group_at(diff->groups, ALL_THREADS);
    enum side side = row->index == SIDE_B ? SIDE_B : SIDE_A;
    COLUMN_WORD(row, "side", side_keys[side]);
    COLUMN_NS(row, "duration_ns", diff->length_ns[side]);
    add_figures(row, &all.sides[side]);
}

struct view view_of_capture_totals(const struct capture_diff *diff)
{
    return (struct view){ "sides", total_columns, .count = SIDE_COUNT, .context = diff };
}
