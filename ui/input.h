/* Keys by their names, and the mouse. */
#ifndef WEFT_UI_INPUT_H
#define WEFT_UI_INPUT_H

#include "weft/base/text.h"

struct mouse_event {
    enum {
        MOUSE_NONE,
        MOUSE_PRESS, /* of the left button, like the next two */
        MOUSE_DRAG,
        MOUSE_RELEASE,
        MOUSE_WHEEL_UP,
        MOUSE_WHEEL_DOWN,
    } kind;
    int x, y;
    bool has_control;
};

/* One of the two. */
struct input {
    struct str64 key; /* as the table of actions spells it: "j", "Down", "^F" */
    struct mouse_event mouse;
};

/* Once curses has started. */
void input_prepare(void);

/* False if none is waiting. */
bool input_read(struct input *input);

bool input_has_key(const char *name);

#endif
