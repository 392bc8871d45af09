/* What the name of an event tells. */
#ifndef WEFT_SHEET_EVENTS_H
#define WEFT_SHEET_EVENTS_H

#include "weft/sheet.h"

/* Sets the meaning, the privilege and the pmu. */
void series_interpret(struct sheet *sheet, struct series *series);

#endif
