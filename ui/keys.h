/* A key goes to the prompt, to a count, or to the action that it is bound to. */
#ifndef WEFT_UI_KEYS_H
#define WEFT_UI_KEYS_H

#include "state.h"

void keys_press(struct explorer *explorer, const char *key);

#endif
