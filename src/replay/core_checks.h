/* Whether a replay has all its core files. */
#ifndef WEFT_REPLAY_CORE_CHECKS_H
#define WEFT_REPLAY_CORE_CHECKS_H

#include "weft/model/snapshot.h"

/* Adds a finding if the files of the last cores are gone, which leaves no gap in the numbers. */
void check_last_cores(const struct snapshot *snapshot, struct findings *findings);

#endif
