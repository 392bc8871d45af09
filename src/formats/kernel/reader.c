/* An event's number is known only by merging all before it. So a reader does that as far as it is
 * asked to, and keeps what has come out in a paged table, from which it can go back. */
#include <inttypes.h>
#include <stdlib.h>

#include "capture.h"

TABLE_OF(kernel_event)

struct reader {
    struct pager *pager;
    struct strings strings;
    struct event_stream events;
    uint64_t bytes;     /* of all the files */
    struct table *past; /* NULL for a reader that only goes forwards */
    uint64_t merged;    /* records so far */
    uint64_t number;    /* of the latest that it has passed */
    struct kernel_event event;
};

struct reader *capture_reader_open(const struct trace *trace, uint32_t stream, uint64_t memory)
{
    enum {
        MIN_BYTES = 1 << 20
    };
    struct reader *reader = memory_zeroed(1, sizeof *reader);
    reader->pager = pager_new(max_u64(memory, MIN_BYTES));
    reader->bytes = trace->streams.items[stream].bytes;
    reader->past = memory > 0 ? table_new(reader->pager, sizeof(struct kernel_event)) : NULL;
    event_stream_open(&reader->events, trace->detail, reader->pager, &reader->strings, true);
    return reader;
}

void capture_reader_close(struct reader *reader)
{
    if (!reader)
        return;
    event_stream_close(&reader->events);
    strings_clear(&reader->strings);
    table_free(reader->past);
    pager_free(reader->pager);
    free(reader);
}

/* Takes the next record that is due, without reading on. */
static bool merge_record(struct reader *reader)
{
    const struct kernel_event *event;
    while ((event = sorter_next(reader->events.sink.sorter)) && !event_is_record(event))
        continue;
    if (!event)
        return false;
    reader->event = *event;
    reader->merged++;
    if (reader->past)
        table_append(reader->past, event);
    return true;
}

bool capture_reader_seek(struct reader *reader, struct seek_target target,
                         struct progress_cb progress)
{
    uint64_t before = target.unit == SEEK_RECORD ? sat_sub(target.ordinal, 1) : 0;
    if (!reader->past && reader->merged > before) {
        const struct capture *capture = reader->events.sink.capture;
        event_stream_close(&reader->events);
        event_stream_open(&reader->events, capture, reader->pager, &reader->strings, true);
        reader->merged = 0;
    }
    bool is_wanted = true;
    while (is_wanted && reader->merged < before) {
        bool has_merged = merge_record(reader);
        if (has_merged && reader->merged % HELD_EVENTS != 0)
            continue;
        if (!has_merged && !event_stream_advance(&reader->events))
            break;
        is_wanted =
            progress_report(progress,
                            max_u64(scale_u64(100, reader->merged, before),
                                    scale_u64(100, reader->events.sink.bytes_read, reader->bytes)),
                            100);
    }
    reader->number = min_u64(before, reader->merged);
    return is_wanted;
}

static struct record record_of(const struct kernel_event *event, uint64_t number)
{
    bool is_switch = event->kind <= EVENT_SWITCH_IN;
    int32_t concerned = event->kind == EVENT_SWITCH ? event->other : event->subject;
    return (struct record){
        .number = number,
        .instruction = UNKNOWN,
        .tid = is_switch ? event->subject : event->tid,
        .address = event->kind == EVENT_SAMPLE ? event->value : UNKNOWN,
        .timestamp = event->time,
        .class = is_switch                                                  ? RECORD_CPU
                 : event->kind == EVENT_WAKE || event->kind == EVENT_SAMPLE ? RECORD_INSTRUCTION
                                                                            : RECORD_DATA,
        .type = event->kind,
        .cpu = event->cpu,
        .other_tid = concerned,
    };
}

bool capture_reader_next(struct reader *reader, struct record *record)
{
    if (reader->number < reader->merged) {
        reader->event = kernel_event_at(reader->past, reader->number);
    } else {
        while (!merge_record(reader)) {
            if (!event_stream_advance(&reader->events))
                return false;
        }
    }
    *record = record_of(&reader->event, ++reader->number);
    return true;
}

uint64_t capture_reader_tell(const struct reader *reader)
{
    return reader->number;
}

const char *capture_reader_problem(const struct reader *reader)
{
    const struct findings *findings = &reader->events.sink.findings;
    for (size_t i = 0; i < findings->count; i++) {
        if (check_is_damage(findings->items[i].check))
            return findings->items[i].message;
    }
    return NULL;
}

const char *capture_record_type(const struct record *record)
{
    static const char *const types[] = {
        [EVENT_SWITCH] = "switch",       [EVENT_SWITCH_OUT] = "switch-out",
        [EVENT_SWITCH_IN] = "switch-in", [EVENT_WAKE] = "wake-up",
        [EVENT_MIGRATE] = "migration",   [EVENT_RUNTIME] = "runtime",
        [EVENT_SAMPLE] = "sample",       [EVENT_OTHER] = "event",
    };
    return types[record->type];
}

static struct str512 details_of(const struct event_sink *sink, const struct kernel_event *event)
{
    const struct strings *strings = sink->strings;
    struct str64 subject =
        str64_printf("%s:%" PRId32, strings_get(strings, event->subject_name), event->subject);
    switch (event->kind) {
    case EVENT_SWITCH:
        return str512_printf("%s [%d] %s ==> %s:%" PRId32 " [%d]", subject.text,
                             event->subject_priority, strings_get(strings, event->value),
                             strings_get(strings, event->other_name), event->other,
                             event->other_priority);
    case EVENT_SWITCH_OUT:
        return str512_printf("out%s", event->flags & EVENT_RUNNABLE ? ", preempted" : "");
    case EVENT_SWITCH_IN:
        return str512_printf("in");
    case EVENT_WAKE:
        return str512_printf("%s [%d] for cpu %s", subject.text, event->subject_priority,
                             text_id(event->other).text);
    case EVENT_MIGRATE:
        return str512_printf("%s from cpu %s to %s", subject.text,
                             text_id((int64_t)event->value).text, text_id(event->other).text);
    case EVENT_RUNTIME:
        return str512_printf("%s ran %" PRIu64 " ns", subject.text, event->value);
    case EVENT_SAMPLE:
        return event->value == UNKNOWN ? str512_printf("sample")
                                       : str512_printf("sample @ 0x%" PRIx64, event->value);
    default:
        return event_sink_text(sink, event->value);
    }
}

struct str512 capture_reader_text(const struct reader *reader)
{
    const struct event_sink *sink = &reader->events.sink;
    const struct kernel_event *event = &reader->event;
    struct str64 cpu =
        event->cpu == NO_ID ? str64_printf("%s", "") : str64_printf("[%03" PRId32 "] ", event->cpu);
    return str512_printf("%s%s %s%s", cpu.text, strings_get(sink->strings, event->type_name),
                         details_of(sink, event).text, event->flags & EVENT_LATE ? "  (late)" : "");
}
