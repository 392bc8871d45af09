/* From the paths that a user names to two schedules of one recording, and their diff. */
#ifndef WEFT_REPLAY_COMPARISON_H
#define WEFT_REPLAY_COMPARISON_H

#include "weft/analysis/thread_diff.h"
#include "weft/replay/diff.h"
#include "weft/replay/recording.h"

/* Which account, and of which trace. */
struct side_source {
    enum schedule_source source;
    const struct trace *trace;
    enum schedule_file_kind schedule_file;
};

/* What to compare. Opening one reads only headers. */
struct diff_inputs {
    const struct trace *recording; /* gives the clock, the records and the causes */
    struct side_source sides[SIDE_COUNT];
    struct trace *owned[3];
};

/* What the user has said besides the paths. Either may be NULL. */
struct diff_inputs_hints {
    const char *trace_path;
    const char *pattern;
};

/* `b` may be NULL. On failure there is nothing to close. */
bool diff_inputs_open(struct diff_inputs *inputs, const char *a, const char *b,
                      struct diff_inputs_hints hints, struct error *error);

/* A recording's markers against another account of it, which the pairing then owns. */
struct diff_inputs diff_inputs_over(const struct trace *recording, struct trace *derived);

/* A trace against itself: its markers and its cpu_schedule, or a replay's markers and its cores. */
bool diff_inputs_within(struct diff_inputs *inputs, const struct trace *trace, struct error *error);
void diff_inputs_close(struct diff_inputs *inputs);

/* The file or directory that a side comes from. */
const char *diff_inputs_side_path(const struct diff_inputs *inputs, enum side side);

struct comparison {
    struct diff *diff; /* NULL for two different runs, which have only `thread_diff` */
    struct thread_diff thread_diff;
    enum side recorded_side; /* whose threads, of those, the recording has */
    struct subtotals subtotals;
    struct schedule *owned[SIDE_COUNT];
    struct schedule *owned_file_schedule;
    uint64_t unread_lines[SIDE_COUNT]; /* UNKNOWN unless the side is a log */
    struct findings damage;            /* in either side, which may be why they differ */
    struct findings caveats;           /* about the figures of two captures */

    /* What a replay of the recording's cpu_schedule, or of the one compared, would deliver. */
    uint64_t predicted_foreign_markers; /* UNKNOWN without such a file */
    uint64_t predicted_by_cause[CAUSE_COUNT];
};

/* Scans whatever else the sides need. The recording's snapshot must be complete. */
struct comparison *comparison_run(const struct diff_inputs *inputs, struct recording recording,
                                  const struct workspace *workspace, struct error *error);
void comparison_free(struct comparison *comparison);

/* False if `damage` is empty, or says only that a run has other windows. */
bool comparison_is_damaged(const struct comparison *comparison);

#endif
