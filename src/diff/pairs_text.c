/* The names of the measures, and the table of pairs. */
#include "weft/pairs.h"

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

struct sentence pairs_verdict(const struct pairs *pairs)
{
    if (!pairs->are_by_name)
        return text_sentence("These are different runs, so their threads are paired %s.",
                             pairs->are_by_tid ? "by tid" : "in order of creation");
    if (pairs->equality == EQUALITY_DIFFERENT)
        return text_sentence(
            "Threads are paired by name. Those whose running and waiting changed most come first.");
    struct sentence text = text_sentence("The captures are equal in every thread's totals.");
    if (pairs->equality == EQUALITY_UNKNOWN)
        text =
            text_sentence("No total differs, but the captures cannot be called equal%s.",
                          pairs->compared_percent < 50 ? "" : ": events are missing or unreliable");
    text_append(&text, " Times were compared for the threads of %u%% of the runs.",
                pairs->compared_percent);
    return text;
}

static bool is_shown(const struct pairs *pairs, enum measure measure)
{
    return measure != (pairs->are_by_name ? MEASURE_INSTRUCTIONS : MEASURE_WORST_DELAY_NS);
}

static int width_of(const struct pairs *pairs, enum measure measure)
{
    if (!pairs->are_by_name)
        return 9;
    return measure >= MEASURE_MIGRATIONS ? 5 : 8;
}

struct sentence pairs_heading(const struct pairs *pairs)
{
    struct sentence text = text_sentence("%5s   %*s", "pair", width_of(pairs, 0) + 1, "tid");
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (is_shown(pairs, measure))
            text_append(&text, " %*s", width_of(pairs, measure), names[measure][1]);
    }
    text_append(&text, "%s", pairs->are_by_name ? "  name" : "");
    return text;
}

static struct word change_text(const struct pair *pair)
{
    enum measure measure = pair_most_changed(pair);
    if (measure == MEASURE_COUNT)
        return text_word("%s", pair->sides[SIDE_A].tid == NO_ID ? pair->sides[SIDE_B].name : "");
    double a = (double)pair->sides[SIDE_A].measures[measure];
    double b = (double)pair->sides[SIDE_B].measures[measure];
    return a == 0 ? text_word("%s from none", names[measure][1])
                  : text_word("%s %+.0f%%", names[measure][1], (b - a) / a * 100);
}

struct sentence pairs_row(const struct pairs *pairs, uint64_t index, enum side side)
{
    struct pair pair = pair_at(pairs->rows, index);
    const struct totals *totals = &pair.sides[side];
    struct sentence text = text_sentence(
        "%5s %c %*s", side == SIDE_A ? text_count(index + 1).text : "", side == SIDE_A ? 'A' : 'B',
        width_of(pairs, 0) + 1, totals->tid == NO_ID ? "no thread" : text_id(totals->tid).text);
    for (enum measure measure = 0; measure < MEASURE_COUNT && totals->tid != NO_ID; measure++) {
        uint64_t value = totals->measures[measure];
        int width = width_of(pairs, measure);
        bool is_time = measure >= MEASURE_RUNNING_NS && measure <= MEASURE_WORST_DELAY_NS;
        if (is_shown(pairs, measure))
            text_append(&text, " %*s", width,
                        (is_time ? text_duration(value) : text_short_count(value, width)).text);
    }
    if (pairs->are_by_name && totals->tid != NO_ID)
        text_append(&text, "  %s", side == SIDE_A ? totals->name : change_text(&pair).text);
    return text;
}
