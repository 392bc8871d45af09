/* The checks of a recording against its schedule files and its scheduler log. */
#ifndef WEFT_REPLAY_CHECKS_H
#define WEFT_REPLAY_CHECKS_H

#include "weft/formats/schedule.h"

/* These take a complete snapshot of a trace with CAP_SECOND_SCHEDULE. */
void check_schedule_files(struct recording recording, struct check_results *results);
void check_sched_log(struct recording recording, struct check_results *results);

/* Adds only the findings for threads that the schedule files name and a complete snapshot lacks. */
void check_missing_shards(const struct snapshot *snapshot, struct findings *findings);

#endif
