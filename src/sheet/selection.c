/* One quantity may be in a report several times over: under two names, in two groups, with and
 * without callees, by caller and in all, by interval and in all. It is to be counted once. */
#include "selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two counters of one event start a little apart. */
#define CONFLICT_SHARE 0.02
#define CONFLICT_LEAST 1000.0

static uint64_t key_of_quantity(const struct series *series, const char *pmu)
{
    return (*pmu ? (uintptr_t)pmu : 0) << 8 | series->meaning << 2 | series->privilege;
}

/* In a table of functions, a figure that includes callees is in the rows of all callers too. Only
 * a total's is safe. */
static bool is_addable(const struct measurement *measurement, const struct reading *reading)
{
    const struct series *series = &measurement->series.items[reading->series];
    const struct scope *scope = &measurement->scopes.items[reading->scope];
    if (series->meaning == MEANS_OTHER || reading->repeats_intervals || scope->is_breakdown)
        return false;
    bool overlaps = series->includes_callees && (strstr(measurement->grouping, "Stack") ||
                                                 strstr(measurement->grouping, "Function"));
    return overlaps == scope->is_total;
}

struct choice {
    const struct series *series;
    double counted; /* its readings, each by its share of the time */
};

/* The best series for each meaning, privilege and pmu. */
static struct map choose_series(const struct measurement *measurement)
{
    double *counted = memory_zeroed(measurement->series.count, sizeof *counted);
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        if (reading->state == READING_COUNTED && is_addable(measurement, reading))
            counted[reading->series] += fmax(fmin(reading->counted_percent, 100), 0.001);
    }
    struct map choices = { .value_size = sizeof(struct choice) };
    for (size_t i = 0; i < measurement->series.count; i++) {
        const struct series *series = &measurement->series.items[i];
        struct choice *best = map_obtain(&choices, key_of_quantity(series, series->pmu), NULL);
        if (!best->series || (series->includes_callees != best->series->includes_callees
                                  ? best->series->includes_callees
                                  : counted[i] > best->counted))
            *best = (struct choice){ series, counted[i] };
    }
    free(counted);
    return choices;
}

/* An event with no pmu is the sum of those of all types of core, or one of them again. So several
 * types replace it, and it replaces a single type. */
static void drop_overlapping_pmus(struct map *choices)
{
    struct map pmus = { .value_size = sizeof(size_t) };
    for (size_t i = 0; i < choices->count; i++) {
        const struct choice *choice = map_value(choices, i);
        *(size_t *)map_obtain(&pmus, key_of_quantity(choice->series, ""), NULL) +=
            *choice->series->pmu && choice->counted > 0;
    }
    for (size_t i = 0; i < choices->count; i++) {
        struct choice *choice = map_value(choices, i);
        uint64_t key = key_of_quantity(choice->series, "");
        const struct choice *plain = map_find(choices, key);
        bool has_several = *(const size_t *)map_obtain(&pmus, key, NULL) > 1;
        if (plain && plain->counted > 0 && has_several == (choice == plain))
            choice->series = NULL;
    }
    map_clear(&pmus);
}

/* Each row is an estimate from its share of the time, whether the rows have taken turns or are of
 * two types of core. A row that was counted all the time needs no other. */
static void merge(struct reading *merged, double *share, const struct reading *reading)
{
    if (reading->state != READING_COUNTED || reading_is_exact(merged)) {
        if (reading->state == READING_UNREADABLE && merged->state != READING_COUNTED)
            *merged = *reading;
        return;
    }
    if (merged->state != READING_COUNTED || reading_is_exact(reading)) {
        *merged = *reading;
        *share = reading->counted_percent;
        return;
    }
    *share += reading->counted_percent;
    double weight = *share > 0 ? reading->counted_percent / *share : 0;
    merged->value += (reading->value - merged->value) * weight;
    merged->mean += (reading->mean - merged->mean) * weight;
    merged->counted_percent = fmax(merged->counted_percent, reading->counted_percent);
}

static bool conflict(const struct reading *a, const struct reading *b)
{
    return reading_is_exact(a) && reading_is_exact(b) &&
           fabs(a->value - b->value) > CONFLICT_LEAST + CONFLICT_SHARE * fmax(a->value, b->value);
}

/* The rows of one event in one scope and interval. */
struct repeats {
    size_t index; /* in the selection */
    double share; /* of the time, in all */
};

struct selection selection_of(const struct measurement *measurement)
{
    struct selection selection = { .conflict = UNKNOWN };
    struct map choices = choose_series(measurement);
    struct map seen = { .value_size = sizeof(struct repeats) };
    drop_overlapping_pmus(&choices);
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        const struct series *series = &measurement->series.items[reading->series];
        const struct choice *choice =
            map_obtain(&choices, key_of_quantity(series, series->pmu), NULL);
        if (!choice->series || choice->series->event != series->event ||
            strcmp(choice->series->unit, series->unit) != 0 || !is_addable(measurement, reading))
            continue;
        bool added;
        uint64_t number = (uint64_t)(choice->series - measurement->series.items);
        struct repeats *repeats = map_obtain(&seen,
                                             reading->interval_ns * UINT64_C(0x9e3779b97f4a7c15) +
                                                 (number << 32) + reading->scope,
                                             &added);
        if (added) {
            *repeats = (struct repeats){ selection.readings.count, reading->counted_percent };
            VECTOR_PUSH(&selection.readings, *reading);
        } else if (repeats->index < selection.readings.count) {
            struct reading *merged = &selection.readings.items[repeats->index];
            if (series->meaning == MEANS_INSTRUCTIONS && conflict(merged, reading))
                selection.conflict = lesser(selection.conflict, i);
            merge(merged, &repeats->share, reading);
        }
    }
    map_clear(&seen);
    map_clear(&choices);
    return selection;
}
