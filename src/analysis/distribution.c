#include "weft/analysis/distribution.h"

#include "weft/base/memory.h"
#include "weft/base/number.h"

static int compare_samples(const void *left, const void *right)
{
    const struct duration_sample *a = left;
    const struct duration_sample *b = right;
    ORDER_BY(a->group, b->group);
    ORDER_BY(b->is_left_out, a->is_left_out);
    ORDER_BY(a->ticks, b->ticks);
    ORDER_BY(b->source, a->source);
    return 0;
}

/* Returns a percentile of the `count` samples before the row `end`. */
static uint64_t percentile(const struct table *samples, uint64_t end, uint64_t count,
                           unsigned percent)
{
    uint64_t rank = (count * percent + 99) / 100;
    return duration_sample_at(samples, end - count + rank - 1).ticks;
}

/* Sums up the group that starts at `*row`, and moves that past it. */
static struct distribution take_group(const struct table *samples, uint64_t *row)
{
    struct distribution result = EMPTY_DISTRIBUTION;
    uint64_t sum = 0;
    for (uint64_t first = *row; *row < table_count(samples); ++*row) {
        struct duration_sample sample = duration_sample_at(samples, *row);
        if (*row > first && sample.group != result.group)
            break;
        result.group = sample.group;
        result.source = sample.source;
        if (sample.is_left_out) {
            result.left_out++;
            result.longest_left_out = sample.ticks;
        } else {
            result.count++;
            result.total = sat_add(result.total, sample.ticks_in_scope);
            result.longest = sample.ticks;
            sum = sat_add(sum, sample.ticks);
        }
    }
    if (result.count > 0) {
        result.mean = sat_add(sum, result.count / 2) / result.count;
        result.p50 = percentile(samples, *row, result.count, 50);
        result.p99 = percentile(samples, *row, result.count, 99);
    }
    return result;
}

struct table *distributions_of(struct table *samples)
{
    struct table *distributions = table_new(table_pager(samples), sizeof(struct distribution));
    table_sort(samples, compare_samples);
    for (uint64_t row = 0; row < table_count(samples);) {
        struct distribution distribution = take_group(samples, &row);
        table_append(distributions, &distribution);
    }
    table_truncate(samples, 0);
    return distributions;
}
