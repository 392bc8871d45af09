/* Going back and forth along the jumps that were made. */
#ifndef WEFT_UI_TRAIL_H
#define WEFT_UI_TRAIL_H

#include "state.h"

/* Call it before a jump. */
void trail_note(struct explorer *explorer);
void trail_step(struct explorer *explorer, int step);

#endif
