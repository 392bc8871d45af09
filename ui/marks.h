/* Places to come back to: named marks, which are kept for the trace, and the trail of jumps. */
#ifndef WEFT_UI_MARKS_H
#define WEFT_UI_MARKS_H

#include "state.h"

/* A name is a key's: one letter. */
void marks_set(struct explorer *explorer, const char *name);
void marks_go(struct explorer *explorer, const char *name);
void marks_list(struct explorer *explorer);

/* Call it before a jump. */
void trail_note(struct explorer *explorer);
void trail_step(struct explorer *explorer, int step);

#endif
