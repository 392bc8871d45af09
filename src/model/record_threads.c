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

const struct thread_ref *snapshot_record_thread(const struct snapshot *snapshot, uint64_t record)
{
    struct record_threads row;
    if (record == 0 || !scan_rows_follow(snapshot_rows(snapshot, 0, SCAN_RECORD_THREADS),
                                         (record - 1) / RECORDS_PER_ROW + 1, &row))
        return NULL;
    struct location key = { .tid = row.tids[(record - 1) % RECORDS_PER_ROW], .record = record };
    uint64_t born =
        table_search(snapshot->threads.rows, 0, snapshot->threads.count, is_born_by, &key);
    const struct thread_ref *latest = born > 0 ? &snapshot->threads.items[born - 1] : NULL;
    return latest && latest->tid == key.tid ? latest : snapshot_thread(snapshot, key.tid);
}
