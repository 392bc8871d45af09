/* The tables that every format fills, and the table of events that a capture's readers share. */
#include "support.h"
#include "weft/analysis/statistics.h"
#include "weft/base/worker.h"
#include "weft/model/position.h"

static struct opened *open_with_tables(const char *path)
{
    struct opened *opened = open_unscanned(path, 2);
    opened->loaded.tables = SNAPSHOT_RUNS | SNAPSHOT_CPUS;
    scan_opened(opened);
    return opened;
}

TEST(both_counts_of_a_replays_switches_follow_from_one_row)
{
    struct opened *opened = open_with_tables("samples/pool8/replay");
    const struct cpus *cpus = &opened->snapshot->cpus;
    struct statistics statistics;
    assert_true(statistics_take(opened->snapshot, &WHOLE_SCOPE, NO_PROGRESS_CB, &statistics));
    assert_int_equal(opened->snapshot->totals.switches, 65);
    assert_int_equal(statistics.total.switches, 65);
    assert_int_equal(statistics.total.switch_outs, 72);
    assert_int_equal(statistics.cpus.count, cpus->count);
    for (size_t i = 0; i < cpus->count; i++) {
        assert_int_equal(statistics.cpus.items[i].to_thread, cpus->items[i].to_thread);
        assert_int_equal(statistics.cpus.items[i].to_idle, cpus->items[i].to_idle);
        assert_int_equal(statistics.cpus.items[i].from_idle, cpus->items[i].from_idle);
    }
    free(statistics.cpus.items);
    close_opened(opened);
}

TEST(a_captures_wait_leads_back_to_what_made_its_thread_ready)
{
    struct opened *opened = open_with_tables("samples/plain.perf.data");
    const struct snapshot *snapshot = opened->snapshot;
    struct reader *reader = reader_open(opened->trace, 0, MIN_MEMORY_BYTES);
    uint64_t linked = 0;
    assert_int_equal(cpus_switches(&snapshot->cpus), 414);
    struct wait wait;
    for (uint64_t link = 1; snapshot_wait(snapshot, link, &wait); link++) {
        struct record record;
        if (wait.ready_record == 0)
            continue;
        reader_seek(reader, (struct seek_target){ SEEK_RECORD, wait.ready_record }, NO_PROGRESS_CB);
        assert_true(reader_next(reader, &record));
        assert_true(record.kind == RECORD_WAKE_UP || record.kind == RECORD_SWITCH);
        assert_true(record_concerns(&record, wait.tid));
        assert_true(record.timestamp <= wait.end_time);
        linked++;
    }
    assert_true(linked > 0);
    reader_close(reader);
    close_opened(opened);
}

TEST(every_wait_is_found_by_its_position_and_by_its_time)
{
    struct opened *opened = open_with_tables("samples/coarse.perf.data");
    const struct snapshot *snapshot = opened->snapshot;
    struct wait wait;
    struct error error;
    assert_true(snapshot_rows(snapshot, 0, SCAN_WAIT_INDEX).count > 1);
    for (uint64_t link = 1; snapshot_wait(snapshot, link, &wait); link++) {
        struct position position;
        struct location location;
        /* Parsing is slow, and the last rows are the open ones. */
        if (link % 50 == 0 || wait.flags & WAIT_OPEN_END) {
            assert_true(
                position_parse(wait_position(opened->trace, &wait).text, &position, &error));
            assert_int_equal(position_resolve(&position, snapshot, &location, &error),
                             POSITION_FOUND);
            assert_int_equal(snapshot_wait_at(snapshot, &location), link);
        }
        location = wait_start(&wait);
        location.record = UNKNOWN;
        if (wait_ticks(&wait) > 0 && !(wait.flags & WAIT_OPEN_START))
            assert_int_equal(snapshot_wait_at(snapshot, &location), link);
    }
    close_opened(opened);
}

enum {
    READERS = 4
};

struct readings {
    const struct trace *trace;
    uint64_t hashes[READERS];
};

/* Reader 0 makes a single pass, and so merges on its own. The others first seek ahead. */
static void hash_records(size_t number, void *context)
{
    struct readings *readings = context;
    struct reader *reader = reader_open(readings->trace, 0, number * MIN_MEMORY_BYTES);
    reader_seek(reader, (struct seek_target){ SEEK_RECORD, number * 300 }, NO_PROGRESS_CB);
    reader_seek(reader, (struct seek_target){ SEEK_RECORD, 1 }, NO_PROGRESS_CB);
    uint64_t *hash = &readings->hashes[number];
    for (struct record record; reader_next(reader, &record);) {
        struct str512 text = reader_text(reader, &record);
        *hash = *hash * 31 + record.number + record.timestamp;
        for (const char *letter = text.text; *letter; letter++)
            *hash = *hash * 31 + (unsigned char)*letter;
    }
    reader_close(reader);
}

TEST(readers_that_share_a_captures_events_read_what_a_single_pass_does)
{
    struct opened *opened = open_unscanned("samples/plain.perf.data", 1);
    struct readings readings = { .trace = opened->trace };
    parallel_for(READERS, READERS, hash_records, &readings);
    assert_int_not_equal(readings.hashes[0], 0);
    for (size_t i = 1; i < READERS; i++)
        assert_int_equal(readings.hashes[i], readings.hashes[0]);
    close_opened(opened);
}
