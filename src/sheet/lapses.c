/* What perf stat has not counted. */
#include <stdlib.h>

#include "weft/sheet.h"

enum {
    MOST_NAMED = 4
};

/* A scope in one interval. */
static uint64_t occasion_of(const struct reading *reading)
{
    return reading->interval_ns * UINT64_C(0x9e3779b97f4a7c15) + reading->scope;
}

struct occasion {
    bool has_count;
    const char *core_types[2]; /* that have a count */
};

static struct map survey_occasions(const struct measurement *measurement)
{
    struct map occasions = { .value_size = sizeof(struct occasion) };
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        const struct series *series = &measurement->series.items[reading->series];
        struct occasion *occasion = map_obtain(&occasions, occasion_of(reading), NULL);
        /* duration_time and its like are perf's own, and count whether the task runs or not. */
        if (reading->state != READING_COUNTED || strstr(series->event, "_time"))
            continue;
        occasion->has_count = true;
        if (series_has_core_type(series) && occasion->core_types[0] != series->pmu)
            occasion->core_types[occasion->core_types[0] != NULL] = series->pmu;
    }
    return occasions;
}

/* For each group that has one, the first event that is not supported. */
static struct map unsupported_members(const struct measurement *measurement)
{
    struct map events = { .value_size = sizeof(const char *) };
    for (size_t i = measurement->readings.count; i-- > 0;) {
        const struct reading *reading = &measurement->readings.items[i];
        const struct series *series = &measurement->series.items[reading->series];
        if (reading->state == READING_NOT_SUPPORTED && series->group > 0)
            *(const char **)map_obtain(&events, series->group, NULL) = series->event;
    }
    return events;
}

static struct lapse lapse_at(const struct measurement *measurement, const struct map *occasions,
                             size_t index)
{
    const struct reading *reading = &measurement->readings.items[index];
    const struct series *series = &measurement->series.items[reading->series];
    const struct occasion *occasion = map_find(occasions, occasion_of(reading));
    bool is_for_all = reading->interval_ns == UNKNOWN && measurement->scopes.count == 1;
    /* A command that perf has launched has run, whatever else the report shows. */
    bool has_cpu_time = measurement->reach == REACH_COMMAND ||
                        (measurement->user_ns != UNKNOWN &&
                         (measurement->user_ns > 0 ||
                          (measurement->system_ns > 0 && measurement->system_ns != UNKNOWN)));
    return (struct lapse){
        .first = (uint32_t)index,
        .is_starved = reading_is_starved(reading),
        .has_task_run =
            occasion->has_count || reading_is_starved(reading) || (is_for_all && has_cpu_time),
        .is_of_unused_core = series_has_core_type(series) && occasion->core_types[0] &&
                             occasion->core_types[0] != series->pmu &&
                             occasion->core_types[1] != series->pmu,
    };
}

/* perf takes these two from getrusage, and prints a zero as not counted. */
static bool stands_for_zero(const struct series *series)
{
    return strcmp(series->event, "user_time") == 0 || strcmp(series->event, "system_time") == 0;
}

struct lapses lapses_of(const struct measurement *measurement)
{
    struct lapses lapses = { 0 };
    struct map occasions = survey_occasions(measurement);
    struct map unsupported = unsupported_members(measurement);
    struct map numbers = { .value_size = sizeof(size_t) };
    struct map members = { .value_size = 1 };
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        if (reading->state != READING_NOT_COUNTED || reading->repeats_intervals ||
            reading->is_metric || stands_for_zero(&measurement->series.items[reading->series]))
            continue;
        struct lapse lapse = lapse_at(measurement, &occasions, i);
        bool is_of_group = lapse.has_task_run && !lapse.is_of_unused_core;
        uint64_t group = is_of_group ? measurement->series.items[reading->series].group : 0;
        uint64_t kind = 4U * lapse.is_starved + 2U * lapse.has_task_run + lapse.is_of_unused_core;
        bool added;
        size_t *number =
            map_obtain(&numbers, (uint64_t)reading->scope << 32 | group << 3 | kind, &added);
        if (added)
            *number = lapses.count;
        if (*number >= lapses.count) {
            const char *const *event = map_find(&unsupported, group);
            lapse.unsupported = event ? *event : NULL;
            VECTOR_PUSH(&lapses, lapse);
        }
        lapses.items[*number].readings++;
        map_obtain(&members, (uint64_t)*number << 32 | reading->series, &added);
        if (added)
            VECTOR_PUSH(&lapses.items[*number].series, reading->series);
    }
    map_clear(&members);
    map_clear(&numbers);
    map_clear(&unsupported);
    map_clear(&occasions);
    return lapses;
}

void lapses_clear(struct lapses *lapses)
{
    for (size_t i = 0; i < lapses->count; i++)
        free(lapses->items[i].series.items);
    free(lapses->items);
    *lapses = (struct lapses){ 0 };
}

struct sentence lapse_name(const struct measurement *measurement, const struct lapse *lapse)
{
    const struct reading *first = &measurement->readings.items[lapse->first];
    const char *label = measurement->scopes.items[first->scope].label;
    size_t count = lapse->series.count;
    struct sentence name = { "" };
    for (size_t i = 0; i < lesser(count, MOST_NAMED); i++) {
        const char *joint = i + 1 == count ? " and " : ", ";
        text_append(&name, "%s%.60s", i == 0 ? "" : joint,
                    measurement->series.items[lapse->series.items[i]].event);
    }
    if (count > MOST_NAMED)
        text_append(&name, " and %zu more", count - MOST_NAMED);
    if (*label)
        text_append(&name, " of %.40s", label);
    if (first->interval_ns != UNKNOWN)
        text_append(&name, " in %s",
                    text_counted(lapse->readings / greater(count, 1), "interval").text);
    return name;
}
