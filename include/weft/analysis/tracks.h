/* The timeline's further rows: what else a trace shows of a cpu or a thread, and of all cpus.
 *
 * Each kind of track is a struct lanes, so all are read and drawn in one way. A track's id there is
 * made of its owner, which is a cpu, a thread or ALL_CPUS, and of its index among the owner's. */
#pragma once

#include "weft/analysis/lanes.h"

enum track_kind {
    /* The runs, in other lanes than the usual ones. An id is a tid or a node, as it is. */
    TRACK_THREAD_RUNS,
    TRACK_NODE_RUNS,

    /* Of ALL_CPUS. */
    TRACK_BUSY_CPUS,
    TRACK_ALL_QUEUES, /* its indexes are enum queue_index */

    /* Of a cpu. */
    TRACK_QUEUE,
    TRACK_HARDIRQ,
    TRACK_SOFTIRQ,
    TRACK_IDLE_STATE,
    TRACK_FREQUENCY,

    /* Of a thread. */
    TRACK_MARKERS, /* by depth */
    TRACK_ASYNC,   /* by name */
    TRACK_COUNTER, /* by name; it belongs to the thread that writes it first */
    TRACK_KINDS,
};

enum queue_index {
    QUEUED,             /* the threads that are runnable and on no cpu */
    QUEUED_BESIDE_IDLE, /* as many of them as there are idle cpus */
};

enum {
    ALL_CPUS = 0
};

/* Returns NO_ID for an owner that can have no tracks. */
static inline int64_t track_id(int64_t owner, uint32_t index)
{
    return owner >= 0 && owner <= INT32_MAX ? owner << 32 | index : NO_ID;
}

/* Returns true for tracks whose spans are of SPAN_LEVEL. */
static inline bool track_has_levels(enum track_kind kind)
{
    return (kind >= TRACK_BUSY_CPUS && kind <= TRACK_QUEUE) || kind == TRACK_FREQUENCY ||
           kind == TRACK_COUNTER;
}

/* Returns true if a trace shows who is in the run queues. */
bool tracks_have_queues(const struct snapshot *snapshot);

/* Makes all tracks of a kind from a complete snapshot and its usual lanes. */
struct lanes *tracks_new(const struct snapshot *snapshot, const struct lanes *usual,
                         enum track_kind kind);

/* Returns the first of an owner's tracks, which follow each other, and their number. */
const struct lane *tracks_of(const struct lanes *tracks, int64_t owner, size_t *count);

/* Returns the name of the interrupt, idle state, marker or counter that a track's span shows. */
struct str512 track_span_name(const struct snapshot *snapshot, const struct span *span);

/* These format a level: whole, as "1.20 GHz" or "4,096", and in a few cells, as "1.20G". */
struct str64 track_level_text(enum track_kind kind, double level);
struct str64 track_scale_text(enum track_kind kind, double level);
