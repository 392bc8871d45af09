/* Reads a capture's events as records, in order of time.
 *
 * An event's number is known only by merging all before it. An event table does that as far as it
 * is asked to. A shared table keeps the events in pages, so that they are merged once for all
 * readers on all threads. An unshared one keeps none, and starts over in order to go back. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "capture.h"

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

    /* Only the thread that has set `is_merging` uses these. */
    struct strings strings;
    struct event_sink sink;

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
        event_sink_close(&table->sink);
        table_free(table->rows);
        pager_free(table->pager);
    }
    strings_clear(&table->strings);
    pthread_cond_destroy(&table->merged);
    pthread_mutex_destroy(&table->lock);
    free(table->problem);
    free(table);
}

static void open_sink(struct event_table *table)
{
    event_sink_open(&table->sink, table->capture, table->pager, &table->strings,
                    table->is_shared ? DETAIL_STACKS : DETAIL_RECORDS);
}

/* Opens a table for one more reader. The first sets how much memory its pages may take. */
static void event_table_open(struct event_table *table, uint64_t memory)
{
    pthread_mutex_lock(&table->lock);
    if (!table->pager) {
        for (size_t i = 0; i < table->capture->files.count; i++)
            table->bytes += table->capture->files.items[i].size;
        table->pager = pager_new(max_u64(memory, MIN_PAGER_BYTES));
        if (table->is_shared)
            table->rows = table_new(table->pager, sizeof(struct kernel_event));
        open_sink(table);
    }
    pthread_mutex_unlock(&table->lock);
}

/* Reads on after sorter_next has run dry. Returns false at the end. */
static bool read_more(struct event_sink *sink)
{
    if (sink->has_ended)
        return false;
    event_sink_read(sink);
    sorter_admit(sink->sorter);
    return true;
}

/* Returns the next record that is due without reading on, or NULL. */
static const struct kernel_event *next_due(struct event_table *table)
{
    struct kernel_event *event;
    while ((event = sorter_next(table->sink.sorter)) && !event_is_record(event))
        continue;
    if (event)
        chains_collect_trailing(table->sink.chains, event);
    return event;
}

/* Merges at most `most` records, or else parses a few more. It is called with the lock and releases
 * it meanwhile, so that a long seek holds up no reader of earlier records. */
static void merge_batch(struct event_table *table, uint64_t most)
{
    table->is_merging = true;
    pthread_mutex_unlock(&table->lock);
    uint64_t count = 0;
    for (const struct kernel_event *event; count < most && (event = next_due(table)); count++) {
        if (table->rows)
            table_append(table->rows, event);
    }
    bool has_ended = count == 0 && !read_more(&table->sink);
    pthread_mutex_lock(&table->lock);
    table->is_merging = false;
    table->has_ended = has_ended;
    table->count += count;
    table->bytes_read = table->sink.bytes_read;
    pthread_cond_broadcast(&table->merged);
}

static void start_over(struct event_table *table)
{
    event_sink_close(&table->sink);
    open_sink(table);
    table->count = 0;
    table->has_ended = false;
}

/* Merges until so many records have come, and sets `*count` to how many of them there are. Returns
 * false if that was cancelled. */
static bool event_table_seek(struct event_table *table, uint64_t *count,
                             struct progress_cb progress)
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

/* Reads the next record of an unshared table, which has one reader and so needs no lock. */
static bool read_unshared(struct event_table *table, struct kernel_event *event)
{
    const struct kernel_event *due;
    while (!(due = next_due(table))) {
        if (!read_more(&table->sink))
            return false;
    }
    *event = *due;
    table->count++;
    return true;
}

/* Reads the event after the first `count`, which event_table_seek or the latest read has reached.
 * Returns false at the end. */
static bool event_table_read(struct event_table *table, uint64_t count, struct kernel_event *event)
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

struct capture_reader {
    struct reader base;
    struct event_table *table; /* the capture's, or for a single pass its own */
    uint64_t number;           /* of the latest record that it has passed */
    struct kernel_event event; /* of the latest that it has delivered */
};

static void close_reader(struct reader *base)
{
    struct capture_reader *reader = (struct capture_reader *)base;
    const struct capture *capture = base->trace->detail;
    if (reader->table != capture->events)
        event_table_free(reader->table);
    free(reader);
}

static bool seek_record(struct reader *base, struct seek_target target, struct progress_cb progress)
{
    struct capture_reader *reader = (struct capture_reader *)base;
    reader->number = target.unit == SEEK_RECORD ? sat_sub(target.ordinal, 1) : 0;
    return event_table_seek(reader->table, &reader->number, progress);
}

static bool next_record(struct reader *base, struct record *record)
{
    static const enum record_kind kinds[] = {
        [EVENT_SWITCH] = RECORD_SWITCH,       [EVENT_SWITCH_OUT] = RECORD_SWITCH_OUT,
        [EVENT_SWITCH_IN] = RECORD_SWITCH_IN, [EVENT_WAKE] = RECORD_WAKE_UP,
        [EVENT_MIGRATE] = RECORD_MIGRATION,   [EVENT_RUNTIME] = RECORD_RUNTIME,
        [EVENT_SAMPLE] = RECORD_SAMPLE,       [EVENT_OTHER] = RECORD_EVENT,
    };
    struct capture_reader *reader = (struct capture_reader *)base;
    const struct kernel_event *event = &reader->event;
    if (!event_table_read(reader->table, reader->number, &reader->event))
        return false;
    record_init(record, kinds[event->kind], ++reader->number);
    record->tid = event->kind <= EVENT_SWITCH_IN ? event->task_tid : event->tid;
    record->other_tid = event->kind == EVENT_SWITCH ? event->next_tid : event->task_tid;
    record->pc = event->kind == EVENT_SAMPLE ? event->ip : UNKNOWN;
    record->timestamp = event->time;
    record->cpu = event->cpu;
    return true;
}

static uint64_t tell_record(const struct reader *base)
{
    return ((const struct capture_reader *)base)->number;
}

/* Returns the first damage that merging has met, or NULL. */
static const char *first_problem(const struct reader *base)
{
    struct event_table *table = ((const struct capture_reader *)base)->table;
    const struct findings *findings = &table->sink.findings;
    pthread_mutex_lock(&table->lock);
    for (size_t i = 0; !table->is_merging && !table->problem && i < findings->count; i++) {
        if (check_is_damage(findings->items[i].check))
            table->problem = memory_string(findings->items[i].message);
    }
    const char *problem = table->problem;
    pthread_mutex_unlock(&table->lock);
    return problem;
}

/* Appends an event's fields, in few calls, since a search formats every record. */
static void append_fields(struct str512 *text, const struct event_sink *sink,
                          const struct kernel_event *event)
{
    const char *comm = strings_get(sink->strings, event->comm);
    switch (event->kind) {
    case EVENT_SWITCH:
        str512_append(text, "%s:%d [%d] %s ==> %s:%d [%d]", comm, event->prev_tid, event->prio,
                      strings_get(sink->strings, event->prev_state),
                      strings_get(sink->strings, event->next_comm), event->next_tid,
                      event->next_prio);
        break;
    case EVENT_SWITCH_OUT:
        str512_append(text, "out%s", event->flags & EVENT_RUNNABLE ? ", preempted" : "");
        break;
    case EVENT_SWITCH_IN:
        str512_append(text, "in");
        break;
    case EVENT_WAKE:
        str512_append(text, "%s:%d [%d] for cpu %s", comm, event->task_tid, event->prio,
                      text_id(event->target_cpu).text);
        break;
    case EVENT_MIGRATE:
        str512_append(text, "%s:%d from cpu %s to %s", comm, event->task_tid,
                      text_id((int64_t)event->orig_cpu).text, text_id(event->target_cpu).text);
        break;
    case EVENT_RUNTIME:
        str512_append(text, "%s:%d ran %" PRIu64 " ns", comm, event->task_tid, event->runtime_ns);
        break;
    case EVENT_SAMPLE:
        str512_append(text, event->ip == UNKNOWN ? "sample" : "sample @ 0x%" PRIx64, event->ip);
        break;
    default:
        str512_append(text, "%s", event_sink_text(sink, event->text_id).text);
    }
}

static struct str512 record_text(const struct reader *base, const struct record *record)
{
    const struct capture_reader *reader = (const struct capture_reader *)base;
    const struct event_sink *sink = &reader->table->sink;
    const char *type = strings_get(sink->strings, reader->event.type_name);
    struct str512 text = record->cpu == NO_ID
                             ? str512_printf("%s ", type)
                             : str512_printf("[%03" PRId32 "] %s ", record->cpu, type);
    append_fields(&text, sink, &reader->event);
    if (reader->event.flags & EVENT_LATE)
        str512_append(&text, "  (late)");
    return text;
}

static const struct reader_ops reader_ops = {
    .close = close_reader,
    .seek = seek_record,
    .next = next_record,
    .tell = tell_record,
    .text = record_text,
    .problem = first_problem,
};

struct reader *capture_reader_open(const struct trace *trace, uint32_t stream, uint64_t memory)
{
    const struct capture *capture = trace->detail;
    struct capture_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->base = (struct reader){ &reader_ops, trace, stream };
    reader->table = memory > 0 ? capture->events : event_table_new(capture, false);
    event_table_open(reader->table, memory);
    return &reader->base;
}
