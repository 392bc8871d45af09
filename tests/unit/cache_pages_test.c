/* A capture's cached tables, which are read while other programs may change their entry. */
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "support.h"
#include "weft/model/record_threads.h"

static struct opened *open_totals(const char *cache, uint64_t found)
{
    struct opened *opened = open_unscanned_with(
        "samples/plain.perf.data", 1, (struct cache){ memory_string(cache), DEFAULT_CACHE_BYTES });
    opened->loaded.tables = SNAPSHOT_TOTALS;
    assert_true(loaded_trace_complete(&opened->loaded, &opened->workspace));
    assert_int_equal(scan_cache_use(opened->loaded.scan)->found, found);
    return opened;
}

static void evict(const char *entry)
{
    assert_int_equal(unlink(entry), 0);
}

static void shorten(const char *entry)
{
    assert_int_equal(truncate(entry, 2000), 0);
}

static void overwrite(const char *entry)
{
    int file = open(entry, O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(file, "damage", 6, 3000), 6);
    close(file);
}

TEST(an_entry_that_changes_while_it_is_open_changes_no_row)
{
    static void (*const changes[])(const char *entry) = { shorten, overwrite, evict };
    const char *cache = scratch_path();
    struct opened *scanned = open_totals(cache, 0);
    const struct table *expected = scanned->loaded.snapshot->streams[0].entries;
    glob_t entries;
    assert_int_equal(glob(str512_printf("%s/*.index", cache).text, 0, NULL, &entries), 0);
    assert_true(table_count(expected) > PAGE_BYTES / sizeof(struct index_entry));
    for (size_t i = 0; i < LENGTH(changes); i++) {
        struct opened *cached = open_totals(cache, 1);
        const struct table *found = cached->loaded.snapshot->streams[0].entries;
        changes[i](entries.gl_pathv[0]);
        assert_int_equal(table_count(found), table_count(expected));
        for (uint64_t row = table_count(found); row-- > 0;) {
            struct index_entry a = index_entry_at(found, row);
            struct index_entry b = index_entry_at(expected, row);
            assert_memory_equal(&a, &b, sizeof a);
        }
        /* Only a damaged entry costs a scan, which writes it anew. */
        assert_int_equal(access(entries.gl_pathv[0], F_OK) == 0, changes[i] != evict);
        close_opened(cached);
    }
    globfree(&entries);
    close_opened(scanned);
}

TEST(the_index_knows_the_thread_of_each_of_a_captures_records)
{
    struct opened *opened = open_totals(scratch_path(), 0);
    const struct snapshot *snapshot = opened->loaded.snapshot;
    struct reader *reader = reader_open(opened->trace, 0, MIN_MEMORY_BYTES);
    uint64_t number = 0;
    for (struct record record; reader_next(reader, &record);) {
        number++;
        struct location location = { 0,       snapshot_record_tid(snapshot, number),
                                     NO_ID,   number,
                                     UNKNOWN, UNKNOWN };
        bool is_of_other = record.kind == RECORD_WAKE_UP || record.kind == RECORD_MIGRATION ||
                           (record.kind == RECORD_SWITCH && record.tid == IDLE_TID);
        assert_int_equal(location.tid, is_of_other ? record.other_tid : record.tid);
        assert_ptr_equal(snapshot_thread_of(snapshot, &location),
                         snapshot_thread_at(snapshot, location.tid, record.timestamp));
    }
    assert_int_equal(number, snapshot->records);
    assert_int_equal(snapshot_record_tid(snapshot, 0), NO_ID);
    reader_close(reader);
    close_opened(opened);
}
