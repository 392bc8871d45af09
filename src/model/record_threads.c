/* Finds the thread of a kernel capture's record. */
#include "weft/model/record_threads.h"

#include "weft/model/snapshot.h"

static bool is_born_by(const void *row, const void *key)
{
    const struct thread *thread = row;
    const struct location *location = key;
    return thread->tid != location->tid ? thread->tid < location->tid
                                        : thread->first_record <= location->record;
}

int64_t snapshot_record_tid(const struct snapshot *snapshot, uint64_t record)
{
    struct record_threads row;
    bool is_found = record > 0 && scan_rows_follow(snapshot_rows(snapshot, 0, SCAN_RECORD_THREADS),
                                                   (record - 1) / RECORDS_PER_ROW + 1, &row);
    return is_found ? row.tids[(record - 1) % RECORDS_PER_ROW] : NO_ID;
}

const struct thread_ref *snapshot_thread_of(const struct snapshot *snapshot,
                                            const struct location *location)
{
    if (location->time == UNKNOWN && trace_has(snapshot->trace, CAP_RECORD_TIMES)) {
        uint64_t born =
            table_search(snapshot->threads.rows, 0, snapshot->threads.count, is_born_by, location);
        if (born > 0 && snapshot->threads.items[born - 1].tid == location->tid)
            return &snapshot->threads.items[born - 1];
    }
    return snapshot_thread_at(snapshot, location->tid, location->time);
}
