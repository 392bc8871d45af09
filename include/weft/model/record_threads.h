/* The thread that each of a kernel capture's records is about. An event's number is known only by
 * merging all before it, so without this table a position such as r2000000 would cost a scan. */
#pragma once

#include "weft/model/thread.h"

struct snapshot;

enum {
    RECORDS_PER_ROW = 64
};

/* The row of that table: for each record the event's own thread, or if that is the idle task or
 * unknown, the thread that comes in or is woken; else 0 or NO_ID. */
struct record_threads {
    int32_t tids[RECORDS_PER_ROW];
};

/* Returns a record's thread by that table; NULL if it has none. The snapshot is complete. */
const struct thread_ref *snapshot_record_thread(const struct snapshot *snapshot, uint64_t record);
