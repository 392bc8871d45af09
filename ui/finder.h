/* Searching the records of the cursor's stream. The browser does it, so keys answer meanwhile. */
#ifndef WEFT_UI_FINDER_H
#define WEFT_UI_FINDER_H

#include "state.h"

/* An empty expression is the latest again. */
void finder_begin(struct explorer *explorer, const char *expression);

/* To the next match, or with -1 the previous. */
void finder_step(struct explorer *explorer, int step);

/* After a new excerpt. */
void finder_take_answer(struct explorer *explorer);

/* False if none was under way. */
bool finder_call_off(struct explorer *explorer);

#endif
