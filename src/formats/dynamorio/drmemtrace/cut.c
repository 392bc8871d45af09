/* Writes a cut: the shards, their schedule files and the names of their functions. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "decoder.h"
#include "drmemtrace.h"
#include "recording_dirs.h"
#include "weft/formats/dynamorio/schedule_file.h"
#include "weft/io/zip_writer.h"
#include "weft/model/cut_plan.h"

enum {
    RECORDS_PER_UPDATE = 1 << 14
};

/* Turns records back into a shard, as DynamoRIO's converter would have written them. The caller
 * sets the first group of members and zeroes the rest. */
struct shard_writer {
    const struct shard *source;
    int64_t tid, pid;
    struct zip_writer *zip;
    struct table *schedule; /* gets an entry for each CPU_ID marker */

    uint64_t records, instructions;
    uint64_t chunk;
    uint64_t timestamp, cpu; /* the latest values */
    uint64_t pc;
    uint64_t instruction_count; /* by the latest marker of a filtered trace */
    bool has_named_thread, has_exited;
    struct map encodings; /* of this chunk, by PC */
};

static void put(struct shard_writer *writer, uint32_t type, uint64_t size, uint64_t value)
{
    zip_writer_put(writer->zip, type, 2);
    zip_writer_put(writer->zip, size, 2);
    zip_writer_put(writer->zip, value, writer->source->entry_bytes - 4);
}

static void begin_chunk(struct shard_writer *writer)
{
    zip_writer_begin_member(writer->zip, str64_printf("chunk.%08" PRIu64, writer->chunk).text);
    map_clear(&writer->encodings);
}

static void begin_shard(struct shard_writer *writer)
{
    writer->encodings.value_size = sizeof(struct raw_record);
    begin_chunk(writer);
    put(writer, TYPE_HEADER, 0, writer->source->version);
}

static void write_marker(struct shard_writer *writer, enum marker_kind kind, uint64_t value)
{
    if (!writer->has_named_thread && kind != MARKER_VERSION && kind != MARKER_FILETYPE) {
        put(writer, TYPE_THREAD, 4, (uint64_t)writer->tid);
        put(writer, TYPE_PID, 4, (uint64_t)writer->pid);
        writer->has_named_thread = true;
    }
    put(writer, TYPE_MARKER, kind, value);
    writer->records++;
    if (kind == MARKER_TIMESTAMP)
        writer->timestamp = value;
    if (kind == MARKER_INSTRUCTION_COUNT)
        writer->instruction_count = value;
    if (kind == MARKER_CPU_ID) {
        writer->cpu = value;
        table_append(writer->schedule,
                     &(struct schedule_entry){ writer->tid, (int64_t)value, writer->timestamp,
                                               .start = writer->instructions });
    }
}

static void next_chunk(struct shard_writer *writer)
{
    write_marker(writer, MARKER_CHUNK_FOOTER, writer->chunk++);
    begin_chunk(writer);
    put(writer, TYPE_MARKER, MARKER_RECORD_ORDINAL, writer->records);
    put(writer, TYPE_MARKER, MARKER_TIMESTAMP, writer->timestamp);
    put(writer, TYPE_MARKER, MARKER_CPU_ID, writer->cpu);
}

static void write_encoding(struct shard_writer *writer, uint64_t pc, const struct raw_record *raw)
{
    struct raw_record *known = map_get_or_add(&writer->encodings, pc, NULL);
    if (known->code_size == raw->code_size && memcmp(known->code, raw->code, raw->code_size) == 0)
        return;
    *known = *raw;
    for (unsigned at = 0, size; at < raw->code_size; at += size) {
        uint64_t bytes = 0;
        size = (unsigned)min_u64(raw->code_size - at, writer->source->entry_bytes - 4);
        for (unsigned i = 0; i < size; i++)
            bytes |= (uint64_t)raw->code[at + i] << 8 * i;
        put(writer, TYPE_ENCODING, size, bytes);
    }
}

static void write_instruction(struct shard_writer *writer, const struct decoded_record *decoded)
{
    const struct record *record = &decoded->record;
    uint64_t chunk_size = writer->source->chunk_instructions;
    bool is_fetched = record->type != TYPE_NO_FETCH;
    if (is_fetched && chunk_size > 0 && writer->instructions == (writer->chunk + 1) * chunk_size)
        next_chunk(writer);
    write_encoding(writer, record->pc, &decoded->raw);
    if (record->value != 0)
        put(writer, TYPE_MARKER, MARKER_BRANCH_TARGET, record->value);
    put(writer, record->type, record->size, record->pc);
    writer->instructions += is_fetched;
    writer->pc = record->pc;
}

static void write_data(struct shard_writer *writer, const struct record *record)
{
    if (record->pc != writer->pc) /* its instruction is filtered out */
        put(writer, TYPE_INSTR, 0, record->pc);
    writer->pc = record->pc;
    put(writer, record->type, record->size > UINT16_MAX ? 0 : record->size, record->data_address);
    if (record->size > UINT16_MAX)
        put(writer, record->type + 1, 0, record->data_address + record->size);
}

static void write_record(struct shard_writer *writer, const struct decoded_record *decoded)
{
    const struct record *record = &decoded->record;
    if (record->type == TYPE_MARKER) {
        if (record->size != MARKER_CHUNK_FOOTER)
            write_marker(writer, (enum marker_kind)record->size, record->value);
        return;
    }
    if (record_is_instruction(record)) {
        write_instruction(writer, decoded);
    } else if (record_is_data(record)) {
        write_data(writer, record);
    } else {
        struct trace_entry entry = entry_load(decoded->raw.bytes, writer->source->entry_bytes);
        put(writer, entry.type, entry.size, entry.value);
        writer->has_exited |= entry.type == TYPE_THREAD_EXIT;
    }
    writer->records++;
}

/* Adds the exit and the footer. Returns false, with errno set, if anything could not be written. */
static bool end_shard(struct shard_writer *writer)
{
    if (!writer->has_exited &&
        shard_has(writer->source, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED))
        write_marker(writer, MARKER_INSTRUCTION_COUNT,
                     max_u64(writer->instruction_count, writer->instructions));
    if (!writer->has_exited)
        put(writer, TYPE_THREAD_EXIT, 4, (uint64_t)writer->tid);
    put(writer, TYPE_FOOTER, 0, 0);
    map_clear(&writer->encodings);
    return zip_writer_close(writer->zip);
}

static bool read_record(struct reader *reader, struct decoded_record *decoded)
{
    bool is_read = reader_next(reader, &decoded->record);
    if (is_read)
        decoded->raw = reader->ops->raw_record(reader);
    return is_read;
}

/* Copies the markers before the first timestamp. Returns the number of the record after them. */
static uint64_t copy_header(struct shard_writer *writer, struct reader *reader)
{
    struct decoded_record decoded;
    while (read_record(reader, &decoded) && decoded.record.kind == RECORD_MARKER)
        write_record(writer, &decoded);
    return writer->records + 1;
}

/* Writes the timestamp and the cpu in effect at the first instruction, as a thread's start
 * needs. */
static void write_thread_start(struct shard_writer *writer, const struct snapshot *snapshot,
                               const struct cut_range *range, const struct index_entry *entry,
                               uint64_t window)
{
    write_marker(writer, MARKER_TIMESTAMP,
                 entry->time == UNKNOWN ? 0
                                        : clock_timestamp(&snapshot->trace->clock, entry->time));
    if (window != UNKNOWN)
        write_marker(writer, MARKER_WINDOW_ID, window);
    if (range->thread->has_markers)
        write_marker(writer, MARKER_CPU_ID, (uint64_t)entry->cpu);
}

/* Copies each instruction with the records between it and the next. Returns false if cancelled. */
static bool copy_range(struct shard_writer *writer, const struct cut_plan *plan,
                       const struct cut_range *range, struct reader *reader)
{
    const struct snapshot *snapshot = plan->snapshot;
    const struct thread_ref *thread = range->thread;
    bool is_inside = range->first == 1;
    struct index_entry entry = index_entry_at(
        snapshot->entries,
        is_inside ? thread->first : snapshot_find_instruction(snapshot, thread, range->first));
    uint64_t first = entry.instruction + range->first - entry.start; /* as the stream counts */
    uint64_t window = UNKNOWN;
    struct seek_target target = { SEEK_RECORD, max_u64(copy_header(writer, reader), entry.record) };
    if (!reader_seek(reader, target, plan->progress))
        return false;
    for (struct decoded_record decoded; read_record(reader, &decoded) && !writer->has_exited &&
                                        !zip_writer_has_failed(writer->zip);) {
        const struct record *record = &decoded.record;
        if (record->number % RECORDS_PER_UPDATE == 0 &&
            !progress_report(plan->progress, writer->instructions, range->last - range->first))
            return false;
        if (record->tid != thread->tid)
            continue;
        if (type_in(record->type, TYPES_FETCHED) &&
            writer->instructions > range->last - range->first)
            break;
        window = record_is_marker(record, MARKER_WINDOW_ID) ? record->value : window;
        if (!is_inside && record->instruction >= first) {
            write_thread_start(writer, snapshot, range, &entry, window);
            is_inside = true;
        }
        if (is_inside)
            write_record(writer, &decoded);
    }
    return true;
}

static bool write_shard(const struct cut_plan *plan, const struct cut_range *range,
                        const char *directory, struct table *schedule, struct str512 *cause)
{
    const struct trace *trace = plan->snapshot->trace;
    const struct thread_ref *thread = range->thread;
    struct str64 name = str64_printf("drmemtrace.cut.%" PRId64 ".0000.trace.zip", thread->tid);
    struct shard_writer writer = { shard_of(trace, thread->stream), thread->tid,
                                   snapshot_thread_row(plan->snapshot, thread).pid,
                                   zip_writer_create(directory, name.text), .schedule = schedule };
    struct reader *reader = reader_open(trace, thread->stream, 0);
    begin_shard(&writer);
    bool is_copied = copy_range(&writer, plan, range, reader);
    /* Damage that the scan did not find means that the file has changed since. */
    if (reader_problem(reader) && !plan->snapshot->streams[thread->stream].summary.damaged)
        *cause = str512_printf("%s", reader_problem(reader));
    reader_close(reader);
    bool is_written = end_shard(&writer);
    errno = is_copied ? errno : EINTR;
    return is_copied && is_written && !*cause->text;
}

/* Orders schedule entries as the converter does, for which an unknown cpu is all ones. */
static int by_time(const void *left, const void *right)
{
    const struct schedule_entry *a = left;
    const struct schedule_entry *b = right;
    ORDER_BY(a->timestamp, b->timestamp);
    ORDER_BY((uint64_t)a->cpu, (uint64_t)b->cpu);
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->start, b->start);
    return 0;
}

static int by_cpu(const void *left, const void *right)
{
    ORDER_BY(((const struct schedule_entry *)left)->cpu,
             ((const struct schedule_entry *)right)->cpu);
    return by_time(left, right);
}

/* Both schedule files keep only the first of consecutive entries of one thread. */
static bool write_serial_schedule(struct table *schedule, const char *directory)
{
    char *path = path_join(directory, "serial_schedule.bin.gz");
    gzFile file = gzopen(path, "wbe");
    free(path);
    bool is_written = file != NULL;
    table_sort(schedule, by_time);
    for (uint64_t i = 0; i < table_count(schedule) && is_written; i++) {
        struct schedule_entry entry = schedule_entry_at(schedule, i);
        const uint64_t fields[] = { htole64((uint64_t)entry.tid), htole64(entry.timestamp),
                                    htole64((uint64_t)entry.cpu), htole64(entry.start) };
        if (i == 0 || schedule_entry_at(schedule, i - 1).tid != entry.tid)
            is_written = gzwrite(file, fields, sizeof fields) > 0;
    }
    return file && gzclose(file) == Z_OK && is_written;
}

static bool write_cpu_schedule(struct table *schedule, const char *directory)
{
    struct zip_writer *zip = zip_writer_create(directory, "cpu_schedule.bin.zip");
    struct schedule_entry before = { 0 };
    table_sort(schedule, by_cpu);
    for (uint64_t i = 0; i < table_count(schedule); i++) {
        struct schedule_entry entry = schedule_entry_at(schedule, i);
        const uint64_t fields[] = { (uint64_t)entry.tid, entry.timestamp, (uint64_t)entry.cpu,
                                    entry.start };
        bool opens_list = i == 0 || entry.cpu != before.cpu;
        if (opens_list)
            zip_writer_begin_member(zip, str64_printf("%" PRIu64, (uint64_t)entry.cpu).text);
        for (size_t field = 0; field < LENGTH(fields) && (opens_list || entry.tid != before.tid);
             field++)
            zip_writer_put(zip, fields[field], sizeof *fields);
        before = entry;
    }
    return zip_writer_close(zip);
}

/* Copies a file that the trace may lack, and frees its path. */
static bool copy_side_file(char *source, const char *directory)
{
    struct stat status;
    bool is_copied = true;
    if (source && stat(source, &status) == 0 && S_ISREG(status.st_mode)) {
        char *target = path_join(directory, path_name(source));
        is_copied = path_copy(source, target);
        free(target);
    }
    free(source);
    return is_copied;
}

bool drmemtrace_write_cut(const struct cut_plan *plan, const char *directory, struct str512 *cause)
{
    *cause = (struct str512){ "" };
    struct table *schedule =
        table_new(table_pager(plan->snapshot->entries), sizeof(struct schedule_entry));
    bool is_written = true;
    for (size_t i = 0; i < plan->cut_ranges.count && is_written; i++)
        is_written = write_shard(plan, &plan->cut_ranges.items[i], directory, schedule, cause);
    if (is_written && table_count(schedule) > 0)
        is_written =
            write_serial_schedule(schedule, directory) && write_cpu_schedule(schedule, directory);
    is_written = is_written && copy_side_file(functions_path(plan->snapshot->trace), directory) &&
                 copy_side_file(module_log_path(plan->snapshot->trace), directory);
    if (!is_written && !*cause->text)
        *cause = str512_printf("%s", strerror(errno));
    table_free(schedule);
    return is_written;
}
