/* The order of a trace's records with all threads merged by time.
 *
 * A record has only the timestamp before it, so what is merged are index entries. The earliest
 * comes first; ties go to the earlier stream, as in DynamoRIO, and then to the earlier record. A
 * thread keeps its own order even where its time goes back. */
#pragma once

#include "weft/base/progress.h"
#include "weft/model/snapshot.h"

/* The records of one index entry, and when they ran. */
struct timed_range {
    uint64_t position; /* how many records come before it in the order */
    struct interval records;
    struct interval times; /* its thread's timestamps before and after it; either may be UNKNOWN */
    int64_t tid;
    uint64_t entry; /* its row in its stream, or UNKNOWN in a stream that has no entries */
    uint32_t stream;
};

/* Returns the range that holds a record, without its position. The snapshot has scanned that
 * record, and has its entries. */
struct timed_range timed_range_of(const struct snapshot *snapshot, uint32_t stream,
                                  uint64_t record);

/* Returns true if the records of two ranges may have run in either order. */
bool timed_ranges_overlap(const struct snapshot *snapshot, const struct timed_range *a,
                          const struct timed_range *b);

struct time_order;

/* Makes an order that is not sorted yet. The snapshot is complete, and must outlive it. */
struct time_order *time_order_new(const struct snapshot *snapshot);
void time_order_free(struct time_order *order);

/* Sorts the order, unless that is done. Any thread may call it. Returns false if cancelled. */
bool time_order_sort(struct time_order *order, struct progress_cb progress);
bool time_order_is_sorted(const struct time_order *order);

/* The functions below need a sorted order. A record's position counts from 0. */
uint64_t time_order_record_count(const struct time_order *order);

/* Returns a record's position; for one that the trace lacks, that of the nearest before it. */
uint64_t time_order_position(const struct time_order *order, uint32_t stream, uint64_t record);

/* Returns the row of the range that holds a position, which is below the count of records. */
uint64_t time_order_row(const struct time_order *order, uint64_t position);
struct timed_range time_order_range(const struct time_order *order, uint64_t row);

/* Returns the stream and the record at such a position. */
struct location time_order_location(const struct time_order *order, uint64_t position);
