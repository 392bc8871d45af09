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

/* A key or a mouse event. */
struct input {
    struct str64 key; /* as the table of actions spells it: "j", "Down", "^F" */
    struct mouse_event mouse;
};

/* Teaches curses the mouse reports. Call it once curses has started. */
void input_prepare(void);

/* Reads the next input. Returns false if none is waiting. */
bool input_read(struct input *input);

/* True if a key has this name. */
bool input_has_key(const char *name);

#endif
