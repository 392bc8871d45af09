/* The names of the measures, and the table of pairs. */
#include "weft/analysis/thread_diff.h"

static const char *const names[MEASURE_COUNT][2] = {
    [MEASURE_INSTRUCTIONS] = { "instructions", "instrs" },
    [MEASURE_RUNNING_NS] = { "running_ns", "running" },
    [MEASURE_WAITING_NS] = { "waiting_ns", "waiting" },
    [MEASURE_WORST_DELAY_NS] = { "worst_delay_ns", "worst" },
    [MEASURE_SWITCHES] = { "switches", "switches" },
    [MEASURE_MIGRATIONS] = { "migrations", "moves" },
    [MEASURE_CPUS] = { "cpus", "cpus" },
};

const char *measure_key(enum measure measure)
{
    return names[measure][0];
}

struct str512 thread_diff_verdict(const struct thread_diff *thread_diff)
{
    if (!thread_diff->are_by_name)
        return str512_printf("These are different runs, so their threads are paired %s.",
                             thread_diff->are_by_tid ? "by tid" : "in order of creation");
    if (thread_diff->equality == EQUALITY_DIFFERENT)
        return str512_printf(
            "Threads are paired by name. Those whose running and waiting changed most come first.");
    struct str512 text = str512_printf("The captures are equal in every thread's totals.");
    if (thread_diff->equality == EQUALITY_UNKNOWN)
        text = str512_printf(
            "No total differs, but the captures cannot be called equal%s.",
            thread_diff->compared_percent < 50 ? "" : ": events are missing or unreliable");
    str512_append(&text, " Times were compared for the threads of %u%% of the runs.",
                  thread_diff->compared_percent);
    return text;
}

static bool is_shown(const struct thread_diff *thread_diff, enum measure measure)
{
    return measure != (thread_diff->are_by_name ? MEASURE_INSTRUCTIONS : MEASURE_WORST_DELAY_NS);
}

static int width_of(const struct thread_diff *thread_diff, enum measure measure)
{
    if (!thread_diff->are_by_name)
        return 9;
    return measure >= MEASURE_MIGRATIONS ? 5 : 8;
}

struct str512 thread_diff_heading(const struct thread_diff *thread_diff)
{
    struct str512 text = str512_printf("%5s   %*s", "pair", width_of(thread_diff, 0) + 1, "tid");
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (is_shown(thread_diff, measure))
            str512_append(&text, " %*s", width_of(thread_diff, measure), names[measure][1]);
    }
    str512_append(&text, "%s", thread_diff->are_by_name ? "  name" : "");
    return text;
}

static struct str64 change_text(const struct thread_pair *pair)
{
    enum measure measure = thread_pair_most_changed(pair);
    if (measure == MEASURE_COUNT)
        return str64_printf("%s", pair->sides[SIDE_A].tid == NO_ID ? pair->sides[SIDE_B].name : "");
    double a = (double)pair->sides[SIDE_A].measures[measure];
    double b = (double)pair->sides[SIDE_B].measures[measure];
    return a == 0 ? str64_printf("%s from none", names[measure][1])
                  : str64_printf("%s %+.0f%%", names[measure][1], (b - a) / a * 100);
}

struct str512 thread_diff_row(const struct thread_diff *thread_diff, uint64_t index, enum side side)
{
    struct thread_pair pair = thread_pair_at(thread_diff->rows, index);
    const struct thread_totals *totals = &pair.sides[side];
    struct str512 text =
        str512_printf("%5s %c %*s", side == SIDE_A ? text_count(index + 1).text : "",
                      side == SIDE_A ? 'A' : 'B', width_of(thread_diff, 0) + 1,
                      totals->tid == NO_ID ? "no thread" : text_id(totals->tid).text);
    for (enum measure measure = 0; measure < MEASURE_COUNT && totals->tid != NO_ID; measure++) {
        uint64_t value = totals->measures[measure];
        int width = width_of(thread_diff, measure);
        bool is_time = measure >= MEASURE_RUNNING_NS && measure <= MEASURE_WORST_DELAY_NS;
        if (is_shown(thread_diff, measure))
            str512_append(&text, " %*s", width,
                          (is_time ? text_duration(value) : text_short_count(value, width)).text);
    }
    if (thread_diff->are_by_name && totals->tid != NO_ID)
        str512_append(&text, "  %s", side == SIDE_A ? totals->name : change_text(&pair).text);
    return text;
}
