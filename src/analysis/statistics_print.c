/* Statistics as lines of text. What a trace cannot tell is left out. */

#include "weft/analysis/statistics.h"

enum {
    BAR_CELLS = 40
};

static void print_count(struct text_block *text_block, uint64_t count, const char *label)
{
    if (count != UNKNOWN)
        text_block_add(text_block, false, "%15s  %s", text_count(count).text, label);
}

static void print_ratio(struct text_block *text_block, uint64_t part, uint64_t whole, double scale,
                        int decimals, const char *label)
{
    if (part != UNKNOWN && whole != UNKNOWN && whole > 0)
        text_block_add(text_block, false, "%15s  %s",
                       text_figure(scale * (double)part / (double)whole, decimals).text, label);
}

static void print_totals(const struct snapshot *snapshot, const struct statistics *statistics,
                         bool is_whole, struct text_block *text_block)
{
    const struct cpu *total = &statistics->total;
    text_block_add(text_block, true, "Totals");
    print_count(text_block, statistics->cpus.count > 0 ? statistics->cpus.count : UNKNOWN, "cores");
    print_count(text_block, total->threads, "threads");
    print_count(text_block, total->instructions, "instructions");
    print_count(text_block, total->runs, "runs");
    print_count(
        text_block, total->switch_outs,
        trace_has(snapshot->trace, CAP_EXACT_RUNS)     ? "context switches, but for those from idle"
        : trace_has(snapshot->trace, CAP_CORE_STREAMS) ? "context switches, with those to idle"
                                                       : "context switches");
    print_ratio(text_block, total->switch_outs, total->instructions, 1000, 4,
                "context switches per 1000 instructions");
    print_ratio(text_block, total->instructions, total->switch_outs, 1, 0,
                "instructions per context switch");
    print_count(text_block, total->voluntary_switches, "voluntary context switches");
    print_ratio(text_block, total->voluntary_switches, total->switch_outs, 100, 2,
                "percent voluntary");
    print_count(text_block, total->to_thread, "switches from thread to thread");
    print_count(text_block, total->to_idle, "switches to idle");
    print_count(text_block, total->from_idle, "returns from idle");
    print_count(text_block, total->arrivals, "migrations");
    /* An index entry may hold several calls, so the whole trace's own counts are better. */
    print_count(text_block, is_whole ? snapshot_count(snapshot, "system_calls") : total->syscalls,
                "system calls");
    print_count(text_block,
                is_whole ? snapshot_count(snapshot, "blocking_system_calls")
                         : total->blocking_syscalls,
                "maybe-blocking system calls");
    if (is_whole && trace_has(snapshot->trace, CAP_CORE_STREAMS)) {
        uint64_t idles = snapshot_count(snapshot, "idle_markers");
        print_count(text_block, idles, "idles");
        print_ratio(text_block, total->instructions, sat_add(total->instructions, idles), 100, 2,
                    "percent busy by record count");
    }
    if (total->busy_ns != UNKNOWN)
        text_block_add(text_block, false, "%15s  of run time", text_duration(total->busy_ns).text);
}

static void begin_section(struct text_block *text_block, const char *title)
{
    text_block_add(text_block, false, "%s", "");
    text_block_add(text_block, true, "%s", title);
}

static void print_bar(struct text_block *text_block, const char *label, uint64_t count,
                      uint64_t most)
{
    struct str512 bar = { "" };
    for (uint64_t cell = 0; cell < max_u64(scale_u64(BAR_CELLS, count, most), count > 0); cell++)
        str512_append(&bar, "█");
    text_block_add(text_block, false, "%15s  %11s %s", label, text_count(count).text, bar.text);
}

static uint64_t greatest(const uint64_t *counts, size_t size)
{
    uint64_t most = 0;
    for (size_t i = 0; i < size; i++)
        most = max_u64(most, counts[i]);
    return most;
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

static void print_histogram(struct text_block *text_block, const char *title,
                            const struct histogram *histogram, struct str64 (*label)(size_t bin))
{
    uint64_t most = greatest(histogram->bins, LENGTH(histogram->bins));
    if (most > 0)
        begin_section(text_block, title);
    for (size_t bin = 0, shown = 0; bin < LENGTH(histogram->bins); bin++) {
        bool is_between =
            shown > 1 && greatest(histogram->bins + bin, LENGTH(histogram->bins) - bin) > 0;
        if (histogram->bins[bin] > 0 || is_between) {
            print_bar(text_block, label(bin).text, histogram->bins[bin], most);
            shown += bin > 0 ? 2 : 0; /* the step from 0 to a clock's tick is no gap in the data */
        }
    }
}

static void print_cpus(const struct statistics *statistics, struct text_block *text_block)
{
    static const char *const headings[] = { "cpu",          "threads",     "runs",
                                            "instructions", "switch-outs", "voluntary",
                                            "to idle",      "arrivals",    "run time" };
    struct grid grid = { 0 };
    for (size_t column = 0; column < LENGTH(headings); column++)
        grid_add_column(&grid, headings[column], true);
    for (size_t i = 0; i < statistics->cpus.count; i++) {
        const struct cpu *cpu = &statistics->cpus.items[i];
        const uint64_t counts[] = { cpu->threads,
                                    cpu->runs,
                                    cpu->instructions,
                                    cpu->switch_outs,
                                    cpu->voluntary_switches,
                                    cpu->to_idle,
                                    cpu->arrivals };
        size_t row = grid_add_row(&grid, 0);
        grid_set(&grid, row, 0, "%s", text_id(cpu->cpu).text);
        for (size_t column = 0; column < LENGTH(counts); column++) {
            if (counts[column] != UNKNOWN)
                grid_set(&grid, row, column + 1, "%s", text_count(counts[column]).text);
        }
        if (cpu->busy_ns != UNKNOWN)
            grid_set(&grid, row, LENGTH(counts) + 1, "%s", text_duration(cpu->busy_ns).text);
    }
    if (statistics->cpus.count > 0)
        text_block_add(text_block, false, "%s", "");
    grid_print(&grid, text_block);
}

void statistics_print(const struct snapshot *snapshot, const struct statistics *statistics,
                      bool is_whole, struct text_block *text_block)
{
    bool is_capture = trace_has(snapshot->trace, CAP_EXACT_RUNS);
    print_totals(snapshot, statistics, is_whole, text_block);
    print_cpus(statistics, text_block);
    uint64_t most = greatest(statistics->end_reasons, END_COUNT);
    if (most > 0)
        begin_section(text_block, "Why runs end");
    for (enum end_reason end_reason = 0; end_reason < END_COUNT; end_reason++) {
        if (statistics->end_reasons[end_reason] > 0)
            print_bar(text_block, end_reason_id(end_reason), statistics->end_reasons[end_reason],
                      most);
    }
    print_histogram(text_block, is_capture ? "Runs by duration" : "Runs by instructions",
                    &statistics->run_lengths, is_capture ? label_duration : label_count);
    print_histogram(text_block, is_capture ? "Scheduling delays" : "Gaps between timestamps",
                    &statistics->gaps_ns, label_duration);
    if (statistics->doubtful_delays > 0)
        print_count(text_block, statistics->doubtful_delays, "doubtful delays are left out");
    if (statistics->cpus.count > 0)
        print_histogram(text_block, "Threads by their number of cores",
                        &statistics->cpus_per_thread, label_cpus);
}
