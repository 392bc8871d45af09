/* What a timeline draws: for each lane, spans of time that do not overlap.
 *
 * One column costs a binary search and a few rows, however many spans fall into it. Time that no
 * span covers is unknown, which is not the same as idle. */
#pragma once

#include "weft/formats/schedule.h"

/* What a span shows. Where spans overlap, the later kind wins. */
enum span_kind {
    SPAN_WAITING,  /* no instruction ran between two timestamps, or a capture's cpu is idle */
    SPAN_EXPECTED, /* predicted by a schedule file, and not scanned yet */
    SPAN_RUNNING,
    SPAN_DIVERGENT,
    SPAN_FOREIGN,
    SPAN_MATCH, /* a search's match, in lanes of its own */
};

struct span {
    int64_t lane;
    uint64_t start, end;
    int64_t tid;
    uint64_t entry; /* a row of the snapshot, or UNKNOWN */
    enum span_kind kind;
    uint64_t running_before; /* the ticks of all earlier running spans; set by lanes_finish */
};

TABLE_OF(span)

enum lane_subject {
    LANES_OF_CPUS,
    LANES_OF_CORES,
    LANES_OF_THREADS,
    LANES_OF_NODES,
};

struct lane {
    int64_t id;
    uint64_t first, end; /* the range of the lane's spans */
};

struct lanes {
    enum lane_subject subject;
    struct table *spans;
    VECTOR(struct lane) list; /* by id */
    uint64_t start_time, end_time;
    uint64_t running_ticks;
    bool has_exact_runs; /* running spans cover exactly the time that threads ran */
};

/* Makes empty lanes. Until lanes_finish, spans may be added in any order and may overlap. */
struct lanes *lanes_new(enum lane_subject subject, struct pager *pager);
void lanes_add(struct lanes *lanes, struct span span);
void lanes_finish(struct lanes *lanes);
void lanes_free(struct lanes *lanes);

/* Returns cores for a replay, else cpus, or threads if no cpu is known. */
enum lane_subject lanes_usual_subject(const struct snapshot *snapshot);

/* Returns a caption that names the default lanes' source, or says why they are threads. */
struct str512 lanes_usual_caption(const struct snapshot *snapshot);

/* Makes lanes of a snapshot's index entries. `expected` covers what is not scanned yet, and may be
 * NULL. */
struct lanes *lanes_of_snapshot(const struct snapshot *snapshot, enum lane_subject subject,
                                const struct schedule *expected);

/* Returns the id of the lane in which an index entry is drawn. */
int64_t lanes_lane_of(const struct lanes *lanes, const struct snapshot *snapshot,
                      const struct index_entry *entry);

const struct lane *lanes_find(const struct lanes *lanes, int64_t id);

/* Finds the span that best represents [from, to). Returns false if none overlaps it. */
bool lanes_sample(const struct lanes *lanes, const struct lane *lane, uint64_t from, uint64_t to,
                  struct span *span);

enum {
    FULL_LOAD = 8
};

/* Returns for how many eighths of [from, to) threads ran: at least 1 if any did. It is FULL_LOAD
 * where runs are not exact, and at the edge of a run that covers half or more. */
unsigned lanes_load(const struct lanes *lanes, const struct lane *lane, uint64_t from, uint64_t to);

/* Returns the span at a time, or else the closest. */
struct span lanes_nearest(const struct lanes *lanes, const struct lane *lane, uint64_t time);
