/* Whether another account is of the same recording, so that its instructions can be lined up. */
#ifndef WEFT_REPLAY_SAME_RUN_H
#define WEFT_REPLAY_SAME_RUN_H

#include "weft/formats/schedule.h"

/* For another trace or a replay's core files. Both snapshots must be complete. */
bool same_run_as_snapshot(const struct snapshot *recording, const struct snapshot *other);

/* True if one of two traces starts within the other, so that they number instructions differently.
 */
bool same_run_is_shifted(const struct snapshot *a, const struct snapshot *b);

/* For a schedule file or a scheduler log, which tell less. */
bool same_run_as_schedule(const struct snapshot *recording, const struct schedule *schedule);

/* The lowest tid that it runs and the recording lacks, or NO_ID. */
int64_t same_run_first_unknown_tid(const struct snapshot *recording,
                                   const struct schedule *schedule);

#endif
