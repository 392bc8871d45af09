/* The checks of a recording against its second schedules. Its snapshot must be complete. */
#ifndef WEFT_REPLAY_SCHEDULE_CHECKS_H
#define WEFT_REPLAY_SCHEDULE_CHECKS_H

#include "weft/formats/dynamorio/schedules.h"

void check_schedule_files(struct recording recording, struct check_results *results);
void check_sched_log(struct recording recording, struct check_results *results);

/* Adds a finding if a log runs what its recording lacks. `name` is that of the log's file. */
void check_sched_log_fits(const struct snapshot *snapshot, const struct sched_log *sched_log,
                          const char *name, struct findings *findings);

#endif
