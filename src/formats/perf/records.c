#include "records.h"

#include <inttypes.h>

enum {
    MISC_EXEC = 0x2000,
    MISC_SWITCH_OUT = 0x2000,
    MISC_PREEMPTED = 0x4000,
    READ_TIMES = 0x3,
    READ_GROUP = 0x8,
    READ_OF_EACH = 0x14, /* an id, and a count of losses */
};

static void skip_if(struct bytes_left *body, uint64_t is_there)
{
    if (is_there)
        bytes_skip(body, 8);
}

/* The fields that a sample and a trailer have in common, with those that only a sample has between.
 */
static inline void read_context(struct bytes_left *body, uint64_t fields,
                                struct kernel_event *event)
{
    if (fields & SAMPLE_TID) {
        event->pid = (int32_t)bytes_number(body, 4);
        event->tid = (int32_t)bytes_number(body, 4);
    }
    if (fields & SAMPLE_TIME)
        event->time = bytes_number(body, 8);
    skip_if(body, fields & SAMPLE_ADDR);
    skip_if(body, fields & SAMPLE_ID);
    skip_if(body, fields & SAMPLE_STREAM_ID);
    if (fields & SAMPLE_CPU)
        event->cpu = (int32_t)bytes_number(body, 8);
    event->time = event->time == UNKNOWN ? 0 : event->time;
}

static void skip_counts(struct bytes_left *body, uint64_t format)
{
    uint64_t count = format & READ_GROUP ? bytes_number(body, 8) : 1;
    bytes_skip(body, 8 * (uint64_t)__builtin_popcountll(format & READ_TIMES));
    bytes_skip(
        body, capped_product(count, 8 + 8 * (uint64_t)__builtin_popcountll(format & READ_OF_EACH)));
}

static void learn_tracepoint(struct translator *translator, struct attribute *attribute,
                             struct bytes_left payload)
{
    struct tep_handle *formats = translator->metadata.formats;
    struct lexicon *lexicon = &translator->intake->lexicon;
    struct tep_event *format = formats ? tep_find_event(formats, (int)attribute->config) : NULL;
    translator->has_guessed |= !format;
    attribute->tracepoint =
        format ? tracepoint_of(format, lexicon)
               : tracepoint_guess(payload.at, payload.size, attribute->config, lexicon);
}

static void read_sample(struct translator *translator, struct attribute *attribute,
                        struct bytes_left *body, struct kernel_event *event)
{
    uint64_t fields = attribute->sample_type;
    skip_if(body, fields & SAMPLE_IDENTIFIER);
    event->value = fields & SAMPLE_IP ? bytes_number(body, 8) : UNKNOWN;
    read_context(body, fields, event);
    if (!attribute->is_tracepoint) {
        event->kind = EVENT_SAMPLE;
        event->flags |= attribute->has_one_mode ? EVENT_ONE_MODE : 0;
        event->type_name = attribute->name;
        event->subject = event->tid;
        event->other = attribute->follows_time ? (int32_t)lesser(attribute->period_ns, INT32_MAX)
                                               : (int32_t)NO_ID;
        return;
    }
    skip_if(body, fields & SAMPLE_PERIOD);
    if (fields & SAMPLE_READ)
        skip_counts(body, attribute->read_format);
    if (fields & SAMPLE_CALLCHAIN)
        bytes_skip(body, capped_product(bytes_number(body, 8), 8));
    struct bytes_left payload = bytes_part(body, fields & SAMPLE_RAW ? bytes_number(body, 4) : 0);
    if (body->failed)
        return;
    if (attribute->tracepoint.name == 0)
        learn_tracepoint(translator, attribute, payload);
    tracepoint_decode(&attribute->tracepoint, payload.at, payload.size, translator->intake, event);
}

static void read_trailer(const struct attribute *attribute, struct bytes_left *body,
                         struct kernel_event *event)
{
    uint64_t fields = attribute->sample_type & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID |
                                                SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER);
    struct bytes_left trailer = *body;
    if (!attribute->has_trailer)
        return;
    *body = bytes_part(&trailer, trailer.size - 8 * (uint64_t)__builtin_popcountll(fields));
    read_context(&trailer, fields, event);
}

static void read_other(struct translator *translator, const struct perf_record *record,
                       struct bytes_left *body, struct kernel_event *event)
{
    struct lexicon *lexicon = &translator->intake->lexicon;
    switch (record->type) {
    case PERF_LOST:
        event->kind = EVENT_LOSS;
        bytes_skip(body, 8);
        event->value = bytes_number(body, 8);
        break;
    case PERF_COMM:
        event->kind = EVENT_NAME;
        event->flags |= record->misc & MISC_EXEC ? EVENT_EXEC : 0;
        event->pid = (int32_t)bytes_number(body, 4);
        event->subject = (int32_t)bytes_number(body, 4);
        event->subject_name = lexicon_number(lexicon, (const char *)body->at, body->size);
        break;
    case PERF_EXIT:
    case PERF_FORK:
        event->kind = record->type == PERF_FORK ? EVENT_FORK : EVENT_EXIT;
        event->pid = (int32_t)bytes_number(body, 8);
        event->subject = (int32_t)bytes_number(body, 4);
        event->other = (int32_t)bytes_number(body, 4);
        break;
    case PERF_SWITCH:
    case PERF_SWITCH_CPU_WIDE:
        event->kind = record->misc & MISC_SWITCH_OUT ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN;
        event->flags |= record->misc & MISC_PREEMPTED ? EVENT_RUNNABLE : 0;
        event->subject = event->tid;
        if (translator->switch_name == 0)
            translator->switch_name = lexicon_number(lexicon, "switch", SIZE_MAX);
        event->type_name = translator->switch_name;
        break;
    default:
        break;
    }
}

static void take_kernels(struct translator *translator, const struct perf_record *record)
{
    struct kernel_event event = event_blank(EVENT_NONE);
    struct bytes_left body = { record->body.at, record->body.size, false };
    struct attribute *attribute = metadata_attribute_of(&translator->metadata, body.at, body.size,
                                                        record->type == PERF_SAMPLE);
    if (attribute && record->type == PERF_SAMPLE) {
        read_sample(translator, attribute, &body, &event);
    } else if (attribute) {
        read_trailer(attribute, &body, &event);
        read_other(translator, record, &body, &event);
    }
    if (!attribute || body.failed) {
        intake_report(
            translator->intake, CHECK_BAD_RECORD, "the record of type %" PRIu32 " at byte %s %s",
            record->type, text_count(record->offset).text,
            attribute ? "is too short for its fields" : "comes before any event is declared");
        return;
    }
    translator->intake->sample_period_ns = translator->metadata.sample_period_ns;
    intake_add(translator->intake, &event,
               attribute->runs_backwards ? 0 : translator->intake->flushed);
}

void translate_record(struct translator *translator, const struct perf_record *record)
{
    if (record->type > 0 && record->type <= PERF_LAST_OF_KERNEL) {
        take_kernels(translator, record);
    } else if (record->type == PERF_FINISHED_ROUND) {
        intake_pass_round(translator->intake);
        merger_end_round(translator->intake->merger);
    } else if (record->type == PERF_ATTRIBUTE) {
        struct bytes_left ids = record->body;
        struct bytes_left head = ids;
        struct bytes_left attribute = bytes_part(&ids, bytes_number(&head, 8) >> 32);
        if (!metadata_add_attribute(&translator->metadata, attribute, ids))
            intake_report(translator->intake, CHECK_BAD_RECORD,
                          "the event that is declared at byte %s is cut short, or has more ids or "
                          "comes after more events than perf could make",
                          text_count(record->offset).text);
    } else if (record->type < PERF_ATTRIBUTE || record->type > PERF_LAST_OF_TOOL) {
        intake_report(translator->intake, CHECK_UNKNOWN_RECORD,
                      "the record at byte %s has the unknown type %" PRIu32 ", and is skipped",
                      text_count(record->offset).text, record->type);
    }
}
