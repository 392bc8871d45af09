/* A click selects, the wheel scrolls or zooms, and a drag selects a range or moves a border. */
#pragma once

#include "panes/panes.h"
#include "terminal.h"
#include "timeline.h"

struct mouse {
    struct panes *panes;
    struct timeline *timeline;
    enum {
        DRAG_NONE,
        DRAG_BORDER,
        DRAG_IN_PANE,
    } drag;
    enum border border; /* where the drag began */
    enum slot slot;
};

void mouse_handle(struct mouse *mouse, struct mouse_event event);
