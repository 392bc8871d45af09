/* The check of a scheduler log that comparisons and counts need too. */
#ifndef WEFT_REPLAY_SCHED_LOG_CHECKS_H
#define WEFT_REPLAY_SCHED_LOG_CHECKS_H

#include "weft/formats/dynamorio/schedules.h"

/* Adds a finding if a log runs what its recording lacks. `name` is that of the log's file. */
void check_sched_log_fits(const struct snapshot *snapshot, const struct sched_log *sched_log,
                          const char *name, struct findings *findings);

#endif
