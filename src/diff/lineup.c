#include "weft/lineup.h"

#include <ctype.h>
#include <isa-l/crc64.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t hash_of(uint64_t hash, const char *text)
{
    return crc64_ecma_refl(hash, (const unsigned char *)text, strlen(text) + 1);
}

static uint64_t hash_with(uint64_t hash, uint64_t number)
{
    return crc64_ecma_refl(hash, (const unsigned char *)&number, sizeof number);
}

/* The same key again gives another. */
static uint64_t next_of(struct map *seen, uint64_t key)
{
    return hash_with(key, (*(uint64_t *)map_obtain(seen, key, NULL))++);
}

/* What a scope is besides its thread, such as a function. NULL if that comes before the thread. */
static const char *rest_of(const struct scope *scope)
{
    const char *bar = strstr(scope->label, " | ");
    if (bar && *scope->name && strncmp(scope->label, scope->name, strlen(scope->name)) != 0)
        return NULL;
    return bar ? bar : "";
}

/* Something that is the same for scopes that are to be paired. The caller frees the array. */
static uint64_t *keys_of_scopes(const struct measurement *measurement, bool by_name)
{
    uint64_t *keys = memory_zeroed(measurement->scopes.count, sizeof *keys);
    uint64_t *threads = memory_zeroed(measurement->threads.count, sizeof *threads);
    struct map seen = { .value_size = sizeof(uint64_t) };
    for (size_t i = 0; i < measurement->threads.count; i++) {
        const struct thread_figures *thread = &measurement->threads.items[i];
        threads[i] = by_name ? next_of(&seen, hash_of(1, thread->name))
                             : hash_with(2, (uint64_t)thread->tid);
    }
    for (size_t i = 0; i < measurement->scopes.count; i++) {
        const struct scope *scope = &measurement->scopes.items[i];
        const struct thread_figures *thread = measurement_thread(measurement, scope->tid);
        const char *rest = rest_of(scope);
        uint64_t key = hash_of(3, scope->label);
        if (thread)
            key = rest ? hash_of(threads[thread - measurement->threads.items], rest)
                       : crc64_ecma_refl(threads[thread - measurement->threads.items],
                                         (const unsigned char *)scope->label,
                                         strcspn(scope->label, "|"));
        keys[i] = next_of(&seen, key);
    }
    map_clear(&seen);
    free(threads);
    return keys;
}

/* Two tools have their own names for instructions. */
static uint64_t key_of_series(const struct series *series, bool has_one_tool)
{
    if (!has_one_tool && series->meaning == MEANS_INSTRUCTIONS)
        return hash_with(hash_of(0, series->pmu),
                         (uint64_t)series->occurrence << 8 | series->privilege);
    return hash_with(hash_of(hash_of(0, series->event), series->unit), series->occurrence);
}

static void add_interval(struct lined_side *side, const struct reading *reading)
{
    struct reading *sum = &side->reading;
    side->intervals += reading->state == READING_COUNTED;
    side->hash = hash_of(hash_of(side->hash, reading_value(reading).text), reading->metric);
    if (sum->state == READING_COUNTED && reading->state == READING_COUNTED)
        sum->value += reading->is_metric ? (reading->value - sum->value) / (double)side->intervals
                                         : reading->value;
    else if (sum->state == READING_NOT_COUNTED || reading->state == READING_UNREADABLE)
        *sum = *reading;
    sum->may_be_cut |= reading->may_be_cut;
}

static void add_side(struct lineup *lineup, struct map *numbers,
                     const struct measurement *measurement, size_t side, bool has_one_tool)
{
    uint64_t *keys = keys_of_scopes(measurement, lineup->pairs_by_name);
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        const struct series *series = &measurement->series.items[reading->series];
        bool added;
        if (reading->repeats_intervals && measurement->readings.items[0].interval_ns != UNKNOWN)
            continue;
        size_t *number = map_obtain(
            numbers, hash_with(keys[reading->scope], key_of_series(series, has_one_tool)), &added);
        if (added)
            *number = lineup->rows.count;
        if (*number >= lineup->rows.count)
            VECTOR_PUSH(&lineup->rows, (struct lined_row){ 0 });
        struct lined_side *own = &lineup->rows.items[*number].sides[side];
        if (!own->scope) {
            *own = (struct lined_side){ .scope = &measurement->scopes.items[reading->scope],
                                        .series = series,
                                        .reading = *reading };
            if (reading->interval_ns == UNKNOWN)
                continue;
            own->reading.state = READING_NOT_COUNTED; /* until an interval has a value */
        }
        add_interval(own, reading);
    }
    free(keys);
}

/* Moves past the next number in a metric's text, and tells half a unit of its last digit. */
static double next_number(const char **text, double *rounding)
{
    for (const char *at = *text; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
        if (!isdigit((unsigned char)at[*at == '-']))
            continue;
        const char *point = at + 1 + strspn(at + 1, "0123456789");
        *rounding = pow(10, *point == '.' ? -(double)strspn(point + 1, "0123456789") : 0) / 2;
        *text = at + strcspn(at, " ");
        return strtod(at, NULL);
    }
    return NAN;
}

/* Forms and versions of perf word and round one metric differently, so only its numbers count. */
static bool metrics_differ(const char *a, const char *b)
{
    for (bool is_first = true;; is_first = false) {
        double roundings[2] = { 0, 0 };
        double first = next_number(&a, &roundings[0]);
        double second = next_number(&b, &roundings[1]);
        if (isnan(first) || isnan(second))
            return !is_first && isnan(first) != isnan(second);
        if (fabs(first - second) > fmax(roundings[0], roundings[1]) * 1.001)
            return true;
    }
}

/* True if the first is what a cut inside its digits may have left of the second. */
static bool may_be_start_of(const struct reading *cut, const struct reading *whole)
{
    struct word start = text_word("%.*f", cut->decimals, cut->value);
    return cut->may_be_cut &&
           strncmp(start.text, text_word("%.*f", whole->decimals, whole->value).text,
                   strlen(start.text)) == 0;
}

static enum equality compare_values(struct lined_row *row, bool is_whole)
{
    const struct reading *a = &row->sides[0].reading;
    const struct reading *b = &row->sides[1].reading;
    bool has_intervals = a->interval_ns != UNKNOWN && b->interval_ns != UNKNOWN;
    if (may_be_start_of(a, b) || may_be_start_of(b, a) ||
        (!is_whole && (a->interval_ns != UNKNOWN || b->interval_ns != UNKNOWN)))
        return EQUALITY_UNKNOWN;
    row->differs_in_metric = a->interval_ns == UNKNOWN && b->interval_ns == UNKNOWN &&
                             !a->may_be_cut && !b->may_be_cut &&
                             metrics_differ(a->metric, b->metric);
    bool differs = fabs(a->value - b->value) >= 1e-7 || fabs(a->mean - b->mean) >= 1e-7 ||
                   row->differs_in_metric ||
                   (has_intervals && row->sides[0].hash != row->sides[1].hash);
    return differs ? EQUALITY_DIFFERENT : EQUALITY_EQUAL;
}

/* `is_comparable` says that the two reports have measured some of the same things. */
static enum equality compare_row(struct lined_row *row, const bool is_partial[2],
                                 bool is_comparable)
{
    const struct reading *a = &row->sides[0].reading;
    const struct reading *b = &row->sides[1].reading;
    if (!row->sides[0].scope || !row->sides[1].scope) {
        size_t lacking = row->sides[0].scope ? 1 : 0;
        return is_comparable && !is_partial[lacking] && !row->sides[1 - lacking].reading.may_be_cut
                   ? EQUALITY_DIFFERENT
                   : EQUALITY_UNKNOWN;
    }
    if (a->state == READING_UNREADABLE || b->state == READING_UNREADABLE)
        return EQUALITY_UNKNOWN;
    if (a->state != b->state)
        return EQUALITY_DIFFERENT;
    if (a->state == READING_COUNTED)
        return compare_values(row, !is_partial[0] && !is_partial[1]);
    /* A thread that has slept in both is a result. An event without a counter is none. */
    bool has_slept = a->state == READING_NOT_COUNTED && row->sides[0].scope->is_thread &&
                     !reading_is_starved(a) && !reading_is_starved(b);
    return has_slept ? EQUALITY_EQUAL : EQUALITY_UNKNOWN;
}

static bool share_a_series(const struct measurement *a, const struct measurement *b)
{
    struct map keys = { .value_size = 1 };
    bool is_shared = false;
    for (size_t i = 0; i < a->series.count; i++)
        map_obtain(&keys, key_of_series(&a->series.items[i], a->tool == b->tool), NULL);
    for (size_t i = 0; i < b->series.count && !is_shared; i++)
        is_shared = map_find(&keys, key_of_series(&b->series.items[i], a->tool == b->tool));
    map_clear(&keys);
    return is_shared;
}

/* `needs_instructions` is for whole reports whose rows cannot be paired, as `instructions` cannot
 * with `instructions:u` and `:k`. */
static void add_totals(struct lineup *lineup, const struct measurement *a,
                       const struct measurement *b, bool needs_instructions)
{
    const struct lined_total totals[MOST_LINED_TOTALS] = {
        { "all instructions",
          "instructions",
          false,
          { needs_instructions ? a->instructions.total : UNKNOWN, b->instructions.total } },
        { "elapsed time", "elapsed_ns", true, { a->elapsed_ns, b->elapsed_ns } },
        { "user time", "user_ns", true, { a->user_ns, b->user_ns } },
        { "system time", "system_ns", true, { a->system_ns, b->system_ns } },
        { "paused time", "paused_ns", true, { a->paused_ns, b->paused_ns } },
        { "threads", "thread_count", false, { a->thread_count, b->thread_count } },
        { "runs", "runs", false, { a->runs, b->runs } },
    };
    for (size_t i = 0; i < LENGTH(totals); i++) {
        if (totals[i].values[0] != UNKNOWN && totals[i].values[1] != UNKNOWN)
            lineup->totals[lineup->total_count++] = totals[i];
        else if (totals[i].is_time && totals[i].values[0] != totals[i].values[1])
            lineup->one_sided++;
    }
}

struct lineup lineup_of(const struct measurement *a, const struct measurement *b,
                        const bool is_partial[2])
{
    struct lineup lineup = { 0 };
    struct map numbers = { .value_size = sizeof(size_t) };
    bool have_tids = a->threads.count > 0 && b->threads.count > 0 && a->tool != TOOL_PIN_THREADS &&
                     b->tool != TOOL_PIN_THREADS;
    lineup.pairs_by_name = have_tids && !are_of_one_run(a, b);
    add_side(&lineup, &numbers, a, 0, a->tool == b->tool);
    add_side(&lineup, &numbers, b, 1, a->tool == b->tool);
    map_clear(&numbers);
    bool is_comparable = share_a_series(a, b);
    add_totals(&lineup, a, b, !is_comparable && !is_partial[0] && !is_partial[1]);
    lineup.figures = lineup.rows.count + lineup.total_count;
    lineup.compared = lineup.total_count;
    bool differs = false;
    bool has_compared_row = false;
    for (size_t i = 0; i < lineup.total_count; i++)
        differs |= lineup.totals[i].values[0] != lineup.totals[i].values[1];
    for (size_t i = 0; i < lineup.rows.count; i++) {
        struct lined_row *row = &lineup.rows.items[i];
        row->equality = compare_row(row, is_partial, is_comparable);
        differs |= row->equality == EQUALITY_DIFFERENT;
        has_compared_row |= row->equality != EQUALITY_UNKNOWN;
        lineup.compared += row->equality != EQUALITY_UNKNOWN;
        lineup.one_sided += row->equality == EQUALITY_EQUAL &&
                            !*row->sides[0].reading.metric != !*row->sides[1].reading.metric;
    }
    bool is_enough = has_compared_row && 2 * lineup.compared >= lineup.figures && !is_partial[0] &&
                     !is_partial[1];
    lineup.equality = is_enough ? EQUALITY_EQUAL : EQUALITY_UNKNOWN;
    if (differs)
        lineup.equality = EQUALITY_DIFFERENT;
    return lineup;
}
