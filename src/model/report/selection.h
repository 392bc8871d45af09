/* Selects which values of a measurement may be added up. */
#ifndef WEFT_MODEL_REPORT_SELECTION_H
#define WEFT_MODEL_REPORT_SELECTION_H

#include "weft/model/report.h"

struct selection {
    VECTOR(struct counter_value) values; /* no two of which count the same thing */
    uint64_t conflict;                   /* as in `struct instruction_counts` */
};

/* Selects the values. The counters must have their meanings. The caller frees `values.items`. */
struct selection selection_of(const struct measurement *measurement);

#endif
