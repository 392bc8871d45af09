/* Interprets the names of events. */
#ifndef WEFT_MODEL_REPORT_EVENTS_H
#define WEFT_MODEL_REPORT_EVENTS_H

#include "weft/model/report.h"

/* Sets the meaning, the privilege and the pmu. */
void counter_interpret(struct report *report, struct counter *counter);

#endif
