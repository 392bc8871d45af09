/* Holds a -record_file against its trace. Private to src/check. */
#ifndef WEFT_CHECK_JOURNAL_H
#define WEFT_CHECK_JOURNAL_H

#include "weft/check.h"

void check_journal(struct recording recording, struct report *report);

#endif
