#include "event_table.h"

#include <stdlib.h>

enum {
    MIN_PAGER_BYTES = 1 << 20,
    BATCH_EVENTS = 4096,
};

TABLE_OF(kernel_event)

struct event_table {
    const struct capture *capture;
    bool is_shared;
    uint64_t bytes;      /* of all its files */
    struct pager *pager; /* NULL until it is opened */
    struct table *rows;  /* NULL unless it is shared */

    /* For one thread at a time: the one that has set `is_merging`. */
    struct strings strings;
    struct event_stream events;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t merged;
    bool is_merging;
    bool has_ended;
    uint64_t count; /* of the records so far */
    uint64_t bytes_read;
    char *problem;
};

struct event_table *event_table_new(const struct capture *capture, bool is_shared)
{
    struct event_table *table = memory_zeroed(1, sizeof *table);
    table->capture = capture;
    table->is_shared = is_shared;
    pthread_mutex_init(&table->lock, NULL);
    pthread_cond_init(&table->merged, NULL);
    return table;
}

void event_table_free(struct event_table *table)
{
    if (table->pager) {
        event_stream_close(&table->events);
        table_free(table->rows);
        pager_free(table->pager);
    }
    strings_clear(&table->strings);
    pthread_cond_destroy(&table->merged);
    pthread_mutex_destroy(&table->lock);
    free(table->problem);
    free(table);
}

void event_table_open(struct event_table *table, uint64_t memory)
{
    pthread_mutex_lock(&table->lock);
    if (!table->pager) {
        for (size_t i = 0; i < table->capture->files.count; i++)
            table->bytes += table->capture->files.items[i].size;
        table->pager = pager_new(max_u64(memory, MIN_PAGER_BYTES));
        if (table->is_shared)
            table->rows = table_new(table->pager, sizeof(struct kernel_event));
        event_stream_open(&table->events, table->capture, table->pager, &table->strings, true);
    }
    pthread_mutex_unlock(&table->lock);
}

/* Returns the next record that is due without reading on, or NULL. */
static const struct kernel_event *next_due(struct event_table *table)
{
    const struct kernel_event *event;
    while ((event = sorter_next(table->events.sink.sorter)) && !event_is_record(event))
        continue;
    return event;
}

static void update_problem(struct event_table *table)
{
    const struct findings *findings = &table->events.sink.findings;
    for (size_t i = 0; i < findings->count && !table->problem; i++) {
        if (check_is_damage(findings->items[i].check))
            table->problem = memory_string(findings->items[i].message);
    }
}

/* Merges at most so many records, or else reads on a little. It is called with the lock, which it
 * lets go meanwhile, so that a long seek holds up no reader of earlier records. */
static void merge_batch(struct event_table *table, uint64_t most)
{
    table->is_merging = true;
    pthread_mutex_unlock(&table->lock);
    uint64_t count = 0;
    for (const struct kernel_event *event; count < most && (event = next_due(table)); count++) {
        if (table->rows)
            table_append(table->rows, event);
    }
    bool has_ended = count == 0 && !event_stream_advance(&table->events);
    pthread_mutex_lock(&table->lock);
    table->is_merging = false;
    table->has_ended = has_ended;
    table->count += count;
    table->bytes_read = table->events.sink.bytes_read;
    pthread_cond_broadcast(&table->merged);
}

static void start_over(struct event_table *table)
{
    event_stream_close(&table->events);
    event_stream_open(&table->events, table->capture, table->pager, &table->strings, true);
    table->count = 0;
    table->has_ended = false;
}

bool event_table_seek(struct event_table *table, uint64_t *count, struct progress_cb progress)
{
    bool is_wanted = true;
    pthread_mutex_lock(&table->lock);
    if (!table->is_shared && table->count > *count)
        start_over(table);
    while (is_wanted && table->count < *count && !table->has_ended) {
        if (table->is_merging)
            pthread_cond_wait(&table->merged, &table->lock);
        else
            merge_batch(table, table->is_shared ? BATCH_EVENTS
                                                : min_u64(BATCH_EVENTS, *count - table->count));
        uint64_t percent = max_u64(scale_u64(100, min_u64(table->count, *count), *count),
                                   scale_u64(100, table->bytes_read, max_u64(table->bytes, 1)));
        pthread_mutex_unlock(&table->lock);
        is_wanted = progress_report(progress, percent, 100);
        pthread_mutex_lock(&table->lock);
    }
    *count = min_u64(*count, table->count);
    pthread_mutex_unlock(&table->lock);
    return is_wanted;
}

/* An unshared table has one reader, and so needs no lock for each record. */
static bool read_unshared(struct event_table *table, struct kernel_event *event)
{
    const struct kernel_event *due;
    while (!(due = next_due(table))) {
        if (!event_stream_advance(&table->events))
            return false;
    }
    *event = *due;
    table->count++;
    return true;
}

bool event_table_read(struct event_table *table, uint64_t count, struct kernel_event *event)
{
    if (!table->is_shared)
        return read_unshared(table, event);
    uint64_t reached = count + 1;
    if (table_count(table->rows) < reached)
        event_table_seek(table, &reached, NO_PROGRESS_CB);
    if (reached > count)
        *event = kernel_event_at(table->rows, count);
    return reached > count;
}

const struct event_sink *event_table_sink(const struct event_table *table)
{
    return &table->events.sink;
}

const char *event_table_problem(struct event_table *table)
{
    pthread_mutex_lock(&table->lock);
    if (!table->is_merging)
        update_problem(table);
    const char *problem = table->problem;
    pthread_mutex_unlock(&table->lock);
    return problem;
}
