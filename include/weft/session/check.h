/* Gathers a trace's findings: those of the scan, and those that need all of its streams. */
#ifndef WEFT_SESSION_CHECK_H
#define WEFT_SESSION_CHECK_H

#include "weft/replay/checks.h"
#include "weft/replay/diff.h"

/* On a partial snapshot, only what the scan has found so far. */
void check_run(struct recording recording, struct check_results *results);
/* The same on a complete snapshot, for a caller that has no use for the schedule of its markers. */
void check_snapshot(const struct snapshot *snapshot, struct check_results *results);

/* How many of the findings, from the first, are errors or warnings. */
size_t report_violations(const struct check_results *results);

#endif
