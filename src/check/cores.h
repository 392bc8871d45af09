/* Whether a replay has all its core files. */
#ifndef WEFT_CHECK_CORES_H
#define WEFT_CHECK_CORES_H

#include "weft/survey.h"

/* Adds a finding if the files of the last cores are gone, which leaves no gap in the numbers. */
void check_last_cores(const struct survey *survey, struct findings *findings);

#endif
