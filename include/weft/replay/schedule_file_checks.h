/* The checks on a trace's schedule files. Private to src/check. */
#ifndef WEFT_REPLAY_SCHEDULE_FILE_CHECKS_H
#define WEFT_REPLAY_SCHEDULE_FILE_CHECKS_H

#include "weft/session/check.h"

void check_schedule_files(struct recording recording, struct check_results *results);

#endif
