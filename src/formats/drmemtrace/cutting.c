#include "cutting.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "decoder.h"
#include "functions.h"
#include "reader.h"
#include "scribe.h"

enum {
    RECORDS_PER_LOOK = 1 << 14
};

static bool read_hit(struct reader *reader, struct hit *hit)
{
    bool is_read = shard_reader_next(reader, &hit->record);
    if (is_read)
        hit->origin = shard_reader_origin(reader);
    return is_read;
}

/* The markers before the first timestamp. Returns the number of the record after them. */
static uint64_t copy_header(struct scribe *scribe, struct reader *reader)
{
    struct hit hit;
    while (read_hit(reader, &hit) && hit.record.type == TYPE_MARKER &&
           hit.record.class == RECORD_EVENT)
        scribe_write(scribe, &hit);
    return scribe->records + 1;
}

/* A thread starts with a timestamp and a cpu, so those that hold at its first instruction come
 * first. */
static void write_opening(struct scribe *scribe, const struct survey *survey,
                          const struct clipping *clipping, const struct slice *slice,
                          uint64_t window)
{
    scribe_write_marker(
        scribe, MARKER_TIMESTAMP,
        slice->time == UNKNOWN ? 0 : clock_timestamp(&survey->trace->clock, slice->time));
    if (window != UNKNOWN)
        scribe_write_marker(scribe, MARKER_WINDOW_ID, window);
    if (clipping->thread->markers > 0)
        scribe_write_marker(scribe, MARKER_CPU_ID, (uint64_t)slice->cpu);
}

/* Each instruction brings along the records between it and the next. False if that was called off.
 */
static bool copy_clipping(struct scribe *scribe, const struct cutting *cutting,
                          const struct clipping *clipping, struct reader *reader)
{
    const struct survey *survey = cutting->survey;
    const struct thread *thread = clipping->thread;
    bool is_inside = clipping->first == 1;
    struct slice slice = slice_at(
        survey->slices,
        is_inside ? thread->first : survey_find_instruction(survey, thread, clipping->first));
    uint64_t first = slice.instruction + clipping->first - slice.start; /* as the stream counts */
    uint64_t window = UNKNOWN;
    struct goal goal = { GOAL_RECORD, greater(copy_header(scribe, reader), slice.record) };
    if (!shard_reader_seek(reader, goal, cutting->onlooker))
        return false;
    for (struct hit hit;
         read_hit(reader, &hit) && !scribe->has_exited && !archive_has_failed(scribe->archive);) {
        const struct record *record = &hit.record;
        if (record->number % RECORDS_PER_LOOK == 0 &&
            !onlooker_agrees(cutting->onlooker, scribe->instructions,
                             clipping->last - clipping->first))
            return false;
        if (record->tid != thread->tid)
            continue;
        if (type_in(record->type, TYPES_FETCHED) &&
            scribe->instructions > clipping->last - clipping->first)
            break;
        window = record_is_marker(record, MARKER_WINDOW_ID) ? record->value : window;
        if (!is_inside && record->instruction >= first) {
            write_opening(scribe, survey, clipping, &slice, window);
            is_inside = true;
        }
        if (is_inside)
            scribe_write(scribe, &hit);
    }
    return true;
}

static bool write_shard(const struct cutting *cutting, const struct clipping *clipping,
                        const char *directory, struct table *entries, struct sentence *cause)
{
    const struct trace *trace = cutting->survey->trace;
    const struct thread *thread = clipping->thread;
    struct word name = text_word("drmemtrace.cut.%" PRId64 ".0000.trace.zip", thread->tid);
    struct scribe scribe = { shard_of(trace, thread->stream), thread->tid, thread->pid,
                             archive_create(directory, name.text), .entries = entries };
    struct reader *reader = shard_reader_open(trace, thread->stream, 0);
    scribe_begin(&scribe);
    bool is_copied = copy_clipping(&scribe, cutting, clipping, reader);
    /* Damage that the scan has not met means that the file has changed since. */
    if (shard_reader_problem(reader) && !cutting->survey->streams[thread->stream].summary.damaged)
        *cause = text_sentence("%.500s", shard_reader_problem(reader));
    shard_reader_close(reader);
    bool is_written = scribe_end(&scribe);
    errno = is_copied ? errno : EINTR;
    return is_copied && is_written && !*cause->text;
}

/* The converter's order. An unknown cpu is all ones to it. */
static int by_time(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    ORDER_BY(a->timestamp, b->timestamp);
    ORDER_BY((uint64_t)a->cpu, (uint64_t)b->cpu);
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->start, b->start);
    return 0;
}

static int by_cpu(const void *left, const void *right)
{
    ORDER_BY(((const struct entry *)left)->cpu, ((const struct entry *)right)->cpu);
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
        struct entry entry = entry_at(entries, i);
        const uint64_t fields[] = { htole64((uint64_t)entry.tid), htole64(entry.timestamp),
                                    htole64((uint64_t)entry.cpu), htole64(entry.start) };
        if (i == 0 || entry_at(entries, i - 1).tid != entry.tid)
            is_written = gzwrite(file, fields, sizeof fields) > 0;
    }
    return file && gzclose(file) == Z_OK && is_written;
}

static bool write_cpu_schedule(struct table *entries, const char *directory)
{
    struct archive *archive = archive_create(directory, "cpu_schedule.bin.zip");
    struct entry before = { 0 };
    table_sort(entries, by_cpu);
    for (uint64_t i = 0; i < table_count(entries); i++) {
        struct entry entry = entry_at(entries, i);
        const uint64_t fields[] = { (uint64_t)entry.tid, entry.timestamp, (uint64_t)entry.cpu,
                                    entry.start };
        bool opens_list = i == 0 || entry.cpu != before.cpu;
        if (opens_list)
            archive_begin_member(archive, text_word("%" PRIu64, (uint64_t)entry.cpu).text);
        for (size_t field = 0; field < LENGTH(fields) && (opens_list || entry.tid != before.tid);
             field++)
            archive_put(archive, fields[field], sizeof *fields);
        before = entry;
    }
    return archive_close(archive);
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

bool cutting_write(const struct cutting *cutting, const char *directory, struct sentence *cause)
{
    *cause = (struct sentence){ "" };
    struct table *entries = table_new(table_pager(cutting->survey->slices), sizeof(struct entry));
    bool is_written = true;
    for (size_t i = 0; i < cutting->clippings.count && is_written; i++)
        is_written = write_shard(cutting, &cutting->clippings.items[i], directory, entries, cause);
    if (is_written && table_count(entries) > 0)
        is_written =
            write_serial_schedule(entries, directory) && write_cpu_schedule(entries, directory);
    is_written = is_written && copy_functions(cutting->survey->trace, directory);
    if (!is_written && !*cause->text)
        *cause = text_sentence("%s", strerror(errno));
    table_free(entries);
    return is_written;
}
