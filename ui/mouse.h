/* A click selects, the wheel scrolls or zooms, and a drag selects a range or moves a border. */
#ifndef WEFT_UI_MOUSE_H
#define WEFT_UI_MOUSE_H

#include "input.h"
#include "state.h"

void mouse_take(struct explorer *explorer, struct mouse_event event);

#endif
