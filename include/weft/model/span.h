/* The rows of the spans and counters tables: what a kernel capture tells besides the scheduler's
 * events. Times are the capture's ticks. The scan publishes both tables at its end. */
#pragma once

#include <stdbool.h>

#include "weft/base/table.h"

enum span_category {
    /* These are on a cpu, where those of one category never overlap. */
    CATEGORY_HARDIRQ,
    CATEGORY_SOFTIRQ,
    CATEGORY_IDLE,

    /* These are of the thread that wrote the marker at their start. */
    CATEGORY_MARKER, /* B to E; they nest */
    CATEGORY_ASYNC,  /* S to F; they may overlap, and end in another thread */
    SPAN_CATEGORIES,
};

/* A named interval. The table is sorted by category, then by track, then by start. */
struct named_span {
    uint64_t start;
    uint64_t end;    /* UNKNOWN for a marker whose end was not recorded */
    uint64_t record; /* at its start */
    union {
        uint64_t ticks_before; /* an interrupt's: of its track so far, less any nested hardirqs */
        uint64_t parent; /* a marker's: 1 + the row of the innermost certain span around it, or 0 */
        uint64_t pairing; /* an async span's: the hash that its start and its end share */
    };
    int32_t track;  /* the cpu, or the tid */
    uint32_t name;  /* an interrupt's in the string pool; an idle state; else in the marker names */
    uint32_t depth; /* of a marker: the spans of its thread that were open at its start */
    uint16_t category;    /* enum span_category */
    uint16_t is_doubtful; /* events were lost within it, so its end may be another's */
};

TABLE_OF(named_span)

static inline bool span_is_on_cpu(const struct named_span *span)
{
    return span->category < CATEGORY_MARKER;
}

/* A counter's value from a time on: a C marker, or a cpu's frequency in kHz. The table is in order
 * of time. */
struct counter_point {
    uint64_t time, record;
    double value;
    int32_t cpu;      /* whose frequency it is; NO_ID for a marker */
    int32_t tid, pid; /* that wrote a marker, and that the marker names; or NO_ID */
    uint32_t name;    /* in the marker names */
};

TABLE_OF(counter_point)

/* The row of the marker names, which are a text table (text_table.h). */
struct marker_name_word {
    char bytes[8];
};
