/* The checks of a recording against its second schedules. Its snapshot must be complete. */
#pragma once

#include "weft/formats/dynamorio/schedules.h"

void check_schedule_files(struct recording recording, struct check_results *results);
void check_sched_log(struct recording recording, struct check_results *results);

/* Adds a finding if a log runs work that its recording lacks. `name` is the log's file name. */
void check_sched_log_fits(const struct snapshot *snapshot, const struct sched_log *log,
                          const char *name, struct findings *findings);

/* Reports the first entry of a schedule file that differs from the markers. It leaves out the
 * threads in `excluded`, whose own findings explain whatever differs for them. */
void check_entries(const struct schedule_file *file, const struct snapshot *snapshot,
                   const struct map *excluded, struct findings *findings);

/* Adds a finding if a replay's last core files are gone, which leaves no gap in the numbers. */
void check_last_cores(const struct snapshot *snapshot, struct findings *findings);
