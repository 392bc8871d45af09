/* The order of a snapshot's index entries. Private to src/store. */
#ifndef WEFT_MODEL_SNAPSHOT_ORDER_H
#define WEFT_MODEL_SNAPSHOT_ORDER_H

#include "weft/base/memory.h"
#include "weft/model/index_entry.h"

/* It uses only what the index already knows, so a stream's index entry can be looked up in a
 * snapshot. */
static inline int index_entry_compare_by_thread(const void *left, const void *right)
{
    const struct index_entry *a = left;
    const struct index_entry *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->turn_time, b->turn_time);
    ORDER_BY(a->stream, b->stream);
    ORDER_BY(a->record, b->record);
    return 0;
}

#endif
