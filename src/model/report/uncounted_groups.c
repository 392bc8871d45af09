/* What perf stat has not counted. */
#include <stdlib.h>

#include "weft/model/report.h"

enum {
    MAX_NAMED = 4
};

/* A scope in one interval. */
static uint64_t occasion_of(const struct counter_value *counter_value)
{
    return counter_value->interval_ns * UINT64_C(0x9e3779b97f4a7c15) + counter_value->scope;
}

struct occasion {
    bool has_count;
    const char *core_types[2]; /* that have a count */
};

static struct map snapshot_occasions(const struct measurement *measurement)
{
    struct map occasions = { .value_size = sizeof(struct occasion) };
    for (size_t i = 0; i < measurement->values.count; i++) {
        const struct counter_value *counter_value = &measurement->values.items[i];
        const struct counter *counter = &measurement->counters.items[counter_value->counter];
        struct occasion *occasion = map_get_or_add(&occasions, occasion_of(counter_value), NULL);
        /* duration_time and its like are perf's own, and count whether the task runs or not. */
        if (counter_value->state != VALUE_COUNTED || strstr(counter->event, "_time"))
            continue;
        occasion->has_count = true;
        if (counter_has_core_type(counter) && occasion->core_types[0] != counter->pmu)
            occasion->core_types[occasion->core_types[0] != NULL] = counter->pmu;
    }
    return occasions;
}

/* For each group that has one, the first event that is not supported. */
static struct map unsupported_members(const struct measurement *measurement)
{
    struct map events = { .value_size = sizeof(const char *) };
    for (size_t i = measurement->values.count; i-- > 0;) {
        const struct counter_value *counter_value = &measurement->values.items[i];
        const struct counter *counter = &measurement->counters.items[counter_value->counter];
        if (counter_value->state == VALUE_NOT_SUPPORTED && counter->group > 0)
            *(const char **)map_get_or_add(&events, counter->group, NULL) = counter->event;
    }
    return events;
}

static struct uncounted_group uncounted_group_at(const struct measurement *measurement,
                                                 const struct map *occasions, size_t index)
{
    const struct counter_value *counter_value = &measurement->values.items[index];
    const struct counter *counter = &measurement->counters.items[counter_value->counter];
    const struct occasion *occasion = map_find(occasions, occasion_of(counter_value));
    bool is_for_all = counter_value->interval_ns == UNKNOWN && measurement->scopes.count == 1;
    /* A command that perf has launched has run, whatever else the report shows. */
    bool has_cpu_time = measurement->target == TARGET_COMMAND ||
                        (measurement->user_ns != UNKNOWN &&
                         (measurement->user_ns > 0 ||
                          (measurement->system_ns > 0 && measurement->system_ns != UNKNOWN)));
    return (struct uncounted_group){
        .first = (uint32_t)index,
        .is_starved = counter_value_is_starved(counter_value),
        .has_task_run = occasion->has_count || counter_value_is_starved(counter_value) ||
                        (is_for_all && has_cpu_time),
        .is_of_unused_core = counter_has_core_type(counter) && occasion->core_types[0] &&
                             occasion->core_types[0] != counter->pmu &&
                             occasion->core_types[1] != counter->pmu,
    };
}

/* perf takes these two from getrusage, and prints a zero as not counted. */
static bool stands_for_zero(const struct counter *counter)
{
    return strcmp(counter->event, "user_time") == 0 || strcmp(counter->event, "system_time") == 0;
}

struct uncounted_groups uncounted_groups_of(const struct measurement *measurement)
{
    struct uncounted_groups uncounted_groups = { 0 };
    struct map occasions = snapshot_occasions(measurement);
    struct map unsupported = unsupported_members(measurement);
    struct map numbers = { .value_size = sizeof(size_t) };
    struct map members = { .value_size = 1 };
    for (size_t i = 0; i < measurement->values.count; i++) {
        const struct counter_value *counter_value = &measurement->values.items[i];
        if (counter_value->state != VALUE_NOT_COUNTED || counter_value->repeats_intervals ||
            counter_value->is_metric ||
            stands_for_zero(&measurement->counters.items[counter_value->counter]))
            continue;
        struct uncounted_group uncounted = uncounted_group_at(measurement, &occasions, i);
        bool is_of_group = uncounted.has_task_run && !uncounted.is_of_unused_core;
        uint64_t group =
            is_of_group ? measurement->counters.items[counter_value->counter].group : 0;
        uint64_t kind =
            4U * uncounted.is_starved + 2U * uncounted.has_task_run + uncounted.is_of_unused_core;
        bool added;
        size_t *number = map_get_or_add(
            &numbers, (uint64_t)counter_value->scope << 32 | group << 3 | kind, &added);
        if (added)
            *number = uncounted_groups.count;
        if (*number >= uncounted_groups.count) {
            const char *const *event = map_find(&unsupported, group);
            uncounted.unsupported = event ? *event : NULL;
            VECTOR_PUSH(&uncounted_groups, uncounted);
        }
        uncounted_groups.items[*number].values++;
        map_get_or_add(&members, (uint64_t)*number << 32 | counter_value->counter, &added);
        if (added)
            VECTOR_PUSH(&uncounted_groups.items[*number].counters, counter_value->counter);
    }
    map_clear(&members);
    map_clear(&numbers);
    map_clear(&unsupported);
    map_clear(&occasions);
    return uncounted_groups;
}

void uncounted_groups_clear(struct uncounted_groups *uncounted_groups)
{
    for (size_t i = 0; i < uncounted_groups->count; i++)
        free(uncounted_groups->items[i].counters.items);
    free(uncounted_groups->items);
    *uncounted_groups = (struct uncounted_groups){ 0 };
}

struct str512 uncounted_group_name(const struct measurement *measurement,
                                   const struct uncounted_group *uncounted)
{
    const struct counter_value *first = &measurement->values.items[uncounted->first];
    const char *label = measurement->scopes.items[first->scope].label;
    size_t count = uncounted->counters.count;
    struct str512 name = { "" };
    for (size_t i = 0; i < min_u64(count, MAX_NAMED); i++) {
        const char *joint = i + 1 == count ? " and " : ", ";
        str512_append(&name, "%s%.60s", i == 0 ? "" : joint,
                      measurement->counters.items[uncounted->counters.items[i]].event);
    }
    if (count > MAX_NAMED)
        str512_append(&name, " and %zu more", count - MAX_NAMED);
    if (*label)
        str512_append(&name, " of %.40s", label);
    if (first->interval_ns != UNKNOWN)
        str512_append(&name, " in %s",
                      text_counted(uncounted->values / max_u64(count, 1), "interval").text);
    return name;
}
