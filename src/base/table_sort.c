/* An external merge sort. Most of our tables are in order already, or are a few ordered stretches
 * end to end, and are merged as they are. In any other, stretches that fit in memory are sorted
 * first. */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "weft/base/heap.h"
#include "weft/base/memory.h"
#include "weft/base/number.h"
#include "weft/base/table.h"

enum {
    FAN_IN = 128,
    WORTHWHILE_ROWS = 32, /* in a stretch, on average, for two rounds of merging to beat a sort */
    BATCH_BYTES = 8192,
};

typedef int compare_rows(const void *left, const void *right);

/* Reads a range of a table, a batch of rows at a time. */
struct feed {
    alignas(max_align_t) unsigned char batch[BATCH_BYTES];
    const unsigned char *row; /* NULL at the end */
    const unsigned char *batch_end;
    const struct table *table;
    uint64_t next, end;
};

static void feed_advance(struct feed *feed)
{
    size_t row_size = table_row_size(feed->table);
    if (feed->row && feed->row + row_size < feed->batch_end) {
        feed->row += row_size;
        return;
    }
    size_t count = (size_t)min_u64(feed->end - feed->next, BATCH_BYTES / row_size);
    table_read(feed->table, feed->next, count, feed->batch);
    feed->next += count;
    feed->row = count > 0 ? feed->batch : NULL;
    feed->batch_end = feed->batch + count * row_size;
}

static void feed_start(struct feed *feed, const struct table *table, uint64_t first, uint64_t end)
{
    feed->table = table;
    feed->next = first;
    feed->end = end;
    feed->row = NULL;
    feed_advance(feed);
}

/* The row after each stretch. */
struct ends {
    uint64_t *items;
    size_t count;
    size_t capacity;
};

static bool are_worth_merging(const struct ends *ends)
{
    return ends->count <= FAN_IN || (ends->count <= (size_t)FAN_IN * FAN_IN &&
                                     ends->items[ends->count - 1] / ends->count >= WORTHWHILE_ROWS);
}

/* False if there are too many. */
static bool find_stretches(const struct table *table, compare_rows *compare, struct ends *ends)
{
    alignas(max_align_t) unsigned char previous[TABLE_MAX_ROW_BYTES];
    struct feed feed;
    feed_start(&feed, table, 0, table_count(table));
    for (uint64_t row = 1; feed.row; row++) {
        memcpy(previous, feed.row, table_row_size(table));
        feed_advance(&feed);
        if (feed.row && compare(previous, feed.row) <= 0)
            continue;
        VECTOR_PUSH(ends, row);
        if (!are_worth_merging(ends))
            return false;
    }
    return true;
}

static void sort_stretches(struct table *table, compare_rows *compare, struct ends *ends)
{
    uint64_t most = pager_budget(table_pager(table)) / 4 / table_row_size(table);
    void *rows =
        memory_resize(NULL, (size_t)min_u64(most, table_count(table)), table_row_size(table));
    ends->count = 0;
    for (uint64_t first = 0; first < table_count(table); first += most) {
        size_t count = (size_t)min_u64(most, table_count(table) - first);
        table_read(table, first, count, rows);
        qsort(rows, count, table_row_size(table), compare);
        table_write(table, first, count, rows);
        VECTOR_PUSH(ends, first + count);
    }
    free(rows);
}

static bool precedes(const void *a, const void *b, const void *compare)
{
    return (*(compare_rows *const *)compare)((*(struct feed *const *)a)->row,
                                             (*(struct feed *const *)b)->row) < 0;
}

static void sink(struct feed **heap, size_t count, size_t hole, compare_rows *compare)
{
    struct feed *feed = heap[hole];
    heap_sink((void *)heap, count, hole, (const void *)&feed,
              (struct heap_order){ sizeof(struct feed *), precedes, (const void *)&compare });
}

/* Merges the stretches that follow the rows of `merged` onto its end. */
static void merge(const struct table *table, const uint64_t *ends, size_t count,
                  compare_rows *compare, struct table *merged)
{
    struct feed *feeds = memory_resize(NULL, count, sizeof *feeds);
    struct feed *heap[FAN_IN];
    for (size_t i = 0; i < count; i++) {
        heap[i] = &feeds[i];
        feed_start(heap[i], table, i > 0 ? ends[i - 1] : table_count(merged), ends[i]);
    }
    for (size_t i = count / 2; i-- > 0;)
        sink(heap, count, i, compare);
    while (count > 0) {
        table_append(merged, heap[0]->row);
        feed_advance(heap[0]);
        if (!heap[0]->row)
            heap[0] = heap[--count];
        sink(heap, count, 0, compare);
    }
    free(feeds);
}

void table_sort(struct table *table, compare_rows *compare)
{
    struct ends ends = { 0 };
    if (!find_stretches(table, compare, &ends))
        sort_stretches(table, compare, &ends);
    while (ends.count > 1) {
        struct table *merged = table_new(table_pager(table), table_row_size(table));
        size_t left = 0;
        for (size_t first = 0; first < ends.count; first += FAN_IN) {
            merge(table, ends.items + first, (size_t)min_u64(FAN_IN, ends.count - first), compare,
                  merged);
            ends.items[left++] = table_count(merged);
        }
        ends.count = left;
        table_exchange(table, merged);
        table_free(merged);
    }
    free(ends.items);
}
