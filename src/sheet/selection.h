/* Which readings of a measurement may be added up. */
#ifndef WEFT_SHEET_SELECTION_H
#define WEFT_SHEET_SELECTION_H

#include "weft/sheet.h"

struct selection {
    VECTOR(struct reading) readings; /* no two of which count the same thing */
    uint64_t conflict;               /* as in `struct instruction_counts` */
};

/* The series must have their meanings. The caller frees `readings.items`. */
struct selection selection_of(const struct measurement *measurement);

#endif
