/* There is only one block in memory, however many cpus there are. Each cpu's buffer has a short
 * queue of decoded events, and reads its block again if that did not all fit. */
#include "dat_events.h"

#include <stdlib.h>
#include <string.h>

#include "../tracepoints.h"
#include "dat_builtins.h"
#include "dat_pages.h"
#include "duplicates.h"
#include "weft/base/heap.h"

enum {
    EVENTS_PER_ROUND = 4096,
    QUEUE_BYTES = 2 << 20, /* of all queues together */
    MIN_QUEUE_EVENTS = 4,
    MAX_QUEUE_EVENTS = 2048,
    COMMON_BYTES = 8, /* u16 type | u8 flags | u8 preempt count | s32 tid */
    MAX_SECONDS_AFTER_STATISTICS = 60,
};

struct cpu_stream {
    uint32_t instance;
    int32_t cpu;
    struct dat_extent rest;
    struct dat_extent block; /* from the start of the current block on */
    struct page_walk walk;
    bool is_in_block;
    uint64_t latest_timestamp; /* 0 before the first event */

    const struct dat_statistics *statistics; /* or NULL */
    uint64_t hole;                           /* events lost before the next one, or UNKNOWN */
    uint64_t reported_lost;                  /* by all pages so far, or UNKNOWN */

    struct kernel_event *queue;
    size_t queued, taken;
};

struct event_type {
    struct tracepoint tracepoint;
    struct builtin_type builtin;
    size_t min_size;
    bool is_known;
};

struct dat_events {
    struct dat_file *file;
    const struct dat_layout *layout;
    struct event_sink *sink;
    struct tep_handle *formats;
    struct dat_builtins *builtins;
    struct map types; /* by their ids */
    VECTOR(struct cpu_stream) streams;
    VECTOR(struct cpu_stream *) heap; /* of those with queued events */
    size_t queue_size;
    bool has_several_instances;
    bool has_clock_in_ns;     /* in the pages, before any conversion */
    struct map recent_events; /* for is_duplicate_event */
};

static struct str64 stream_name(const struct dat_events *events, const struct cpu_stream *stream)
{
    const char *instance = events->layout->instances.items[stream->instance].name.text;
    return str64_printf("cpu %d%s%s", stream->cpu, *instance ? " in the instance " : "", instance);
}

static void report_page(struct dat_events *events, const struct cpu_stream *stream,
                        enum check check, const char *cause)
{
    dat_report(events->file, check, "%s of %s %s byte %s %s",
               stream->block.is_compressed ? "a page" : "the page",
               stream_name(events, stream).text,
               stream->block.is_compressed ? "in the chunk at" : "at",
               text_count(stream->block.offset).text, cause);
}

static void skip_damaged_page(struct dat_events *events, struct cpu_stream *stream,
                              const char *cause)
{
    report_page(events, stream, CHECK_BAD_RECORD,
                str512_printf("%s, so events are missing", cause).text);
    page_walk_skip(&stream->walk);
    stream->hole = UNKNOWN;
}

static struct event_type *type_of(struct dat_events *events, uint64_t id)
{
    bool added;
    struct event_type *type = map_get_or_add(&events->types, id, &added);
    char *const *text = added ? map_find(&events->layout->formats, id) : NULL;
    if (!text)
        return type;
    tracepoint_formats_add(events->formats, *text, strlen(*text), "trace");
    struct tep_event *format = tep_find_event(events->formats, (int)id);
    if (!format)
        return type;
    type->is_known = true;
    type->tracepoint = tracepoint_of(format, events->sink->strings);
    type->builtin = builtin_type_of(format);
    type->tracepoint.has_own_text = type->builtin.kind != BUILTIN_NONE;
    if (type->tracepoint.kind != event_kind_by_name(format->name))
        dat_report(events->file, CHECK_UNKNOWN_RECORD,
                   "its format of %s lacks the usual fields, so those events are only listed",
                   format->name);
    for (size_t i = 0; i < FIELD_ROLES && type->tracepoint.kind != EVENT_OTHER; i++) {
        const struct field *field = &type->tracepoint.fields[i];
        type->min_size = (size_t)max_u64(type->min_size, (uint64_t)field->offset + field->size);
    }
    return type;
}

/* Queues the event, and before it the hole that it ends. */
static void queue_event(struct dat_events *events, struct cpu_stream *stream,
                        const struct page_entry *entry)
{
    struct event_type *type = NULL;
    uint64_t id = 0;
    if (entry->size >= COMMON_BYTES) {
        id = dat_number(events->file, entry->payload, 2);
        type = type_of(events, id);
    }
    if (!type || entry->size < type->min_size) {
        skip_damaged_page(events, stream, "has an event that is shorter than its format");
        return;
    }
    if (!type->is_known) {
        report_page(events, stream, CHECK_UNKNOWN_RECORD,
                    str512_printf("has an event of type %d, whose format is missing or damaged, so "
                                  "it is skipped",
                                  (int)id)
                        .text);
        return;
    }
    uint64_t time = dat_clock_time(&events->layout->clock, stream->cpu, stream->walk.timestamp);
    if (stream->hole > 0)
        stream->queue[stream->queued++] = event_lost(stream->cpu, time, stream->hole);
    stream->hole = 0;
    stream->latest_timestamp = stream->walk.timestamp;
    struct kernel_event *event = &stream->queue[stream->queued++];
    *event = event_blank(EVENT_OTHER);
    event->time = time;
    event->cpu = stream->cpu;
    event->tid = (int32_t)dat_number(events->file, entry->payload + 4, 4);
    tracepoint_decode(&type->tracepoint, entry->payload, entry->size, events->sink, event);
    if (type->builtin.kind != BUILTIN_NONE)
        dat_builtins_decode(events->builtins, &type->builtin, entry->payload, entry->size, event);
}

/* Returns true if a page's time jumps past the end of the recording, which is the only sign that it
 * is damaged. A buffer that has outlived a reboot is later than its statistics from the start, and
 * does not jump. */
static bool jumps_past_the_end(const struct dat_events *events, const struct cpu_stream *stream)
{
    if (!stream->statistics || stream->statistics->now_seconds == 0 || !events->has_clock_in_ns)
        return false;
    uint64_t end = stream->statistics->now_seconds;
    uint64_t before = stream->latest_timestamp > 0 ? stream->latest_timestamp / NS_PER_SECOND
                                                   : stream->statistics->oldest_seconds;
    return before <= end &&
           stream->walk.timestamp / NS_PER_SECOND > sat_add(end, MAX_SECONDS_AFTER_STATISTICS);
}

static void start_page(struct dat_events *events, struct cpu_stream *stream, uint64_t lost)
{
    const struct dat_statistics *statistics = stream->statistics;
    /* If nothing had been read yet, all that was overwritten came before the first page. */
    if (statistics && statistics->read == 0 && statistics->overwritten > 0 &&
        stream->latest_timestamp == 0 && stream->reported_lost == 0 &&
        (lost == 0 || lost == UNKNOWN))
        lost = statistics->overwritten;
    stream->hole = sum_if_known(stream->hole, lost);
    stream->reported_lost = sum_if_known(stream->reported_lost, lost);
    if (jumps_past_the_end(events, stream))
        skip_damaged_page(events, stream, "has a time after the end of the recording");
}

/* Puts the stream's current or next block into memory. Returns false if it has no more. */
static bool load_block(struct dat_events *events, struct cpu_stream *stream)
{
    struct dat_file *file = events->file;
    if (stream->is_in_block && file->block_offset == stream->block.offset)
        return true;
    struct str64 name = { "" };
    if (stream->rest.is_compressed)
        name = stream_name(events, stream);
    if (stream->is_in_block) {
        struct dat_extent again = stream->block;
        if (dat_read_block(file, &again, name.text) == DAT_BLOCK_READ &&
            file->block.size >= stream->walk.next_page)
            return true;
        stream->hole = UNKNOWN;
    }
    enum dat_block_status status;
    do {
        stream->block = stream->rest;
        status = dat_read_block(file, &stream->rest, name.text);
        events->sink->bytes_read += stream->rest.offset - stream->block.offset;
        if (status == DAT_BLOCK_DAMAGED)
            stream->hole = UNKNOWN;
    } while (status == DAT_BLOCK_DAMAGED);
    stream->walk = (struct page_walk){ .page_size = stream->rest.page_size,
                                       .long_size = events->layout->long_size };
    stream->is_in_block = status == DAT_BLOCK_READ;
    return stream->is_in_block;
}

static void walk_block(struct dat_events *events, struct cpu_stream *stream)
{
    while (stream->is_in_block && stream->queued + 2 <= events->queue_size) {
        struct page_entry entry;
        enum page_step step = page_walk_next(&stream->walk, events->file, &entry);
        if (step == PAGE_EVENT)
            queue_event(events, stream, &entry);
        else if (step == PAGE_STARTS)
            start_page(events, stream, entry.lost);
        else if (step == PAGE_DAMAGED)
            skip_damaged_page(events, stream, entry.cause);
        else if (step == PAGE_CUT && (!stream->rest.is_cut || stream->rest.is_compressed))
            skip_damaged_page(events, stream, "is not whole");
        else if (step == PAGE_NO_MORE)
            stream->is_in_block = false;
    }
}

/* Decodes a stream's next events. Returns false if it has no more. */
static bool fill_queue(struct dat_events *events, struct cpu_stream *stream)
{
    stream->queued = stream->taken = 0;
    while (stream->queued == 0 && load_block(events, stream))
        walk_block(events, stream);
    return stream->queued > 0;
}

/* Orders streams by the time of their next event, and then by cpu. */
static bool precedes(const void *left, const void *right, const void *context)
{
    const struct cpu_stream *a = *(const struct cpu_stream *const *)left;
    const struct cpu_stream *b = *(const struct cpu_stream *const *)right;
    uint64_t a_time = a->queue[a->taken].time;
    uint64_t b_time = b->queue[b->taken].time;
    (void)context;
    if (a_time != b_time)
        return a_time < b_time;
    return a->cpu != b->cpu ? a->cpu < b->cpu : a < b;
}

static void sift_down(struct dat_events *events, size_t hole, struct cpu_stream *stream)
{
    hole = heap_sink(events->heap.items, events->heap.count, hole, &stream,
                     (struct heap_order){ sizeof(struct cpu_stream *), precedes, NULL });
    events->heap.items[hole] = stream;
}

static int compare_locations(const void *left, const void *right)
{
    const struct cpu_stream *a = left;
    const struct cpu_stream *b = right;
    ORDER_BY(a->rest.offset, b->rest.offset);
    ORDER_BY(a->rest.end, b->rest.end);
    ORDER_BY(a->instance, b->instance);
    ORDER_BY(a->cpu, b->cpu);
    return 0;
}

/* Sorts the streams by offset and ends any overlap, so that a damaged table does not give one cpu's
 * events to another too. */
static void separate_streams(struct dat_events *events)
{
    struct cpu_stream *before = NULL;
    VECTOR_SORT(&events->streams, compare_locations);
    for (size_t i = 0; i < events->streams.count; i++) {
        struct cpu_stream *stream = &events->streams.items[i];
        if (stream->rest.offset == stream->rest.end)
            continue;
        if (before && before->rest.end > stream->rest.offset) {
            dat_report(events->file, CHECK_BAD_RECORD,
                       "its table of cpus gives the data at byte %s to both %s and %s",
                       text_count(stream->rest.offset).text, stream_name(events, before).text,
                       stream_name(events, stream).text);
            before->rest.end = stream->rest.offset;
        }
        before = stream;
    }
}

/* Reports data that the table of cpus leaves out. An instance's cpus follow each other, with only
 * zeros up to the next page between them. In version 6 the last one ends the file. */
static void find_unlisted_pages(struct dat_events *events)
{
    for (size_t i = 0; i < events->streams.count; i++) {
        const struct cpu_stream *stream = &events->streams.items[i];
        bool is_last = i + 1 == events->streams.count;
        if (stream->rest.end == 0 ||
            (is_last ? events->layout->version != 6 || events->layout->instances.count > 1
                     : stream[1].instance != stream->instance))
            continue;
        uint64_t next = is_last ? events->file->size : stream[1].rest.offset;
        struct dat_cursor gap = dat_cursor_at(events->file, stream->rest.end);
        if (sat_sub(next, stream->rest.end) >= stream->rest.page_size &&
            dat_take_number(&gap, 8) != 0)
            dat_report(events->file, CHECK_BAD_RECORD,
                       "its table of cpus leaves out the data at byte %s, after that of %s",
                       text_count(stream->rest.end).text, stream_name(events, stream).text);
    }
}

static void attach_statistics(struct dat_events *events)
{
    const struct dat_layout *layout = events->layout;
    struct map by_buffer = { .value_size = sizeof(const struct dat_statistics *) };
    for (size_t i = 0; i < layout->statistics.count; i++) {
        const struct dat_statistics *statistics = &layout->statistics.items[i];
        uint64_t instance = dat_layout_find_instance(layout, statistics->instance.text);
        *(const struct dat_statistics **)map_get_or_add(
            &by_buffer, instance << 32 | (uint32_t)statistics->cpu, NULL) = statistics;
    }
    for (size_t i = 0; i < events->streams.count; i++) {
        struct cpu_stream *stream = &events->streams.items[i];
        const struct dat_statistics **found =
            map_find(&by_buffer, (uint64_t)stream->instance << 32 | (uint32_t)stream->cpu);
        stream->statistics = found ? *found : NULL;
    }
    map_clear(&by_buffer);
}

static void add_streams(struct dat_events *events)
{
    const struct dat_layout *layout = events->layout;
    const char *clock = layout->main_clock.text;
    for (size_t i = 0; i < layout->buffers.count; i++) {
        const struct dat_cpu_buffer *buffer = &layout->buffers.items[i];
        const struct dat_instance *instance = &layout->instances.items[buffer->instance];
        if (dat_clocks_agree(instance->clock.text, clock))
            VECTOR_PUSH(&events->streams, (struct cpu_stream){ .instance = buffer->instance,
                                                               .cpu = buffer->cpu,
                                                               .rest = buffer->extent });
        else if (buffer->extent.offset < buffer->extent.end)
            dat_report(events->file, CHECK_UNKNOWN_RECORD,
                       "the %s%s is skipped, since its clock is %s and the other events' is %s",
                       *instance->name.text ? "instance " : "top instance", instance->name.text,
                       instance->clock.text, clock);
    }
}

struct dat_events *dat_events_new(struct dat_file *file, const struct dat_layout *layout)
{
    struct dat_events *events = memory_zeroed(1, sizeof *events);
    events->file = file;
    events->layout = layout;
    events->sink = file->sink;
    events->sink->reports_loss = true;
    event_sink_expect_trailing_chains(events->sink);
    events->builtins = dat_builtins_new(file, layout);
    events->types.value_size = sizeof(struct event_type);
    events->formats = tracepoint_formats_new((int)layout->long_size, file->is_big_endian);
    events->has_clock_in_ns = dat_clock_is_in_ns(layout->main_clock.text);
    add_streams(events);
    separate_streams(events);
    find_unlisted_pages(events);
    attach_statistics(events);
    size_t share = QUEUE_BYTES / sizeof(struct kernel_event) / (events->streams.count + 1);
    events->queue_size = (size_t)min_u64(max_u64(share, MIN_QUEUE_EVENTS), MAX_QUEUE_EVENTS);
    for (size_t i = 0; i < events->streams.count; i++) {
        struct cpu_stream *stream = &events->streams.items[i];
        stream->queue = memory_resize(NULL, events->queue_size, sizeof *stream->queue);
        if (!fill_queue(events, stream))
            continue;
        VECTOR_PUSH(&events->heap, stream);
        events->has_several_instances |= stream->instance != events->heap.items[0]->instance;
    }
    for (size_t i = events->heap.count / 2; i-- > 0;)
        sift_down(events, i, events->heap.items[i]);
    return events;
}

void dat_events_free(struct dat_events *events)
{
    if (!events)
        return;
    for (size_t i = 0; i < events->streams.count; i++)
        free(events->streams.items[i].queue);
    free(events->streams.items);
    free(events->heap.items);
    map_clear(&events->types);
    map_clear(&events->recent_events);
    dat_builtins_free(events->builtins);
    tep_free(events->formats);
    free(events);
}

/* Adds the holes that no event ends: a cut or damaged tail, and what only the statistics count.
 * Pages count the overwritten events too, but not the dropped ones. */
static void add_last_holes(struct dat_events *events)
{
    for (size_t i = 0; i < events->streams.count; i++) {
        const struct cpu_stream *stream = &events->streams.items[i];
        uint64_t count = stream->rest.is_cut ? UNKNOWN : stream->hole;
        if (stream->statistics) {
            count = sum_if_known(count, stream->statistics->dropped);
            count = sum_if_known(count,
                                 sat_sub(stream->statistics->overwritten, stream->reported_lost));
        }
        struct kernel_event loss = event_lost(stream->cpu, events->sink->newest, count);
        if (count > 0)
            sorter_add(events->sink->sorter, &loss);
    }
}

bool dat_events_advance(struct dat_events *events)
{
    struct event_sink *sink = events->sink;
    for (int i = 0; i < EVENTS_PER_ROUND && events->heap.count > 0; i++) {
        struct cpu_stream *stream = events->heap.items[0];
        struct kernel_event *event = &stream->queue[stream->taken++];
        if (!events->has_several_instances ||
            !is_duplicate_event(&events->recent_events, event, stream->instance))
            event_sink_add(sink, event, event->kind == EVENT_LOST ? 0 : sink->newest);
        if (stream->taken == stream->queued && !fill_queue(events, stream))
            stream = events->heap.items[--events->heap.count];
        sift_down(events, 0, stream);
    }
    if (events->heap.count == 0)
        add_last_holes(events);
    sorter_end_round(sink->sorter);
    return events->heap.count > 0;
}
