/* Gathers a trace's findings: those of the scan, and those that need all of its streams. */
#ifndef WEFT_SESSION_CHECK_H
#define WEFT_SESSION_CHECK_H

#include "weft/replay/diff.h"

struct check_results {
    struct findings findings;         /* sorted: the first violation is first */
    const char *skipped[CHECK_COUNT]; /* why a check does not apply, or NULL */
};

/* On a partial snapshot, only what the scan has found so far. */
void check_run(struct recording recording, struct check_results *results);
/* The same on a complete snapshot, for a caller that has no use for the schedule of its markers. */
void check_snapshot(const struct snapshot *snapshot, struct check_results *results);

/* Only the threads that the schedule files name and a complete snapshot lacks. */
void check_missing_shards(const struct snapshot *snapshot, struct findings *findings);

/* True for a thread's missing exit if that is the only sign of a cut between two records. */
bool check_tells_of_cut_file(const struct snapshot *snapshot, const struct finding *finding);

/* Adds a snapshot's own findings that say why it does not cover its whole input. */
void check_list_damage(const struct snapshot *snapshot, struct findings *findings);

void check_results_clear(struct check_results *results);

/* Whether a scheduler log runs only what its recording has. `name` is that of its file. */
void check_sched_log_fits(const struct snapshot *snapshot, const struct sched_log *sched_log,
                          const char *name, struct findings *findings);

/* How many of the findings, from the first, are errors or warnings. */
size_t report_violations(const struct check_results *results);

#endif
