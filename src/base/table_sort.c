/* An external merge sort. Most of our tables are in order already, or are a few ordered runs
 * end to end, and are merged as they are. In any other, runs that fit in memory are sorted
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
    MIN_MEAN_RUN_ROWS = 32, /* in a run, on average, for two rounds of merging to beat a sort */
    BATCH_BYTES = 8192,
};

typedef int compare_rows(const void *left, const void *right);

/* Reads a range of a table, a batch of rows at a time. */
struct run_reader {
    alignas(max_align_t) unsigned char batch[BATCH_BYTES];
    const unsigned char *row; /* NULL at the end */
    const unsigned char *batch_end;
    const struct table *table;
    uint64_t next, end;
};

static void run_reader_next(struct run_reader *reader)
{
    size_t row_size = table_row_size(reader->table);
    if (reader->row && reader->row + row_size < reader->batch_end) {
        reader->row += row_size;
        return;
    }
    size_t count = (size_t)min_u64(reader->end - reader->next, BATCH_BYTES / row_size);
    table_read(reader->table, reader->next, count, reader->batch);
    reader->next += count;
    reader->row = count > 0 ? reader->batch : NULL;
    reader->batch_end = reader->batch + count * row_size;
}

static void run_reader_start(struct run_reader *reader, const struct table *table, uint64_t first,
                             uint64_t end)
{
    reader->table = table;
    reader->next = first;
    reader->end = end;
    reader->row = NULL;
    run_reader_next(reader);
}

/* The row after each sorted run. */
struct ends {
    uint64_t *items;
    size_t count;
    size_t capacity;
};

static bool are_worth_merging(const struct ends *ends)
{
    return ends->count <= FAN_IN ||
           (ends->count <= (size_t)FAN_IN * FAN_IN &&
            ends->items[ends->count - 1] / ends->count >= MIN_MEAN_RUN_ROWS);
}

/* Returns false if there are too many. */
static bool find_runs(const struct table *table, compare_rows *compare, struct ends *ends)
{
    alignas(max_align_t) unsigned char previous[TABLE_MAX_ROW_BYTES];
    struct run_reader reader;
    run_reader_start(&reader, table, 0, table_count(table));
    for (uint64_t row = 1; reader.row; row++) {
        memcpy(previous, reader.row, table_row_size(table));
        run_reader_next(&reader);
        if (reader.row && compare(previous, reader.row) <= 0)
            continue;
        VECTOR_PUSH(ends, row);
        if (!are_worth_merging(ends))
            return false;
    }
    return true;
}

static void sort_runs(struct table *table, compare_rows *compare, struct ends *ends)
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
    return (*(compare_rows *const *)compare)((*(struct run_reader *const *)a)->row,
                                             (*(struct run_reader *const *)b)->row) < 0;
}

static void sink(struct run_reader **heap, size_t count, size_t hole, compare_rows *compare)
{
    struct run_reader *reader = heap[hole];
    hole = heap_sink(
        (void *)heap, count, hole, (const void *)&reader,
        (struct heap_order){ sizeof(struct run_reader *), precedes, (const void *)&compare });
    heap[hole] = reader;
}

/* Merges the runs that follow the rows of `merged` onto its end. */
static void merge(const struct table *table, const uint64_t *ends, size_t count,
                  compare_rows *compare, struct table *merged)
{
    struct run_reader *readers = memory_resize(NULL, count, sizeof *readers);
    struct run_reader *heap[FAN_IN];
    for (size_t i = 0; i < count; i++) {
        heap[i] = &readers[i];
        run_reader_start(heap[i], table, i > 0 ? ends[i - 1] : table_count(merged), ends[i]);
    }
    for (size_t i = count / 2; i-- > 0;)
        sink(heap, count, i, compare);
    while (count > 0) {
        table_append(merged, heap[0]->row);
        run_reader_next(heap[0]);
        if (!heap[0]->row)
            heap[0] = heap[--count];
        sink(heap, count, 0, compare);
    }
    free(readers);
}

void table_sort(struct table *table, compare_rows *compare)
{
    struct ends ends = { 0 };
    if (!find_runs(table, compare, &ends))
        sort_runs(table, compare, &ends);
    while (ends.count > 1) {
        struct table *merged = table_new(table_pager(table), table_row_size(table));
        size_t left = 0;
        for (size_t first = 0; first < ends.count; first += FAN_IN) {
            merge(table, ends.items + first, (size_t)min_u64(FAN_IN, ends.count - first), compare,
                  merged);
            ends.items[left++] = table_count(merged);
        }
        ends.count = left;
        table_swap(table, merged);
        table_free(merged);
    }
    free(ends.items);
}
