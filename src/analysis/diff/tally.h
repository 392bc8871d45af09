/* The steps of a capture_diff: threads are grouped, each side's time is tallied by group, and each
 * group's tallies become its changes. Private to src/analysis/diff. */
#pragma once

#include "weft/analysis/capture_diff.h"

enum tally_kind {
    TALLY_RUN,   /* on `cpu` */
    TALLY_DELAY, /* the runnable parts of waits */
    TALLY_WAIT,  /* in `state`, at the amount's site */
    TALLY_LIFE,  /* how long threads existed; `count` is of those that outlast the capture */
    TALLY_SEEN,  /* the part of that time in which it is known what they did */
};

/* Some of a group's time on one side. Several tallies may be of the same thing. */
struct tally {
    uint32_t group;
    enum side side;
    enum tally_kind kind;
    enum wait_state state;
    int64_t cpu;
    struct amount amount;
};

TABLE_OF(tally)

/* What is kept in memory for each of a snapshot's threads. */
struct member {
    uint32_t group; /* ALL_THREADS if the thread is not in the scope */
    bool is_born;   /* the capture shows its start */
    bool has_exited;
};

/* Adds an amount to a sum. A kernel function stays only if all waits have it. */
void amount_add(struct amount *sum, const struct amount *amount);

/* Returns the times that both a capture and its scope cover. */
struct interval compared_times(const struct compared_capture *capture);

/* Adds a side's time to `tallies`, and its delays to `delays` as struct duration_sample. Returns
 * false if cancelled. */
bool tally_capture(const struct capture_diff *diff, const struct compared_capture *capture,
                   enum side side, struct member *members, const struct workspace *workspace,
                   struct table *tallies, struct table *delays);

/* Completes the groups from the tallies of both sides, and adds and ranks their changes. */
void rank_changes(struct capture_diff *diff, const struct compared_capture *captures,
                  struct table *tallies);
