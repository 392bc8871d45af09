/* Collects a trace's findings: the scan's, and those of the checks that need all streams. Most of
 * these checks compare a recording with its schedule files and its scheduler log. */
#pragma once

#include "weft/formats/schedule.h"

/* The reason for skipping a check that never applies to the trace's format. */
extern const char check_is_for_other_input[];

/* Runs all checks. On a partial snapshot, it gives only what the scan has found so far. */
void check_recording(struct recording recording, struct check_results *results);

/* Runs all checks on a complete snapshot, for a caller that has no schedule of its markers. */
void check_snapshot(const struct snapshot *snapshot, struct check_results *results);

/* Adds only the findings for threads that the schedule files name and a complete snapshot lacks. */
void check_missing_shards(const struct snapshot *snapshot, struct findings *findings);

/* Returns the number of errors and warnings, which come first among the findings. */
size_t check_count_violations(const struct check_results *results);
