/* Named places to come back to, which are kept for the trace. */
#ifndef WEFT_UI_MARKS_H
#define WEFT_UI_MARKS_H

#include "state.h"

/* A name is a key's: one letter. */
void marks_set(struct explorer *explorer, const char *name);
void marks_go(struct explorer *explorer, const char *name);
void marks_list(struct explorer *explorer);

#endif
