/* Statistics as lines of text. What a trace cannot tell is left out. */
#include "weft/view/render.h"
#include "weft/view/views.h"

enum {
    BAR_CELLS = 40
};

static void print_count(struct text_block *block, uint64_t count, const char *label)
{
    if (count != UNKNOWN)
        text_block_add(block, false, "%15s  %s", text_count(count).text, label);
}

static void print_ratio(struct text_block *block, uint64_t part, uint64_t whole, double scale,
                        int decimals, const char *label)
{
    if (part != UNKNOWN && whole != UNKNOWN && whole > 0)
        text_block_add(block, false, "%15s  %s",
                       text_decimal(scale * (double)part / (double)whole, decimals).text, label);
}

static void print_totals(const struct snapshot *snapshot, const struct statistics *statistics,
                         bool is_whole, struct text_block *block)
{
    const struct cpu *total = &statistics->total;
    text_block_add(block, true, "Totals");
    print_count(block, statistics->cpus.count > 0 ? statistics->cpus.count : UNKNOWN, "cores");
    print_count(block, total->threads, "threads");
    print_count(block, total->instructions, "instructions");
    print_count(block, total->runs, "runs");
    print_count(
        block, total->switch_outs,
        trace_has(snapshot->trace, CAP_EXACT_RUNS)     ? "context switches, but for those from idle"
        : trace_has(snapshot->trace, CAP_CORE_STREAMS) ? "context switches, with those to idle"
                                                       : "context switches");
    print_ratio(block, total->switch_outs, total->instructions, 1000, 4,
                "context switches per 1000 instructions");
    print_ratio(block, total->instructions, total->switch_outs, 1, 0,
                "instructions per context switch");
    print_count(block, total->voluntary_switches, "voluntary context switches");
    print_ratio(block, total->voluntary_switches, total->switch_outs, 100, 2, "percent voluntary");
    print_count(block, total->to_thread, "switches from thread to thread");
    print_count(block, total->to_idle, "switches to idle");
    print_count(block, total->from_idle, "returns from idle");
    print_count(block, total->arrivals, "migrations");
    /* An index entry may hold several calls, so the whole trace's own counts are better. */
    print_count(block, is_whole ? snapshot_count(snapshot, "system_calls") : total->syscalls,
                "system calls");
    print_count(block,
                is_whole ? snapshot_count(snapshot, "blocking_system_calls")
                         : total->blocking_syscalls,
                "maybe-blocking system calls");
    if (is_whole && trace_has(snapshot->trace, CAP_CORE_STREAMS)) {
        uint64_t idles = snapshot_count(snapshot, "idle_markers");
        print_count(block, idles, "idles");
        print_ratio(block, total->instructions, sat_add(total->instructions, idles), 100, 2,
                    "percent busy by record count");
    }
    if (total->busy_ns != UNKNOWN)
        text_block_add(block, false, "%15s  of run time", text_duration(total->busy_ns).text);
}

static void begin_section(struct text_block *block, const char *title)
{
    text_block_add(block, false, "%s", "");
    text_block_add(block, true, "%s", title);
}

static void print_bar(struct text_block *block, const char *label, uint64_t count, uint64_t max)
{
    struct str512 bar = { "" };
    for (uint64_t cell = 0; cell < max_u64(scale_u64(BAR_CELLS, count, max), count > 0); cell++)
        str512_append(&bar, "█");
    text_block_add(block, false, "%15s  %11s %s", label, text_count(count).text, bar.text);
}

static uint64_t max_of(const uint64_t *counts, size_t size)
{
    uint64_t max = 0;
    for (size_t i = 0; i < size; i++)
        max = max_u64(max, counts[i]);
    return max;
}

static uint64_t min_of_bin(size_t bin)
{
    return bin == 0 ? 0 : UINT64_C(1) << (bin - 1);
}

static struct str64 label_count(size_t bin)
{
    return str64_printf("from %s", text_short_count(min_of_bin(bin), 9).text);
}

static struct str64 label_duration(size_t bin)
{
    return str64_printf("from %s", text_duration(min_of_bin(bin)).text);
}

static struct str64 label_cpus(size_t bin)
{
    return str64_printf("%zu%s", bin, bin == 64 ? " or more" : "");
}

static void print_histogram(struct text_block *block, const char *title,
                            const struct histogram *histogram, struct str64 (*label)(size_t bin))
{
    uint64_t max = max_of(histogram->bins, LENGTH(histogram->bins));
    if (max > 0)
        begin_section(block, title);
    for (size_t bin = 0, shown = 0; bin < LENGTH(histogram->bins); bin++) {
        bool is_between =
            shown > 1 && max_of(histogram->bins + bin, LENGTH(histogram->bins) - bin) > 0;
        if (histogram->bins[bin] > 0 || is_between) {
            print_bar(block, label(bin).text, histogram->bins[bin], max);
            shown += bin > 0 ? 2 : 0; /* the step from 0 to a clock's tick is no gap in the data */
        }
    }
}

static void print_cpus(const struct trace *trace, const struct statistics *statistics,
                       struct text_block *block)
{
    static const char *const headings[] = { "cpu",          "threads",     "runs",
                                            "instructions", "switch-outs", "voluntary",
                                            "to idle",      "arrivals",    "run time" };
    static const char *const keys[] = { "cpu",          "threads",     "runs",
                                        "instructions", "switch_outs", "voluntary_switches",
                                        "to_idle",      "arrivals",    "busy_ns" };
    struct grid grid = { 0 };
    for (size_t i = 0; i < LENGTH(headings); i++)
        grid_add_column(&grid, headings[i], true);
    render_grid(view_of_cpus(trace, &statistics->cpus), keys, &grid);
    if (statistics->cpus.count > 0)
        text_block_add(block, false, "%s", "");
    grid_print(&grid, block);
}

void statistics_print(const struct snapshot *snapshot, const struct statistics *statistics,
                      bool is_whole, struct text_block *block)
{
    bool has_exact_runs = trace_has(snapshot->trace, CAP_EXACT_RUNS);
    print_totals(snapshot, statistics, is_whole, block);
    print_cpus(snapshot->trace, statistics, block);
    uint64_t max = max_of(statistics->end_reasons, END_COUNT);
    if (max > 0)
        begin_section(block, "Why runs end");
    for (enum end_reason end_reason = 0; end_reason < END_COUNT; end_reason++) {
        if (statistics->end_reasons[end_reason] > 0)
            print_bar(block, end_reason_id(end_reason), statistics->end_reasons[end_reason], max);
    }
    print_histogram(block, has_exact_runs ? "Runs by duration" : "Runs by instructions",
                    &statistics->run_lengths, has_exact_runs ? label_duration : label_count);
    print_histogram(block, has_exact_runs ? "Scheduling delays" : "Gaps between timestamps",
                    &statistics->gaps_ns, label_duration);
    if (statistics->doubtful_delays > 0)
        print_count(block, statistics->doubtful_delays, "doubtful delays are left out");
    if (statistics->cpus.count > 0)
        print_histogram(block, "Threads by their number of cores", &statistics->cpus_per_thread,
                        label_cpus);
}
