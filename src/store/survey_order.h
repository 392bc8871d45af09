/* The order of a survey's slices. Private to src/store. */
#ifndef WEFT_STORE_SURVEY_ORDER_H
#define WEFT_STORE_SURVEY_ORDER_H

#include "weft/memory.h"
#include "weft/slice.h"

/* It uses only what the index already knows, so a stream's slice can be looked up in a survey. */
static inline int slice_compare_by_thread(const void *left, const void *right)
{
    const struct slice *a = left;
    const struct slice *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->turn_time, b->turn_time);
    ORDER_BY(a->stream, b->stream);
    ORDER_BY(a->record, b->record);
    return 0;
}

#endif
