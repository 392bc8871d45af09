/* Reads a capture's events as records. */
#include <inttypes.h>
#include <stdlib.h>

#include "event_table.h"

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
    *record = record_blank(kinds[event->kind], ++reader->number);
    record->tid = event->kind <= EVENT_SWITCH_IN ? event->subject : event->tid;
    record->other_tid = event->kind == EVENT_SWITCH ? event->other : event->subject;
    record->pc = event->kind == EVENT_SAMPLE ? event->value : UNKNOWN;
    record->timestamp = event->time;
    record->cpu = event->cpu;
    return true;
}

static uint64_t tell_record(const struct reader *base)
{
    return ((const struct capture_reader *)base)->number;
}

static const char *problem_of(const struct reader *base)
{
    return event_table_problem(((const struct capture_reader *)base)->table);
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

static struct str512 text_of(const struct reader *base, const struct record *record)
{
    const struct capture_reader *reader = (const struct capture_reader *)base;
    const struct event_sink *sink = event_table_sink(reader->table);
    const struct kernel_event *event = &reader->event;
    struct str64 cpu = record->cpu == NO_ID ? str64_printf("%s", "")
                                            : str64_printf("[%03" PRId32 "] ", record->cpu);
    return str512_printf("%s%s %s%s", cpu.text, strings_get(sink->strings, event->type_name),
                         details_of(sink, event).text, event->flags & EVENT_LATE ? "  (late)" : "");
}

static const struct reader_ops reader_ops = {
    .close = close_reader,
    .seek = seek_record,
    .next = next_record,
    .tell = tell_record,
    .text = text_of,
    .problem = problem_of,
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
