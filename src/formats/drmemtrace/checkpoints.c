#include "checkpoints.h"

#include <stdlib.h>
#include <string.h>

enum {
    SPACING_RECORDS = 256 * 1024 /* a few milliseconds of reading */
};

static size_t count_before(const struct checkpoints *checkpoints, struct goal goal)
{
    size_t count = 0;
    while (count < checkpoints->list.count &&
           decoder_is_before(&checkpoints->list.items[count].decoder, goal))
        count++;
    return count;
}

const struct checkpoint *checkpoints_before(const struct checkpoints *checkpoints, struct goal goal)
{
    size_t count = count_before(checkpoints, goal);
    return count > 0 ? &checkpoints->list.items[count - 1] : NULL;
}

bool checkpoints_want(const struct checkpoints *checkpoints, uint64_t record)
{
    const struct checkpoint *before =
        checkpoints_before(checkpoints, (struct goal){ GOAL_RECORD, record + 1 });
    return checkpoints->most > 0 &&
           record - (before ? before->decoder.record : 0) >= SPACING_RECORDS;
}

/* The hole that a checkpoint would leave, over its distance from the reader, is what it is worth.
 */
static void drop_least_missed(struct checkpoints *checkpoints, uint64_t record)
{
    struct checkpoint *items = checkpoints->list.items;
    size_t count = checkpoints->list.count;
    size_t least = 0;
    double least_worth = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t own = items[i].decoder.record;
        uint64_t hole = (i + 1 < count ? items[i + 1].decoder.record : greater(own, record)) -
                        (i > 0 ? items[i - 1].decoder.record : 0);
        double worth = (double)hole / (double)(greater(own, record) - lesser(own, record) + 1);
        if (i == 0 || worth < least_worth) {
            least = i;
            least_worth = worth;
        }
    }
    free(items[least].bookmark);
    memmove(&items[least], &items[least + 1], (--checkpoints->list.count - least) * sizeof *items);
}

static int by_record(const void *left, const void *right)
{
    const struct checkpoint *a = left;
    const struct checkpoint *b = right;
    ORDER_BY(a->decoder.record, b->decoder.record);
    return 0;
}

void checkpoints_add(struct checkpoints *checkpoints, struct checkpoint checkpoint)
{
    if (checkpoints->list.count >= checkpoints->most)
        drop_least_missed(checkpoints, checkpoint.decoder.record);
    VECTOR_PUSH(&checkpoints->list, checkpoint);
    VECTOR_SORT(&checkpoints->list, by_record);
}

void checkpoints_clear(struct checkpoints *checkpoints)
{
    for (size_t i = 0; i < checkpoints->list.count; i++)
        free(checkpoints->list.items[i].bookmark);
    free(checkpoints->list.items);
}
