/* One quantity may be in a report several times over: under two names, in two groups, with and
 * without callees, by caller and in all, by interval and in all. It is to be counted once. */
#include "selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two counters of one event start a little apart. */
#define CONFLICT_SHARE 0.02
#define MIN_CONFLICT 1000.0

static uint64_t key_of_quantity(const struct counter *counter, const char *pmu)
{
    return (*pmu ? (uintptr_t)pmu : 0) << 8 | counter->meaning << 2 | counter->privilege;
}

/* Returns true if a value may go into a total. In a table of functions, a figure that includes
 * callees is in the rows of all callers too. Only a total's is safe. */
static bool is_addable(const struct measurement *measurement, const struct counter_value *value)
{
    const struct counter *counter = counter_of(measurement, value);
    const struct scope *scope = &measurement->scopes.items[value->scope];
    if (counter->meaning == MEANS_OTHER || value->repeats_intervals || scope->is_breakdown)
        return false;
    bool overlaps = counter->includes_callees && (strstr(measurement->grouping, "Stack") ||
                                                  strstr(measurement->grouping, "Function"));
    return overlaps == scope->is_total;
}

struct choice {
    const struct counter *counter;
    double counted; /* its values, each by its share of the time */
};

/* Returns the best counter for each meaning, privilege and pmu. */
static struct map choose_counters(const struct measurement *measurement)
{
    double *counted = memory_zeroed(measurement->counters.count, sizeof *counted);
    for (size_t i = 0; i < measurement->values.count; i++) {
        const struct counter_value *value = &measurement->values.items[i];
        if (value->state == VALUE_COUNTED && is_addable(measurement, value))
            counted[value->counter] += fmax(fmin(value->counted_percent, 100), 0.001);
    }
    struct map choices = { .value_size = sizeof(struct choice) };
    for (size_t i = 0; i < measurement->counters.count; i++) {
        const struct counter *counter = &measurement->counters.items[i];
        struct choice *best =
            map_get_or_add(&choices, key_of_quantity(counter, counter->pmu), NULL);
        if (!best->counter || (counter->includes_callees != best->counter->includes_callees
                                   ? best->counter->includes_callees
                                   : counted[i] > best->counted))
            *best = (struct choice){ counter, counted[i] };
    }
    free(counted);
    return choices;
}

/* Drops the counters that others include. An event with no pmu is the sum of those of all types of
 * core, or one of them again. So several types replace it, and it replaces a single type. */
static void drop_overlapping_pmus(struct map *choices)
{
    struct map pmus = { .value_size = sizeof(size_t) };
    for (size_t i = 0; i < choices->count; i++) {
        const struct choice *choice = map_value(choices, i);
        *(size_t *)map_get_or_add(&pmus, key_of_quantity(choice->counter, ""), NULL) +=
            *choice->counter->pmu && choice->counted > 0;
    }
    for (size_t i = 0; i < choices->count; i++) {
        struct choice *choice = map_value(choices, i);
        uint64_t key = key_of_quantity(choice->counter, "");
        const struct choice *plain = map_find(choices, key);
        bool has_several = *(const size_t *)map_get_or_add(&pmus, key, NULL) > 1;
        if (plain && plain->counted > 0 && has_several == (choice == plain))
            choice->counter = NULL;
    }
    map_clear(&pmus);
}

/* Merges a further row of one event. Each row is an estimate from its share of the time, whether
 * the rows have taken turns or are of two types of core. A row that was counted all the time needs
 * no other. */
static void merge(struct counter_value *merged, double *share, const struct counter_value *value)
{
    if (value->state != VALUE_COUNTED || counter_value_is_exact(merged)) {
        if (value->state == VALUE_UNREADABLE && merged->state != VALUE_COUNTED)
            *merged = *value;
        return;
    }
    if (merged->state != VALUE_COUNTED || counter_value_is_exact(value)) {
        *merged = *value;
        *share = value->counted_percent;
        return;
    }
    *share += value->counted_percent;
    double weight = *share > 0 ? value->counted_percent / *share : 0;
    merged->value += (value->value - merged->value) * weight;
    merged->mean += (value->mean - merged->mean) * weight;
    merged->counted_percent = fmax(merged->counted_percent, value->counted_percent);
}

static bool conflict(const struct counter_value *a, const struct counter_value *b)
{
    return counter_value_is_exact(a) && counter_value_is_exact(b) &&
           fabs(a->value - b->value) > MIN_CONFLICT + CONFLICT_SHARE * fmax(a->value, b->value);
}

/* The rows of one event in one scope and interval. */
struct repeats {
    size_t index; /* in the selection */
    double share; /* of the time, in all */
};

struct selection selection_of(const struct measurement *measurement)
{
    struct selection selection = { .conflict = UNKNOWN };
    struct map choices = choose_counters(measurement);
    struct map seen = { .value_size = sizeof(struct repeats) };
    drop_overlapping_pmus(&choices);
    for (size_t i = 0; i < measurement->values.count; i++) {
        const struct counter_value *value = &measurement->values.items[i];
        const struct counter *counter = counter_of(measurement, value);
        const struct choice *choice =
            map_get_or_add(&choices, key_of_quantity(counter, counter->pmu), NULL);
        if (!choice->counter || choice->counter->event != counter->event ||
            strcmp(choice->counter->unit, counter->unit) != 0 || !is_addable(measurement, value))
            continue;
        bool added;
        uint64_t number = (uint64_t)(choice->counter - measurement->counters.items);
        struct repeats *repeats = map_get_or_add(
            &seen, map_key_of_pair(value->interval_ns, number << 32 | value->scope), &added);
        if (added) {
            *repeats = (struct repeats){ selection.values.count, value->counted_percent };
            VECTOR_PUSH(&selection.values, *value);
        } else if (repeats->index < selection.values.count) {
            struct counter_value *merged = &selection.values.items[repeats->index];
            if (counter->meaning == MEANS_INSTRUCTIONS && conflict(merged, value))
                selection.conflict = min_u64(selection.conflict, i);
            merge(merged, &repeats->share, value);
        }
    }
    map_clear(&seen);
    map_clear(&choices);
    return selection;
}
