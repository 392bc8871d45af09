/* The checks on a trace's schedule files. Private to src/check. */
#ifndef WEFT_CHECK_CLAIMS_H
#define WEFT_CHECK_CLAIMS_H

#include "weft/check.h"

void check_claims(struct recording recording, struct report *report);

#endif
