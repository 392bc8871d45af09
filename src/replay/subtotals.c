/* Counts a diff's divergences by cause, by thread and by cpu. */
#include "weft/replay/diff.h"

static struct subtotal *subtotal_get_or_add(struct map *maps, enum grouping grouping, int64_t id)
{
    bool added;
    struct subtotal *subtotal = map_get_or_add(&maps[grouping], (uint64_t)id, &added);
    if (added)
        *subtotal = (struct subtotal){ .grouping = grouping, .id = id, .first_group = UNKNOWN };
    return subtotal;
}

static void add_group(struct map *maps, enum grouping grouping, int64_t id,
                      const struct divergence *group, uint64_t row)
{
    if (id == NO_ID)
        return;
    struct subtotal *subtotal = subtotal_get_or_add(maps, grouping, id);
    subtotal->divergences += group->count;
    subtotal->instructions += group->length;
    subtotal->first_group = min_u64(subtotal->first_group, row);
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
    struct map maps[GROUPING_COUNT];
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        maps[grouping] = (struct map){ .value_size = sizeof(struct subtotal) };
    for (size_t i = 0; i < snapshot->threads.count; i++)
        subtotal_get_or_add(maps, GROUP_BY_THREAD, snapshot->threads.items[i].tid);
    for (uint64_t row = 0; row < diff->group_count; row++) {
        struct divergence group = divergence_at(diff->groups, row);
        add_group(maps, GROUP_BY_CAUSE, group.cause, &group, row);
        add_group(maps, GROUP_BY_THREAD, group.tid, &group, row);
        add_group(maps, GROUP_BY_CPU, group.cpus[SIDE_A], &group, row);
        if (group.cpus[SIDE_B] != group.cpus[SIDE_A])
            add_group(maps, GROUP_BY_CPU, group.cpus[SIDE_B], &group, row);
    }
    struct subtotals subtotals = { 0 };
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        for (size_t i = 0; i < maps[grouping].count; i++)
            VECTOR_PUSH(&subtotals, *(struct subtotal *)map_value(&maps[grouping], i));
        map_clear(&maps[grouping]);
    }
    VECTOR_SORT(&subtotals, by_group);
    return subtotals;
}
