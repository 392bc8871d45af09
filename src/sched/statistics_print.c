/* Statistics as lines of text. What a trace cannot tell is left out. */

#include "weft/statistics.h"

enum {
    BAR_CELLS = 40
};

static void print_count(struct printout *printout, uint64_t count, const char *label)
{
    if (count != UNKNOWN)
        printout_add(printout, false, "%15s  %s", text_count(count).text, label);
}

static void print_ratio(struct printout *printout, uint64_t part, uint64_t whole, double scale,
                        int decimals, const char *label)
{
    if (part != UNKNOWN && whole != UNKNOWN && whole > 0)
        printout_add(printout, false, "%15s  %s",
                     text_figure(scale * (double)part / (double)whole, decimals).text, label);
}

static void print_totals(const struct survey *survey, const struct statistics *statistics,
                         bool is_whole, struct printout *printout)
{
    const struct workload *total = &statistics->total;
    printout_add(printout, true, "Totals");
    print_count(printout, statistics->cpus.count > 0 ? statistics->cpus.count : UNKNOWN, "cores");
    print_count(printout, total->threads, "threads");
    print_count(printout, total->instructions, "instructions");
    print_count(printout, total->runs, "runs");
    print_count(printout, total->switches,
                trace_is_capture(survey->trace)      ? "context switches, but for those from idle"
                : survey->trace->sharding == BY_CORE ? "context switches, with those to idle"
                                                     : "context switches");
    print_ratio(printout, total->switches, total->instructions, 1000, 4,
                "context switches per 1000 instructions");
    print_ratio(printout, total->instructions, total->switches, 1, 0,
                "instructions per context switch");
    print_count(printout, total->voluntary_switches, "voluntary context switches");
    print_ratio(printout, total->voluntary_switches, total->switches, 100, 2, "percent voluntary");
    print_count(printout, total->to_thread, "switches from thread to thread");
    print_count(printout, total->to_idle, "switches to idle");
    print_count(printout, total->from_idle, "returns from idle");
    print_count(printout, total->arrivals, "migrations");
    /* A slice may hold several calls, so the whole trace's own counts are better. */
    print_count(printout, is_whole ? survey_count(survey, "system_calls") : total->syscalls,
                "system calls");
    print_count(printout,
                is_whole ? survey_count(survey, "blocking_system_calls") : total->blocking_syscalls,
                "maybe-blocking system calls");
    if (is_whole && survey->trace->sharding == BY_CORE) {
        uint64_t idles = survey_count(survey, "idle_markers");
        print_count(printout, idles, "idles");
        print_ratio(printout, total->instructions, capped_sum(total->instructions, idles), 100, 2,
                    "percent busy by record count");
    }
    if (total->busy_ns != UNKNOWN)
        printout_add(printout, false, "%15s  of run time", text_duration(total->busy_ns).text);
}

static void begin_section(struct printout *printout, const char *title)
{
    printout_add(printout, false, "%s", "");
    printout_add(printout, true, "%s", title);
}

static void print_bar(struct printout *printout, const char *label, uint64_t count, uint64_t most)
{
    struct sentence bar = { "" };
    for (uint64_t cell = 0; cell < greater(share_of(BAR_CELLS, count, most), count > 0); cell++)
        text_append(&bar, "█");
    printout_add(printout, false, "%15s  %11s %s", label, text_count(count).text, bar.text);
}

static uint64_t greatest(const uint64_t *counts, size_t size)
{
    uint64_t most = 0;
    for (size_t i = 0; i < size; i++)
        most = greater(most, counts[i]);
    return most;
}

static uint64_t least_of_bin(size_t bin)
{
    return bin == 0 ? 0 : UINT64_C(1) << (bin - 1);
}

static struct word label_count(size_t bin)
{
    return text_word("from %.20s", text_short_count(least_of_bin(bin), 9).text);
}

static struct word label_duration(size_t bin)
{
    return text_word("from %.20s", text_duration(least_of_bin(bin)).text);
}

static struct word label_cpus(size_t bin)
{
    return text_word("%zu%s", bin, bin == 64 ? " or more" : "");
}

static void print_histogram(struct printout *printout, const char *title,
                            const struct histogram *histogram, struct word (*label)(size_t bin))
{
    uint64_t most = greatest(histogram->bins, LENGTH(histogram->bins));
    if (most > 0)
        begin_section(printout, title);
    for (size_t bin = 0, shown = 0; bin < LENGTH(histogram->bins); bin++) {
        bool is_between =
            shown > 1 && greatest(histogram->bins + bin, LENGTH(histogram->bins) - bin) > 0;
        if (histogram->bins[bin] > 0 || is_between) {
            print_bar(printout, label(bin).text, histogram->bins[bin], most);
            shown += bin > 0 ? 2 : 0; /* the step from 0 to a clock's tick is no gap in the data */
        }
    }
}

static void print_cpus(const struct statistics *statistics, struct printout *printout)
{
    static const char *const headings[] = { "cpu",          "threads",     "runs",
                                            "instructions", "switch-outs", "voluntary",
                                            "to idle",      "arrivals",    "run time" };
    struct grid grid = { 0 };
    for (size_t column = 0; column < LENGTH(headings); column++)
        grid_add_column(&grid, headings[column], true);
    for (size_t i = 0; i < statistics->cpus.count; i++) {
        const struct workload *cpu = &statistics->cpus.items[i];
        const uint64_t counts[] = {
            cpu->threads, cpu->runs,    cpu->instructions, cpu->switches, cpu->voluntary_switches,
            cpu->to_idle, cpu->arrivals
        };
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
        printout_add(printout, false, "%s", "");
    grid_print(&grid, printout);
}

void statistics_print(const struct survey *survey, const struct statistics *statistics,
                      bool is_whole, struct printout *printout)
{
    bool is_capture = trace_is_capture(survey->trace);
    print_totals(survey, statistics, is_whole, printout);
    print_cpus(statistics, printout);
    uint64_t most = greatest(statistics->leavings, LEAVING_COUNT);
    if (most > 0)
        begin_section(printout, "Why runs end");
    for (enum leaving leaving = 0; leaving < LEAVING_COUNT; leaving++) {
        if (statistics->leavings[leaving] > 0)
            print_bar(printout, leaving_id(leaving), statistics->leavings[leaving], most);
    }
    print_histogram(printout, is_capture ? "Runs by duration" : "Runs by instructions",
                    &statistics->run_lengths, is_capture ? label_duration : label_count);
    print_histogram(printout, is_capture ? "Scheduling delays" : "Gaps between timestamps",
                    &statistics->gaps_ns, label_duration);
    if (statistics->doubtful_delays > 0)
        print_count(printout, statistics->doubtful_delays, "doubtful delays are left out");
    if (statistics->cpus.count > 0)
        print_histogram(printout, "Threads by their number of cores", &statistics->cpus_per_thread,
                        label_cpus);
}
