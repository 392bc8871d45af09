#include "weft/replay/diff.h"

static struct subtotal *subtotal_for(struct map *groups, enum grouping grouping, int64_t id)
{
    bool added;
    struct subtotal *subtotal = map_get_or_add(&groups[grouping], (uint64_t)id, &added);
    if (added)
        *subtotal = (struct subtotal){ .grouping = grouping, .id = id, .first_stop = UNKNOWN };
    return subtotal;
}

static void add_stop(struct map *groups, enum grouping grouping, int64_t id,
                     const struct divergence *stop, uint64_t row)
{
    if (id == NO_ID)
        return;
    struct subtotal *subtotal = subtotal_for(groups, grouping, id);
    subtotal->divergences += stop->count;
    subtotal->instructions += stop->length;
    subtotal->first_stop = min_u64(subtotal->first_stop, row);
}

static int by_group(const void *left, const void *right)
{
    const struct subtotal *a = left;
    const struct subtotal *b = right;
    ORDER_BY(a->grouping, b->grouping);
    ORDER_BY(a->id, b->id);
    return 0;
}

struct subtotals diff_subtotals(const struct diff *diff)
{
    const struct snapshot *snapshot = diff->recording.snapshot;
    struct map groups[GROUPING_COUNT];
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        groups[grouping] = (struct map){ .value_size = sizeof(struct subtotal) };
    for (size_t i = 0; i < snapshot->threads.count; i++)
        subtotal_for(groups, GROUP_BY_THREAD, snapshot->threads.items[i].tid);
    for (uint64_t row = 0; row < diff->group_count; row++) {
        struct divergence stop = divergence_at(diff->groups, row);
        add_stop(groups, GROUP_BY_CAUSE, stop.cause, &stop, row);
        add_stop(groups, GROUP_BY_THREAD, stop.tid, &stop, row);
        add_stop(groups, GROUP_BY_CPU, stop.cpus[SIDE_A], &stop, row);
        if (stop.cpus[SIDE_B] != stop.cpus[SIDE_A])
            add_stop(groups, GROUP_BY_CPU, stop.cpus[SIDE_B], &stop, row);
    }
    struct subtotals subtotals = { 0 };
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        for (size_t i = 0; i < groups[grouping].count; i++)
            VECTOR_PUSH(&subtotals, *(struct subtotal *)map_value(&groups[grouping], i));
        map_clear(&groups[grouping]);
    }
    VECTOR_SORT(&subtotals, by_group);
    return subtotals;
}
