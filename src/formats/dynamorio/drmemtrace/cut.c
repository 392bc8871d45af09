#include "cut.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "decoder.h"
#include "functions.h"
#include "writer.h"

enum {
    RECORDS_PER_UPDATE = 1 << 14
};

static bool read_record(struct reader *reader, struct decoded_record *decoded)
{
    bool is_read = reader_next(reader, &decoded->record);
    if (is_read)
        decoded->raw = reader->ops->raw_record(reader);
    return is_read;
}

/* The markers before the first timestamp. Returns the number of the record after them. */
static uint64_t copy_header(struct shard_writer *writer, struct reader *reader)
{
    struct decoded_record decoded;
    while (read_record(reader, &decoded) && decoded.record.kind == RECORD_MARKER)
        shard_writer_write(writer, &decoded);
    return writer->records + 1;
}

/* A thread starts with a timestamp and a cpu, so those that hold at its first instruction come
 * first. */
static void write_opening(struct shard_writer *writer, const struct snapshot *snapshot,
                          const struct cut_range *cut_range, const struct index_entry *index_entry,
                          uint64_t window)
{
    shard_writer_write_marker(writer, MARKER_TIMESTAMP,
                              index_entry->time == UNKNOWN
                                  ? 0
                                  : clock_timestamp(&snapshot->trace->clock, index_entry->time));
    if (window != UNKNOWN)
        shard_writer_write_marker(writer, MARKER_WINDOW_ID, window);
    if (cut_range->thread->has_markers)
        shard_writer_write_marker(writer, MARKER_CPU_ID, (uint64_t)index_entry->cpu);
}

/* Each instruction brings along the records between it and the next. False if that was cancelled.
 */
static bool copy_cut_range(struct shard_writer *writer, const struct cut_plan *cut_plan,
                           const struct cut_range *cut_range, struct reader *reader)
{
    const struct snapshot *snapshot = cut_plan->snapshot;
    const struct thread_ref *thread = cut_range->thread;
    bool is_inside = cut_range->first == 1;
    struct index_entry index_entry = index_entry_at(
        snapshot->entries,
        is_inside ? thread->first : snapshot_find_instruction(snapshot, thread, cut_range->first));
    uint64_t first =
        index_entry.instruction + cut_range->first - index_entry.start; /* as the stream counts */
    uint64_t window = UNKNOWN;
    struct seek_target target = { SEEK_RECORD,
                                  max_u64(copy_header(writer, reader), index_entry.record) };
    if (!reader_seek(reader, target, cut_plan->progress))
        return false;
    for (struct decoded_record decoded; read_record(reader, &decoded) && !writer->has_exited &&
                                        !zip_writer_has_failed(writer->zip_writer);) {
        const struct record *record = &decoded.record;
        if (record->number % RECORDS_PER_UPDATE == 0 &&
            !progress_report(cut_plan->progress, writer->instructions,
                             cut_range->last - cut_range->first))
            return false;
        if (record->tid != thread->tid)
            continue;
        if (type_in(record->type, TYPES_FETCHED) &&
            writer->instructions > cut_range->last - cut_range->first)
            break;
        window = record_is_marker(record, MARKER_WINDOW_ID) ? record->value : window;
        if (!is_inside && record->instruction >= first) {
            write_opening(writer, snapshot, cut_range, &index_entry, window);
            is_inside = true;
        }
        if (is_inside)
            shard_writer_write(writer, &decoded);
    }
    return true;
}

static bool write_shard(const struct cut_plan *cut_plan, const struct cut_range *cut_range,
                        const char *directory, struct table *entries, struct str512 *cause)
{
    const struct trace *trace = cut_plan->snapshot->trace;
    const struct thread_ref *thread = cut_range->thread;
    struct str64 name = str64_printf("drmemtrace.cut.%" PRId64 ".0000.trace.zip", thread->tid);
    struct shard_writer writer = { shard_of(trace, thread->stream), thread->tid,
                                   snapshot_thread_row(cut_plan->snapshot, thread).pid,
                                   zip_writer_create(directory, name.text), .entries = entries };
    struct reader *reader = reader_open(trace, thread->stream, 0);
    shard_writer_begin(&writer);
    bool is_copied = copy_cut_range(&writer, cut_plan, cut_range, reader);
    /* Damage that the scan has not met means that the file has changed since. */
    if (reader_problem(reader) && !cut_plan->snapshot->streams[thread->stream].summary.damaged)
        *cause = str512_printf("%s", reader_problem(reader));
    reader_close(reader);
    bool is_written = shard_writer_end(&writer);
    errno = is_copied ? errno : EINTR;
    return is_copied && is_written && !*cause->text;
}

/* The converter's order. An unknown cpu is all ones to it. */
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

/* Of neighbours with one thread, both files keep the first. */
static bool write_serial_schedule(struct table *entries, const char *directory)
{
    char *path = path_join(directory, "serial_schedule.bin.gz");
    gzFile file = gzopen(path, "wbe");
    free(path);
    bool is_written = file != NULL;
    table_sort(entries, by_time);
    for (uint64_t i = 0; i < table_count(entries) && is_written; i++) {
        struct schedule_entry entry = schedule_entry_at(entries, i);
        const uint64_t fields[] = { htole64((uint64_t)entry.tid), htole64(entry.timestamp),
                                    htole64((uint64_t)entry.cpu), htole64(entry.start) };
        if (i == 0 || schedule_entry_at(entries, i - 1).tid != entry.tid)
            is_written = gzwrite(file, fields, sizeof fields) > 0;
    }
    return file && gzclose(file) == Z_OK && is_written;
}

static bool write_cpu_schedule(struct table *entries, const char *directory)
{
    struct zip_writer *zip_writer = zip_writer_create(directory, "cpu_schedule.bin.zip");
    struct schedule_entry before = { 0 };
    table_sort(entries, by_cpu);
    for (uint64_t i = 0; i < table_count(entries); i++) {
        struct schedule_entry entry = schedule_entry_at(entries, i);
        const uint64_t fields[] = { (uint64_t)entry.tid, entry.timestamp, (uint64_t)entry.cpu,
                                    entry.start };
        bool opens_list = i == 0 || entry.cpu != before.cpu;
        if (opens_list)
            zip_writer_begin_member(zip_writer, str64_printf("%" PRIu64, (uint64_t)entry.cpu).text);
        for (size_t field = 0; field < LENGTH(fields) && (opens_list || entry.tid != before.tid);
             field++)
            zip_writer_put(zip_writer, fields[field], sizeof *fields);
        before = entry;
    }
    return zip_writer_close(zip_writer);
}

static bool copy_functions(const struct trace *trace, const char *directory)
{
    char *source = functions_path(trace);
    char *target = path_join(directory, "funclist.log");
    bool is_copied = !source || path_copy(source, target);
    free(source);
    free(target);
    return is_copied;
}

bool drmemtrace_write_cut(const struct cut_plan *cut_plan, const char *directory,
                          struct str512 *cause)
{
    *cause = (struct str512){ "" };
    struct table *entries =
        table_new(table_pager(cut_plan->snapshot->entries), sizeof(struct schedule_entry));
    bool is_written = true;
    for (size_t i = 0; i < cut_plan->cut_ranges.count && is_written; i++)
        is_written =
            write_shard(cut_plan, &cut_plan->cut_ranges.items[i], directory, entries, cause);
    if (is_written && table_count(entries) > 0)
        is_written =
            write_serial_schedule(entries, directory) && write_cpu_schedule(entries, directory);
    is_written = is_written && copy_functions(cut_plan->snapshot->trace, directory);
    if (!is_written && !*cause->text)
        *cause = str512_printf("%s", strerror(errno));
    table_free(entries);
    return is_written;
}
