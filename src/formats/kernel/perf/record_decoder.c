#include "record_decoder.h"

#include <inttypes.h>

#include "sample_chain.h"

enum {
    MISC_EXEC = 0x2000,
    MISC_SYNTHESIZED_FORK = 0x2000,
    MISC_SWITCH_OUT = 0x2000,
    MISC_PREEMPTED = 0x4000,
    MISC_FILTERED = 0x8000, /* samples that a BPF filter has dropped, as it was asked to */
    READ_TIMES = 0x3,
    READ_GROUP = 0x8,
    READ_OF_EACH = 0x14, /* an id, and a count of losses */
};

/* Reads the fields that a sample shares with the sample_id trailer of other records. */
static inline void read_context(struct bytes_left *body, uint64_t fields,
                                struct kernel_event *event)
{
    unsigned time_at = fields & SAMPLE_TID ? 8 : 0;
    unsigned cpu_at = time_at + (fields & SAMPLE_TIME ? 8 : 0) + (fields & SAMPLE_ADDR ? 8 : 0) +
                      (fields & SAMPLE_ID ? 8 : 0) + (fields & SAMPLE_STREAM_ID ? 8 : 0);
    const unsigned char *bytes = bytes_skip(body, cpu_at + (fields & SAMPLE_CPU ? 8 : 0));
    if (body->failed)
        return;
    if (fields & SAMPLE_TID) {
        event->pid = (int32_t)little_endian(bytes, 4);
        event->tid = (int32_t)little_endian(bytes + 4, 4);
    }
    if (fields & SAMPLE_TIME)
        event->time = little_endian(bytes + time_at, 8);
    if (fields & SAMPLE_CPU)
        event->cpu = (int32_t)little_endian(bytes + cpu_at, 4);
    event->time = event->time == UNKNOWN ? 0 : event->time;
}

static void skip_counts(struct bytes_left *body, uint64_t format)
{
    uint64_t count = format & READ_GROUP ? bytes_number(body, 8) : 1;
    bytes_skip(body, bytes_of_fields(format & READ_TIMES));
    bytes_skip(body, sat_mul(count, 8 + bytes_of_fields(format & READ_OF_EACH)));
}

static void find_tracepoint(struct record_decoder *decoder, struct attribute *attribute,
                            struct bytes_left payload)
{
    struct tep_handle *formats = decoder->metadata.formats;
    struct strings *strings = decoder->sink->strings;
    struct tep_event *format = formats ? tep_find_event(formats, (int)attribute->config) : NULL;
    decoder->has_guessed |= !format;
    attribute->tracepoint =
        format ? tracepoint_of(format, strings)
               : tracepoint_guess(payload.at, payload.size, attribute->config, strings);
    /* simpleperf samples it for its chain alone, without the payload. */
    if (payload.size == 0 && attribute->config > 0 &&
        attribute->config == decoder->metadata.switch_config)
        attribute->tracepoint.name = strings_add(strings, "sched_switch");
}

/* Adds an EVENT_ALIAS if a tracepoint's common_pid differs from its sample's tid, as it does in a
 * pid namespace. */
static void add_alias(struct record_decoder *decoder, const struct kernel_event *event,
                      int32_t kernel_tid)
{
    if (kernel_tid == event->tid || kernel_tid <= 0 || event->tid <= 0 ||
        (event->tid == decoder->local_tid && kernel_tid == decoder->kernel_tid))
        return;
    struct kernel_event alias = event_blank(EVENT_ALIAS);
    alias.time = event->time;
    alias.tid = decoder->local_tid = event->tid;
    alias.task_tid = decoder->kernel_tid = kernel_tid;
    sorter_add(decoder->sink->sorter, &alias);
}

__attribute__((always_inline)) static inline struct sample_rest
read_rest(const struct attribute *attribute, struct bytes_left *body)
{
    uint64_t fields = attribute->sample_type;
    struct sample_rest rest = { .period = fields & SAMPLE_PERIOD ? bytes_number(body, 8) : 0 };
    if (fields & SAMPLE_READ)
        skip_counts(body, attribute->read_format);
    if (fields & SAMPLE_CALLCHAIN)
        rest.callchain = bytes_part(body, sat_mul(bytes_number(body, 8), 8));
    rest.raw = bytes_part(body, fields & SAMPLE_RAW ? bytes_number(body, 4) : 0);
    rest.tail = *body;
    return rest;
}

/* Passes on a sample of `perf record --off-cpu`, whose period is the time. In newer versions, its
 * thread, its period and its chain are in its raw data. */
static void add_off_cpu_time(struct record_decoder *decoder, const struct attribute *attribute,
                             struct sample_rest rest, struct kernel_event event)
{
    if (rest.raw.size > 0) {
        event.pid = (int32_t)bytes_number(&rest.raw, 4);
        event.tid = (int32_t)bytes_number(&rest.raw, 4);
        rest.period = bytes_number(&rest.raw, 8);
        rest.callchain = bytes_part(&rest.raw, sat_mul(bytes_number(&rest.raw, 8), 8));
    }
    event.kind = EVENT_OFF_CPU;
    event.runtime_ns = rest.period;
    event.chain = sample_chain_add(decoder, attribute, &rest, MODE_USER, UNKNOWN);
    sorter_add(decoder->sink->sorter, &event);
}

/* Takes the chain from the rest of a sample, which the scan does not read. Damage there only costs
 * the chain, so that all passes have the same events. */
static void read_chain(struct record_decoder *decoder, const struct attribute *attribute,
                       uint16_t misc, const unsigned char *bytes, size_t size,
                       struct kernel_event *event)
{
    struct bytes_left body = { bytes, size, false };
    struct sample_rest rest = read_rest(attribute, &body);
    const char *name = strings_get(decoder->sink->strings, attribute->name);
    if (body.failed)
        rest = (struct sample_rest){ .tail = body };
    if (!attribute->is_tracepoint)
        event->period = (uint32_t)min_u64(rest.period, UINT32_MAX);
    if (attribute->is_bpf_output &&
        (event->time >= OFF_CPU_TOTAL_TIME || strcmp(name, OFF_CPU_EVENT_NAME) == 0))
        add_off_cpu_time(decoder, attribute, rest, *event);
    else
        event->chain = sample_chain_add(decoder, attribute, &rest, mode_of_misc(misc),
                                        attribute->is_tracepoint ? UNKNOWN : event->ip);
}

static void read_sample(struct record_decoder *decoder, struct attribute *attribute, uint16_t misc,
                        struct bytes_left *body, struct kernel_event *event)
{
    uint64_t fields = attribute->sample_type;
    if (fields & SAMPLE_IDENTIFIER)
        bytes_skip(body, 8);
    event->ip = fields & SAMPLE_IP ? bytes_number(body, 8) : UNKNOWN;
    read_context(body, fields, event);
    if (fields & SAMPLE_CALLCHAIN)
        event->flags |= EVENT_HAS_CHAIN;
    if (decoder->sink->chains && (fields & SAMPLE_CALLCHAIN || !attribute->is_tracepoint))
        read_chain(decoder, attribute, misc, body->at, body->size, event);
    if (!attribute->is_tracepoint) {
        event->kind = EVENT_SAMPLE;
        event->flags |= attribute->has_one_mode ? EVENT_ONE_MODE : 0;
        event->type_name = attribute->name;
        event->task_tid = event->tid;
        event->period_ns = attribute->follows_time
                               ? (int32_t)min_u64(attribute->period_ns, INT32_MAX)
                               : (int32_t)NO_ID;
        return;
    }
    struct bytes_left payload = read_rest(attribute, body).raw;
    if (body->failed)
        return;
    if (attribute->tracepoint.name == 0)
        find_tracepoint(decoder, attribute, payload);
    int32_t common_pid =
        tracepoint_decode(&attribute->tracepoint, payload.at, payload.size, decoder->sink, event);
    add_alias(decoder, event, common_pid);
    event->flags |= attribute->skips_events ? EVENT_THINNED : 0;
    if (event->kind == EVENT_SWITCH || event->kind == EVENT_WAKE)
        decoder->sink->omits_cpus |= metadata_omits_cpus(&decoder->metadata, attribute);
}

static void read_trailer(const struct attribute *attribute, struct bytes_left *body,
                         struct kernel_event *event)
{
    uint64_t fields = attribute->sample_type & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID |
                                                SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER);
    struct bytes_left trailer = *body;
    if (!attribute->has_trailer)
        return;
    *body = bytes_part(&trailer, trailer.size - bytes_of_fields(fields));
    read_context(&trailer, fields, event);
}

static void read_other(struct record_decoder *decoder, const struct perf_record *record,
                       struct bytes_left *body, struct kernel_event *event)
{
    struct strings *strings = decoder->sink->strings;
    struct perf_modules *modules = decoder->metadata.modules;
    switch (record->type) {
    case PERF_LOST:
        event->kind = EVENT_LOST;
        bytes_skip(body, 8);
        event->lost = bytes_number(body, 8);
        decoder->lost_in_holes = sat_add(decoder->lost_in_holes, event->lost);
        break;
    case PERF_LOST_SAMPLES: {
        uint64_t *sum = event->time == 0 ? &decoder->lost_by_events : &decoder->lost_by_hardware;
        uint64_t count = bytes_number(body, 8);
        *sum = sat_add(*sum, record->misc & MISC_FILTERED ? 0 : count);
        break;
    }
    case PERF_COMM:
        event->kind = EVENT_COMM;
        event->flags |= record->misc & MISC_EXEC ? EVENT_EXEC : 0;
        event->pid = (int32_t)bytes_number(body, 4);
        event->task_tid = (int32_t)bytes_number(body, 4);
        event->comm = strings_intern(strings, (const char *)body->at, body->size);
        break;
    case PERF_EXIT:
    case PERF_FORK:
        event->kind = record->type == PERF_FORK ? EVENT_FORK : EVENT_EXIT;
        event->pid = (int32_t)bytes_number(body, 4);
        event->parent_pid = (int32_t)bytes_number(body, 4);
        /* perf lists the processes that it finds as forks, with all of their own mappings. */
        if (event->parent_pid != event->pid && (record->misc & MISC_SYNTHESIZED_FORK))
            event->parent_pid = 0;
        event->task_tid = (int32_t)bytes_number(body, 4);
        event->parent_tid = (int32_t)bytes_number(body, 4);
        break;
    case PERF_MMAP:
    case PERF_MMAP2:
        if (modules)
            perf_modules_add_mmap(modules, record->type == PERF_MMAP2, record->misc, *body,
                                  event->time);
        break;
    case PERF_KSYMBOL:
        if (modules)
            perf_modules_add_ksymbol(modules, *body, event->time);
        break;
    case PERF_SWITCH:
    case PERF_SWITCH_CPU_WIDE:
        event->kind = record->misc & MISC_SWITCH_OUT ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN;
        event->flags |= record->misc & MISC_PREEMPTED ? EVENT_RUNNABLE : 0;
        event->task_tid = event->tid;
        if (decoder->switch_name == 0)
            decoder->switch_name = strings_add(strings, "switch");
        event->type_name = decoder->switch_name;
        break;
    default:
        break;
    }
}

static void decode_kernel_record(struct record_decoder *decoder, const struct perf_record *record)
{
    struct kernel_event event = event_blank(EVENT_NONE);
    struct bytes_left body = { record->body.at, record->body.size, false };
    struct attribute *attribute =
        metadata_attribute_of(&decoder->metadata, body.at, body.size, record->type == PERF_SAMPLE);
    if (attribute && record->type == PERF_SAMPLE) {
        read_sample(decoder, attribute, record->misc, &body, &event);
    } else if (attribute) {
        read_trailer(attribute, &body, &event);
        read_other(decoder, record, &body, &event);
        decoder->sink->omits_cpus |= record->type == PERF_SWITCH_CPU_WIDE &&
                                     metadata_omits_cpus(&decoder->metadata, attribute);
    }
    if (!attribute || body.failed) {
        event_sink_report(
            decoder->sink, CHECK_BAD_RECORD, "the record of type %" PRIu32 " at byte %s %s",
            record->type, text_count(record->offset).text,
            attribute ? "is too short for its fields" : "comes before any event is declared");
        return;
    }
    if (event.time >= OFF_CPU_TOTAL_TIME)
        return;
    decoder->sink->sample_period_ns = decoder->metadata.sample_period_ns;
    event_sink_add(decoder->sink, &event, attribute->runs_backwards ? 0 : decoder->sink->flushed);
}

void record_decoder_take(struct record_decoder *decoder, const struct perf_record *record)
{
    if (record->type > 0 && record->type <= PERF_LAST_OF_KERNEL) {
        decode_kernel_record(decoder, record);
    } else if (record->type == PERF_FINISHED_ROUND) {
        event_sink_end_round(decoder->sink);
        sorter_end_round(decoder->sink->sorter);
    } else if (record->type == PERF_ATTRIBUTE) {
        if (!metadata_add_attribute_record(&decoder->metadata, record->body))
            event_sink_report(
                decoder->sink, CHECK_BAD_RECORD,
                "the event that is declared at byte %s is cut short, or has more ids or "
                "comes after more events than perf could make",
                text_count(record->offset).text);
    } else if (record->type == PERF_BUILD_ID && decoder->metadata.modules) {
        perf_modules_add_build_id(decoder->metadata.modules, record->misc, record->body);
    } else if (record->type == PERF_FEATURE) {
        struct bytes_left content = record->body;
        uint64_t feature = bytes_number(&content, 8);
        metadata_add_feature(&decoder->metadata, feature, content);
    } else if (record->type < PERF_ATTRIBUTE || record->type > PERF_LAST_OF_TOOL) {
        event_sink_report(decoder->sink, CHECK_UNKNOWN_RECORD,
                          "the record at byte %s has the unknown type %" PRIu32 ", and is skipped",
                          text_count(record->offset).text, record->type);
    }
}

/* The kernel writes a LOST record only once there is room again, so a buffer that stays full to the
 * end has its loss only in the events' totals. */
void record_decoder_end(struct record_decoder *decoder)
{
    uint64_t unplaced = sat_sub(decoder->lost_by_events, decoder->lost_in_holes);
    struct kernel_event loss =
        event_lost(NO_ID, decoder->sink->newest, sat_add(unplaced, decoder->lost_by_hardware));
    if (loss.lost > 0)
        sorter_add(decoder->sink->sorter, &loss);
}
