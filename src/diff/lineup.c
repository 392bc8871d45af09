#include "weft/lineup.h"

#include <isa-l/crc64.h>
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

static void add_interval(struct reading *sum, const struct reading *reading)
{
    if (sum->state == READING_COUNTED && reading->state == READING_COUNTED)
        sum->value += reading->value;
    else if (sum->state == READING_NOT_COUNTED || reading->state == READING_UNREADABLE)
        *sum = *reading;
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
        if (own->scope)
            add_interval(&own->reading, reading);
        else
            *own =
                (struct lined_side){ &measurement->scopes.items[reading->scope], series, *reading };
    }
    free(keys);
}

bool lined_row_is_equal(const struct lined_row *row)
{
    const struct reading *a = &row->sides[0].reading;
    const struct reading *b = &row->sides[1].reading;
    return row->sides[0].scope && row->sides[1].scope && a->state == b->state &&
           (a->state != READING_COUNTED || __builtin_fabs(a->value - b->value) < 1e-7);
}

struct lineup lineup_of(const struct measurement *a, const struct measurement *b)
{
    struct lineup lineup = { .is_equal = true };
    struct map numbers = { .value_size = sizeof(size_t) };
    bool have_tids = a->threads.count > 0 && b->threads.count > 0 && a->tool != TOOL_PIN_THREADS &&
                     b->tool != TOOL_PIN_THREADS;
    lineup.pairs_by_name = have_tids && !are_of_one_run(a, b);
    add_side(&lineup, &numbers, a, 0, a->tool == b->tool);
    add_side(&lineup, &numbers, b, 1, a->tool == b->tool);
    for (size_t i = 0; i < lineup.rows.count; i++)
        lineup.is_equal &= lined_row_is_equal(&lineup.rows.items[i]);
    map_clear(&numbers);
    return lineup;
}
