#include "reader_seek_points.h"

#include <stdlib.h>
#include <string.h>

enum {
    SPACING_RECORDS = 256 * 1024 /* a few milliseconds of reading */
};

static size_t count_before(const struct reader_seek_points *reader_points,
                           struct seek_target target)
{
    size_t count = 0;
    while (count < reader_points->list.count &&
           decoder_is_before(&reader_points->list.items[count].decoder, target))
        count++;
    return count;
}

const struct seek_point *reader_seek_points_before(const struct reader_seek_points *reader_points,
                                                   struct seek_target target)
{
    size_t count = count_before(reader_points, target);
    return count > 0 ? &reader_points->list.items[count - 1] : NULL;
}

bool reader_seek_points_want(const struct reader_seek_points *reader_points, uint64_t record)
{
    const struct seek_point *before =
        reader_seek_points_before(reader_points, (struct seek_target){ SEEK_RECORD, record + 1 });
    return reader_points->most > 0 &&
           record - (before ? before->decoder.record : 0) >= SPACING_RECORDS;
}

/* The hole that a seek point would leave, over its distance from the reader, is what it is worth.
 */
static void drop_least_missed(struct reader_seek_points *reader_points, uint64_t record)
{
    struct seek_point *items = reader_points->list.items;
    size_t count = reader_points->list.count;
    size_t least = 0;
    double min_worth = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t own = items[i].decoder.record;
        uint64_t hole = (i + 1 < count ? items[i + 1].decoder.record : max_u64(own, record)) -
                        (i > 0 ? items[i - 1].decoder.record : 0);
        double worth = (double)hole / (double)(max_u64(own, record) - min_u64(own, record) + 1);
        if (i == 0 || worth < min_worth) {
            least = i;
            min_worth = worth;
        }
    }
    free(items[least].codec_state);
    memmove(&items[least], &items[least + 1],
            (--reader_points->list.count - least) * sizeof *items);
}

static int by_record(const void *left, const void *right)
{
    const struct seek_point *a = left;
    const struct seek_point *b = right;
    ORDER_BY(a->decoder.record, b->decoder.record);
    return 0;
}

void reader_seek_points_add(struct reader_seek_points *reader_points, struct seek_point seek_point)
{
    if (reader_points->list.count >= reader_points->most)
        drop_least_missed(reader_points, seek_point.decoder.record);
    VECTOR_PUSH(&reader_points->list, seek_point);
    VECTOR_SORT(&reader_points->list, by_record);
}

void reader_seek_points_clear(struct reader_seek_points *reader_points)
{
    for (size_t i = 0; i < reader_points->list.count; i++)
        free(reader_points->list.items[i].codec_state);
    free(reader_points->list.items);
}
