/* The view of the totals of each cpu. */
#include "weft/view/views.h"

static void cpu_columns(struct view_row *row)
{
    const struct cpu *cpu = row->item;
    COLUMN_ID(row, "cpu", cpu->cpu);
    COLUMN_COUNT(row, "switches", cpu->switches);
    COLUMN_COUNT(row, "threads", cpu->threads);
    COLUMN_COUNT(row, "instructions", cpu->instructions);

    row->is_extra = true;
    COLUMN_WORD(row, "name", trace_cpu_name(cpu->cpu).text);
    COLUMN_NS(row, "busy_ns", cpu->busy_ns);
    COLUMN_NS(row, "idle_ns", cpu->idle_ns);
}

struct view view_of_cpus(const struct trace *trace, const struct cpus *cpus)
{
    static const struct text_column with_instructions[] = {
        { "instructions", "instructions", 2, 15 },
        { "switches", "switches", 1, 9 },
        { "threads", "threads", 1, 8 },
        { "name", "cpu", 2, 0 },
        { 0 },
    };
    static const struct text_column with_times[] = {
        { "cpu", "cpu", 2, 5 },         { "switches", "switches", 1, 9 },
        { "threads", "threads", 1, 8 }, { "busy_ns", "busy", 1, 8 },
        { "idle_ns", "idle", 1, 8 },    { 0 },
    };
    return (struct view){ "cpus", cpu_columns,
                          trace_has(trace, CAP_EXACT_RUNS) ? with_times : with_instructions,
                          VIEW_ARRAY(cpus->items, cpus->count) };
}
