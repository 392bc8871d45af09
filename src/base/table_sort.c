/* An external merge sort: stretches that fit in memory are sorted in place, then merged up to
 * FAN_IN at a time. A table that is in order already, as most of ours are, costs one read. */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "weft/memory.h"
#include "weft/number.h"
#include "weft/table.h"

enum {
    FAN_IN = 64,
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
    size_t count = (size_t)lesser(feed->end - feed->next, BATCH_BYTES / row_size);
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

static bool is_sorted(const struct table *table, compare_rows *compare)
{
    alignas(max_align_t) unsigned char previous[TABLE_MAX_ROW_BYTES];
    struct feed feed;
    feed_start(&feed, table, 0, table_count(table));
    while (feed.row) {
        memcpy(previous, feed.row, table_row_size(table));
        feed_advance(&feed);
        if (feed.row && compare(previous, feed.row) > 0)
            return false;
    }
    return true;
}

static void sort_stretches(struct table *table, uint64_t stretch, compare_rows *compare)
{
    void *rows = memory_resize(NULL, (size_t)stretch, table_row_size(table));
    for (uint64_t first = 0; first < table_count(table); first += stretch) {
        size_t count = (size_t)lesser(stretch, table_count(table) - first);
        table_read(table, first, count, rows);
        qsort(rows, count, table_row_size(table), compare);
        table_write(table, first, count, rows);
    }
    free(rows);
}

static void sift_down(struct feed **heap, size_t count, size_t parent, compare_rows *compare)
{
    for (size_t child; (child = parent * 2 + 1) < count; parent = child) {
        if (child + 1 < count && compare(heap[child + 1]->row, heap[child]->row) < 0)
            child++;
        if (compare(heap[parent]->row, heap[child]->row) <= 0)
            return;
        struct feed *swapped = heap[parent];
        heap[parent] = heap[child];
        heap[child] = swapped;
    }
}

/* Merges the sorted stretches of [first, end) onto the end of `merged`. */
static void merge(const struct table *table, uint64_t first, uint64_t end, uint64_t stretch,
                  compare_rows *compare, struct table *merged)
{
    struct feed *feeds = memory_resize(NULL, FAN_IN, sizeof *feeds);
    struct feed *heap[FAN_IN];
    size_t count = 0;
    for (; first < end; first += stretch, count++) {
        heap[count] = &feeds[count];
        feed_start(heap[count], table, first, lesser(first + stretch, end));
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i, compare);
    while (count > 0) {
        table_append(merged, heap[0]->row);
        feed_advance(heap[0]);
        if (!heap[0]->row)
            heap[0] = heap[--count];
        sift_down(heap, count, 0, compare);
    }
    free(feeds);
}

void table_sort(struct table *table, compare_rows *compare)
{
    if (is_sorted(table, compare))
        return;
    uint64_t count = table_count(table);
    uint64_t stretch = lesser(count, pager_budget(table_pager(table)) / 4 / table_row_size(table));
    sort_stretches(table, stretch, compare);

    struct table *merged = table_new(table_pager(table), table_row_size(table));
    for (; stretch < count; stretch *= FAN_IN) {
        for (uint64_t first = 0; first < count; first += stretch * FAN_IN)
            merge(table, first, lesser(first + stretch * FAN_IN, count), stretch, compare, merged);
        table_exchange(table, merged);
        table_truncate(merged, 0);
    }
    table_free(merged);
}
