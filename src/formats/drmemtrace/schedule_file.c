/* Both files are bare arrays of entries, whatever the trace's width:
 *
 *     | tid, 8 | timestamp, 8 | cpu, 8 | start_instruction, 8 |
 *
 * serial_schedule is one list. cpu_schedule is a zip with a list for each cpu, named by its number.
 * Opened alone, each list is a stream and each entry a record. */
#include "schedule_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "layout.h"
#include "weft/path.h"
#include "weft/source.h"

enum {
    ENTRY_BYTES = 32,
    ENTRIES_TO_JUDGE = 64,
};

/* Reads one list. */
struct reader {
    const struct container *container;
    size_t member;
    struct source *source;
    uint64_t number; /* of the latest entry */
    enum check fault;
    struct error problem;
};

/* The cpu that a member is named for, or NO_ID. `is_number` may be NULL. */
static int64_t list_of(const struct member *member, bool *is_number)
{
    char *end = NULL;
    uint64_t number = strtoull(member->name, &end, 10);
    bool valid = end > member->name && *end == '\0';
    if (is_number)
        *is_number = valid;
    return valid ? id_from_value(number) : NO_ID;
}

static struct entry parse_entry(const unsigned char *bytes)
{
    return (struct entry){
        .tid = id_from_value(little_endian(bytes, 8)),
        .timestamp = little_endian(bytes + 8, 8),
        .cpu = id_from_value(little_endian(bytes + 16, 8)),
        .start = little_endian(bytes + 24, 8),
    };
}

static struct reader *open_list(const struct container *container, size_t member)
{
    struct reader *reader = memory_zeroed(1, sizeof *reader);
    reader->container = container;
    reader->member = member;
    reader->source = source_open(container, member);
    return reader;
}

static void close_list(struct reader *reader)
{
    if (reader)
        source_close(reader->source);
    free(reader);
}

static void note_problem(struct reader *reader, size_t spare_bytes)
{
    enum source_state state = source_state(reader->source);
    if (state == SOURCE_ENDED && spare_bytes == 0)
        return;
    const struct container *container = reader->container;
    reader->fault = state == SOURCE_CORRUPT ? CHECK_MEMBER_CRC : CHECK_CUT_FILE;
    if (state == SOURCE_UNREADABLE)
        reader->fault = CHECK_UNREADABLE_FILE;
    error_set(&reader->problem, "%s%s%s: %s, after entry %s", path_name(container->path),
              container->is_zip ? ", member " : "", container->members.items[reader->member].name,
              state == SOURCE_ENDED ? "the data is cut short" : source_problem(reader->source),
              text_count(reader->number).text);
}

static bool next_entry(struct reader *reader, struct entry *entry)
{
    unsigned char bytes[ENTRY_BYTES];
    size_t size = source_read(reader->source, bytes, sizeof bytes);
    if (size < sizeof bytes) {
        note_problem(reader, size);
        return false;
    }
    *entry = parse_entry(bytes);
    entry->list = list_of(&reader->container->members.items[reader->member], NULL);
    entry->number = ++reader->number;
    return true;
}

static const char *list_problem(const struct reader *reader)
{
    return *reader->problem.message ? reader->problem.message : NULL;
}

static void report_problem(const struct reader *reader, struct findings *findings)
{
    if (list_problem(reader))
        findings_fold(findings, 0, finding_at(reader->fault, place_nowhere()), "%s",
                      list_problem(reader));
}

static void report_lost_directory(const struct container *container, struct findings *findings)
{
    if (container->recovered)
        findings_add(findings, finding_at(CHECK_CUT_FILE, place_nowhere()),
                     "%s: the zip is cut short at byte %s, and has no directory",
                     path_name(container->path), text_count(container->size).text);
}

/* The format has no signature, so a list is known by what its first entries could be. */
static bool looks_like_entries(const struct container *container, bool *is_empty)
{
    unsigned char bytes[ENTRIES_TO_JUDGE * ENTRY_BYTES];
    struct error problem = { "" };
    size_t size = 0;
    if (container->members.count > 0)
        size = source_peek(container, 0, bytes, sizeof bytes, &problem);
    *is_empty = size == 0 && !*problem.message && !container->recovered;

    size_t plausible = 0;
    for (size_t at = 0; at + ENTRY_BYTES <= size; at += ENTRY_BYTES) {
        struct entry entry = parse_entry(bytes + at);
        /* A tid keeps a workload's number in its top 16 bits. */
        bool tid_fits = entry.tid == NO_ID || (entry.tid != 0 && (entry.tid >> 32 & 0xffff) == 0);
        plausible += tid_fits && entry.cpu >= NO_ID && entry.cpu <= INT32_MAX &&
                     entry.start >> 48 == 0 && entry.timestamp != 0;
    }
    return plausible > size / ENTRY_BYTES / 2;
}

static bool has_numbered_members(const struct container *container)
{
    bool is_number = container->is_zip;
    for (size_t i = 0; i < container->members.count && is_number; i++)
        list_of(&container->members.items[i], &is_number);
    return is_number;
}

void schedule_file_read_claim(const char *path, struct claim *claim)
{
    struct container container;
    struct error error;
    struct finding unreadable = finding_at(CHECK_UNREADABLE_FILE, place_nowhere());
    if (!container_open(&container, path, &error)) {
        findings_add(&claim->damage, unreadable, "%s", error.message);
        return;
    }
    bool is_empty;
    bool is_text = !container.is_zip && container.members.items[0].packing == PACKING_PLAIN &&
                   !looks_like_entries(&container, &is_empty) && !is_empty;
    if (is_text ||
        (claim->kind == CLAIM_BY_CPU && container.size > 0 && !has_numbered_members(&container))) {
        findings_add(&claim->damage, unreadable, "%s: does not hold a %s", path, claim->name);
        container_close(&container);
        return;
    }
    report_lost_directory(&container, &claim->damage);
    /* Even an empty list takes some bytes once it is packed. */
    if (container.size == 0 && strcmp(strrchr(path, '.') ? strrchr(path, '.') : "", ".bin") != 0)
        findings_add(&claim->damage, finding_at(CHECK_CUT_FILE, place_nowhere()),
                     "%s: the file is cut to 0 bytes", path_name(path));
    for (size_t member = 0; member < container.members.count; member++) {
        struct reader *reader = open_list(&container, member);
        for (struct entry entry; next_entry(reader, &entry);)
            table_append(claim->entries, &entry);
        report_problem(reader, &claim->damage);
        close_list(reader);
    }
    container_close(&container);
}

static bool recognise(const struct container *container, enum claim_kind *kind)
{
    bool is_empty;
    bool plausible = looks_like_entries(container, &is_empty);
    *kind = has_numbered_members(container) ? CLAIM_BY_CPU : CLAIM_SERIAL;
    if (*kind == CLAIM_SERIAL && container->members.count > 1)
        return false;
    /* Only the name can tell an empty schedule from any other empty file. */
    return plausible || (is_empty && strstr(path_name(container->path), claim_name(*kind)));
}

static int by_cpu(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    ORDER_BY(list_of(a, NULL), list_of(b, NULL));
    ORDER_BY(a->offset, b->offset);
    return 0;
}

static struct stream describe_list(const struct container *container, size_t member)
{
    struct reader *reader = open_list(container, member);
    struct entry first = { .tid = NO_ID, .cpu = NO_ID, .timestamp = UNKNOWN };
    next_entry(reader, &first);
    close_list(reader);
    return (struct stream){
        .path = container->path,
        .id = list_of(&container->members.items[member], NULL),
        .tid = first.tid,
        .pid = NO_ID,
        .cpu = first.cpu,
        .time = first.timestamp,
        .bytes = container->members.items[member].packed_size,
        .parts = 1,
    };
}

static enum opening open_file(struct trace *trace, const char *path, struct error *error)
{
    struct container container;
    enum claim_kind kind;
    if (!container_open(&container, path, error))
        return OPENING_NOT_MINE;
    if (!recognise(&container, &kind) || container.members.count > MAX_STREAMS) {
        container_close(&container);
        return OPENING_NOT_MINE;
    }
    struct container *kept = memory_zeroed(1, sizeof *kept);
    *kept = container;
    VECTOR_SORT(&kept->members, by_cpu);
    trace->detail = kept;
    trace->format_name = kind == CLAIM_BY_CPU ? "cpu-schedule" : "serial-schedule";
    trace->whole = true;
    trace->sharding = BY_LIST;
    trace->clock.ns_per_tick = 1000;
    trace->claim_paths[kind] = memory_string(path);
    trace->source_path = path_parent(path);
    for (size_t member = 0; member < kept->members.count; member++)
        VECTOR_PUSH(&trace->streams, describe_list(kept, member));
    VECTOR_PUSH(&trace->facts,
                (struct fact){ "container", text_sentence("%s", kept->name), UNKNOWN });
    report_lost_directory(kept, &trace->findings);
    return OPENING_DONE;
}

static void close_file(struct trace *trace)
{
    if (trace->detail)
        container_close(trace->detail);
    free(trace->detail);
}

static void scan_list(const struct trace *trace, uint32_t stream, uint32_t part,
                      struct index *index)
{
    (void)part;
    struct reader *reader = open_list(trace->detail, stream);
    for (struct entry entry; index_advance(index, 0) && next_entry(reader, &entry);) {
        struct slice slice = {
            .record = entry.number,
            .instruction = entry.start,
            .length = UNKNOWN,
            .time = entry.timestamp,
            .turn_time = entry.timestamp,
            .tid = entry.tid,
            .cpu = entry.cpu,
            .stream = stream,
            .flags = SLICE_STAMP | SLICE_MARKER,
        };
        index_add_slice(index, &slice);
    }
    struct findings findings = { 0 };
    report_problem(reader, &findings);
    struct summary summary = {
        .records = reader->number,
        .instructions = UNKNOWN,
        .done = true,
        .damaged = findings.count > 0,
    };
    index_publish(index, stream, &summary, &findings);
    index_advance(index, source_progress(reader->source));
    findings_clear(&findings);
    close_list(reader);
}

static void list_skipped(const struct trace *trace, const char **reasons)
{
    (void)trace;
    for (enum check check = CHECK_ONE_TID; check < CHECK_SERIAL_COUNT; check++)
        reasons[check] = "a schedule file holds no records of threads";
}

static struct reader *open_reader(const struct trace *trace, uint32_t stream, uint64_t memory)
{
    (void)memory;
    return open_list(trace->detail, stream);
}

static bool next_record(struct reader *reader, struct record *record)
{
    struct entry entry;
    if (!next_entry(reader, &entry))
        return false;
    *record = (struct record){
        .number = entry.number,
        .instruction = entry.start,
        .tid = entry.tid,
        .address = UNKNOWN,
        .timestamp = entry.timestamp,
        .class = RECORD_CPU,
        .value = (uint64_t)entry.cpu,
    };
    return true;
}

/* A list's starts belong to many threads, so only a record can be a goal. */
static bool seek_record(struct reader *reader, struct goal goal, const atomic_bool *cancel)
{
    uint64_t before = goal.unit == GOAL_RECORD ? capped_difference(goal.ordinal, 1) : 0;
    if (reader->number > before) {
        source_close(reader->source);
        reader->source = source_open(reader->container, reader->member);
        reader->number = 0;
    }
    for (struct entry entry; reader->number < before && next_entry(reader, &entry);) {
        if (cancel && *cancel)
            return false;
    }
    return true;
}

static uint64_t tell_record(const struct reader *reader)
{
    return reader->number;
}

static const char *entry_type(const struct record *record)
{
    (void)record;
    return "entry";
}

static struct sentence entry_text(const struct trace *trace, uint32_t stream,
                                  const struct record *record)
{
    (void)trace;
    (void)stream;
    return text_sentence("onto cpu %s after instruction %" PRIu64 ", timestamp %" PRIu64,
                         trace_cpu_name((int64_t)record->value).text, record->instruction,
                         record->timestamp);
}

const struct format format_schedule_file = {
    .open = open_file,
    .close = close_file,
    .scan = scan_list,
    .list_skipped = list_skipped,
    .reader_open = open_reader,
    .reader_close = close_list,
    .reader_seek = seek_record,
    .reader_next = next_record,
    .reader_tell = tell_record,
    .reader_problem = list_problem,
    .record_type = entry_type,
    .record_text = entry_text,
    .read_claim = schedule_file_read_claim,
};
