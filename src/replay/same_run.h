/* Decides whether two inputs come from the same recording, so that their instructions line up. */
#pragma once

#include "weft/formats/schedule.h"

/* Returns true if another trace or a replay is of the same run. Both snapshots must be complete. */
bool same_run_as_snapshot(const struct snapshot *recording, const struct snapshot *other);

/* Returns true if one trace starts within the other, so that their ordinals differ. */
bool same_run_is_shifted(const struct snapshot *a, const struct snapshot *b);

/* Returns true if a schedule file or a scheduler log may be of the same run. */
bool same_run_as_schedule(const struct snapshot *recording, const struct schedule *schedule);

/* Returns the lowest tid that a schedule runs and the recording lacks, or NO_ID. */
int64_t same_run_first_unknown_tid(const struct snapshot *recording,
                                   const struct schedule *schedule);
