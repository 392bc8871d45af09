/* From readings to totals, for the whole measurement and for each thread. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "selection.h"

enum {
    LEAST_SAMPLE_AFTER = 10000,
    USER_MODE_PERIOD_NS = 10000000, /* VTune's default without hardware counters */
    HARDWARE_PERIOD_NS = 1000000,
};

struct tally {
    double sums[MEANING_COUNT][PRIVILEGE_COUNT];
    bool is_known[MEANING_COUNT][PRIVILEGE_COUNT];
    bool is_spoilt[MEANING_COUNT]; /* by a figure that cannot be read */
};

static const struct series *series_of(const struct measurement *measurement,
                                      const struct reading *reading)
{
    return &measurement->series.items[reading->series];
}

static bool counts_instructions(const struct measurement *measurement,
                                const struct reading *reading)
{
    return reading->state == READING_COUNTED &&
           series_of(measurement, reading)->meaning == MEANS_INSTRUCTIONS;
}

/* For a task on a hybrid cpu, perf scales the count of each type of core to the whole run. */
static bool is_scaled_by_core_type(const struct measurement *measurement,
                                   const struct selection *selection)
{
    const struct reading *first = NULL;
    double shares = 0; /* of one task, the types of core cannot have more than all its time */
    bool has_two = false;
    bool is_scaled = false;
    for (size_t i = 0; i < selection->readings.count; i++) {
        const struct reading *reading = &selection->readings.items[i];
        const char *pmu = series_of(measurement, reading)->pmu;
        if (!counts_instructions(measurement, reading) || !*pmu)
            continue;
        first = first ? first : reading;
        has_two |= pmu != series_of(measurement, first)->pmu;
        if (reading->scope == first->scope && reading->interval_ns == first->interval_ns &&
            series_of(measurement, reading)->privilege == series_of(measurement, first)->privilege)
            shares += fmin(reading->counted_percent, 100);
        is_scaled |= !reading_is_exact(reading);
    }
    bool may_be_task =
        measurement->reach == REACH_UNKNOWN ? shares < 101 : measurement->reach != REACH_SYSTEM;
    return has_two && is_scaled && may_be_task &&
           !measurement_has_option(measurement, "--no-scale");
}

static double ns_per_unit(const char *unit)
{
    if (strcmp(unit, "s") == 0)
        return 1e9;
    return strcmp(unit, "msec") == 0 ? 1e6 : 1;
}

static void add_to(struct tally *tally, const struct series *series, const struct reading *reading,
                   double weight)
{
    double value = isnan(reading->mean) ? reading->value : reading->mean;
    tally->is_spoilt[series->meaning] |= reading->state == READING_UNREADABLE;
    if (reading->state != READING_COUNTED)
        return;
    tally->sums[series->meaning][series->privilege] +=
        value * weight * (series->meaning == MEANS_CPU_TIME ? ns_per_unit(series->unit) : 1);
    tally->is_known[series->meaning][series->privilege] = true;
}

static uint64_t sum_of(const struct tally *tally, enum meaning meaning, enum privilege privilege)
{
    return tally->is_known[meaning][privilege] && !tally->is_spoilt[meaning]
               ? count_of_figure(tally->sums[meaning][privilege])
               : UNKNOWN;
}

static uint64_t total_of(const struct tally *tally, enum meaning meaning)
{
    uint64_t any = sum_of(tally, meaning, PRIVILEGE_ANY);
    uint64_t user = sum_of(tally, meaning, PRIVILEGE_USER);
    uint64_t kernel = sum_of(tally, meaning, PRIVILEGE_KERNEL);
    if (any != UNKNOWN)
        return any;
    /* A clock ignores privilege. */
    return user == UNKNOWN || kernel == UNKNOWN || meaning == MEANS_CPU_TIME
               ? user
               : capped_sum(user, kernel);
}

static void count_instructions(struct instruction_counts *counts, const struct tally *tally)
{
    uint64_t any = sum_of(tally, MEANS_INSTRUCTIONS, PRIVILEGE_ANY);
    counts->total = total_of(tally, MEANS_INSTRUCTIONS);
    counts->user = sum_of(tally, MEANS_INSTRUCTIONS, PRIVILEGE_USER);
    counts->kernel = sum_of(tally, MEANS_INSTRUCTIONS, PRIVILEGE_KERNEL);
    if (any != UNKNOWN && counts->kernel == UNKNOWN && counts->user != UNKNOWN)
        counts->kernel = capped_difference(any, counts->user);
    if (any != UNKNOWN && counts->user == UNKNOWN && counts->kernel != UNKNOWN)
        counts->user = capped_difference(any, counts->kernel);
}

struct thread_tally {
    struct thread_figures figures;
    struct tally tally;
};

static uint64_t key_of_thread(const struct measurement *measurement, const struct reading *reading)
{
    const struct scope *scope = &measurement->scopes.items[reading->scope];
    if (scope->tid != NO_ID)
        return (uint64_t)scope->tid;
    return UINT64_C(1) << 63 | (*scope->name ? (uintptr_t)scope->name : reading->scope);
}

static void note_thread(struct map *threads, const struct measurement *measurement, size_t index)
{
    const struct reading *reading = &measurement->readings.items[index];
    const struct scope *scope = &measurement->scopes.items[reading->scope];
    if (!scope->is_thread)
        return;
    bool added;
    struct thread_tally *thread = map_obtain(threads, key_of_thread(measurement, reading), &added);
    if (added) {
        thread->figures = thread_figures_blank(scope->tid, scope->name);
        thread->figures.reading = (uint32_t)index;
        thread->figures.never_ran = reading->state != READING_COUNTED;
    }
    thread->figures.never_ran &= reading->state != READING_COUNTED &&
                                 reading->state != READING_UNREADABLE &&
                                 !reading_is_starved(reading);
}

static int by_tid(const void *left, const void *right)
{
    const struct thread_figures *a = left;
    const struct thread_figures *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->reading, b->reading);
    return 0;
}

static void list_threads(struct measurement *measurement, const struct map *threads)
{
    bool has_any_run = false;
    for (size_t i = 0; i < threads->count; i++)
        has_any_run |= !((const struct thread_tally *)map_value(threads, i))->figures.never_ran;
    for (size_t i = 0; i < threads->count; i++) {
        struct thread_tally *thread = map_value(threads, i);
        thread->tally.is_spoilt[MEANS_INSTRUCTIONS] |=
            measurement->instructions.conflict != UNKNOWN;
        thread->figures.instructions = total_of(&thread->tally, MEANS_INSTRUCTIONS);
        thread->figures.run_ns = total_of(&thread->tally, MEANS_CPU_TIME);
        thread->figures.samples = total_of(&thread->tally, MEANS_INSTRUCTION_SAMPLES);
        thread->figures.never_ran &= has_any_run; /* else the events may be at fault */
        VECTOR_PUSH(&measurement->threads, thread->figures);
    }
    VECTOR_SORT(&measurement->threads, by_tid);
}

/* Each of VTune's counts is a number of samples times the sample-after value. */
static uint64_t divisor_of_counts(const struct measurement *measurement,
                                  const struct selection *selection)
{
    uint64_t divisor = 0;
    uint64_t greatest = 0;
    for (size_t i = 0; i < selection->readings.count; i++) {
        const struct reading *reading = &selection->readings.items[i];
        if (!counts_instructions(measurement, reading))
            continue;
        divisor = common_divisor(divisor, count_of_figure(reading->value));
        greatest = greater(greatest, count_of_figure(reading->value));
    }
    return divisor >= LEAST_SAMPLE_AFTER && divisor < greatest ? divisor : UNKNOWN;
}

static void find_sampling(struct measurement *measurement, const struct selection *selection)
{
    uint64_t instructions = measurement->instructions.total;
    uint64_t samples = measurement->totals[MEANS_INSTRUCTION_SAMPLES];
    if (instructions != UNKNOWN && samples != UNKNOWN && samples > 0) {
        measurement->sample_after =
            greater(count_of_figure((double)instructions / (double)samples), 1);
        return;
    }
    measurement->sample_after = measurement->totals[MEANS_SAMPLE_AFTER];
    if (measurement->sample_after != UNKNOWN || samples != UNKNOWN)
        return;
    measurement->infers_sampling = true;
    measurement->sample_after = divisor_of_counts(measurement, selection);
    if (measurement->sample_after == UNKNOWN && measurement->totals[MEANS_CPU_TIME] != UNKNOWN &&
        *measurement->grouping)
        measurement->sample_period_ns =
            instructions == UNKNOWN ? USER_MODE_PERIOD_NS : HARDWARE_PERIOD_NS;
    for (size_t i = 0; i < measurement->threads.count; i++) {
        struct thread_figures *thread = &measurement->threads.items[i];
        thread->samples = count_of_figure(
            measurement->sample_after != UNKNOWN
                ? figure_of_count(thread->instructions) / figure_of_count(measurement->sample_after)
                : figure_of_count(thread->run_ns) / figure_of_count(measurement->sample_period_ns));
    }
}

/* The core types' shares of the time add up to less than all if they were multiplexed too. */
static double share_of_core_types(const struct measurement *measurement,
                                  const struct selection *selection)
{
    double shares[PRIVILEGE_COUNT] = { 0 };
    for (size_t i = 0; i < selection->readings.count; i++) {
        const struct reading *reading = &selection->readings.items[i];
        if (counts_instructions(measurement, reading))
            shares[series_of(measurement, reading)->privilege] +=
                fmin(reading->counted_percent, 100);
    }
    double share = fmax(shares[PRIVILEGE_ANY], shares[PRIVILEGE_USER]);
    return share > 0 && share < 99 ? share : 100;
}

void measurement_total(struct sheet *sheet, struct measurement *measurement)
{
    for (size_t i = 0; i < measurement->series.count; i++)
        series_interpret(sheet, &measurement->series.items[i]);
    struct instruction_counts *counts = &measurement->instructions;
    struct selection selection = selection_of(measurement);
    bool is_hybrid = is_scaled_by_core_type(measurement, &selection);
    double whole = is_hybrid ? share_of_core_types(measurement, &selection) : 100;
    struct map threads = { .value_size = sizeof(struct thread_tally) };
    struct tally weighted = { .is_spoilt[MEANS_INSTRUCTIONS] = selection.conflict != UNKNOWN };
    struct tally plain = weighted;
    counts->conflict = selection.conflict;
    for (size_t i = 0; i < measurement->readings.count; i++)
        note_thread(&threads, measurement, i);
    for (size_t i = 0; i < selection.readings.count; i++) {
        const struct reading *reading = &selection.readings.items[i];
        const struct series *series = series_of(measurement, reading);
        struct thread_tally *thread = measurement->scopes.items[reading->scope].is_thread
                                          ? map_find(&threads, key_of_thread(measurement, reading))
                                          : NULL;
        bool is_scaled = series->meaning == MEANS_INSTRUCTIONS &&
                         reading->state == READING_COUNTED && reading->counted_percent < 100;
        double weight = is_scaled && is_hybrid ? reading->counted_percent / whole : 1;
        add_to(&weighted, series, reading, weight);
        add_to(&plain, series, reading, 1);
        if (thread)
            add_to(&thread->tally, series, reading, weight);
        if (is_scaled && (!is_hybrid || whole < 100))
            counts->counted_percent =
                fmin(counts->counted_percent, is_hybrid ? whole : reading->counted_percent);
        if (series->meaning == MEANS_INSTRUCTIONS && series->privilege != PRIVILEGE_KERNEL)
            counts->spread_percent = fmax(counts->spread_percent, reading->spread_percent);
    }
    for (enum meaning meaning = MEANS_INSTRUCTIONS; meaning < MEANING_COUNT; meaning++)
        measurement->totals[meaning] = total_of(&weighted, meaning);
    count_instructions(counts, &weighted);
    counts->summed = is_hybrid ? total_of(&plain, MEANS_INSTRUCTIONS) : UNKNOWN;
    list_threads(measurement, &threads);
    if (measurement->tool == TOOL_VTUNE)
        find_sampling(measurement, &selection);
    if (measurement->tool == TOOL_PIN_COUNT || measurement->tool == TOOL_PIN_THREADS)
        counts->user = counts->total;
    map_clear(&threads);
    free(selection.readings.items);
}
