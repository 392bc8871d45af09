/* Holds a -record_file against its trace. Private to src/check. */
#ifndef WEFT_REPLAY_SCHED_LOG_CHECKS_H
#define WEFT_REPLAY_SCHED_LOG_CHECKS_H

#include "weft/session/check.h"

void check_sched_log(struct recording recording, struct check_results *results);

#endif
