/* Going back and forth along the jumps that were made. */
#ifndef WEFT_UI_JUMP_LIST_H
#define WEFT_UI_JUMP_LIST_H

#include "state.h"

/* Call it before a jump. */
void jump_list_note(struct explorer *explorer);
void jump_list_step(struct explorer *explorer, int step);

#endif
