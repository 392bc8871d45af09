/* Where the panes go. Each pane says how many rows it wants, and the layout shares them out. */
#pragma once

#include "panes/panes.h"

enum {
    MIN_WIDTH = 40,
    MIN_HEIGHT = 12,
    SIDE_BY_SIDE_WIDTH = 120,
};

struct layout {
    struct rectangle boxes[SLOT_COUNT]; /* with borders, which neighbours share; empty if hidden */
    enum border above[SLOT_COUNT];      /* the border that is each box's top */
    enum border beside[SLOT_COUNT];     /* and the one that is its left side */
    enum slot tabbed;                   /* whose title has the tabs; or SLOT_COUNT */
};

/* Returns the boxes, relative to the area of the panes. */
struct layout layout_panes(const struct panes *panes);

/* Moves a border to a cell of that area. It then stays there, whatever the panes want. */
void layout_move_border(struct panes *panes, enum border border, int x, int y);
