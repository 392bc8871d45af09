/* Lays out the panes, and draws them with their borders, titles and tabs. */
#pragma once

#include "panes/panes.h"

enum {
    MIN_WIDTH = 40,
    MIN_HEIGHT = 12,
    SIDE_BY_SIDE_WIDTH = 120,
};

struct layout {
    struct rectangle boxes[SLOT_COUNT]; /* with borders, which neighbours share; empty if hidden */
    bool has_tabs;                      /* those for which slot_is_tab holds share one box */
};

/* Returns the boxes, relative to the area of the panes. */
struct layout layout_panes(const struct panes *panes);

void frame_draw(struct panes *panes, const struct canvas *canvas);

/* Returns the tab that a narrow screen has at a column. */
enum slot frame_tab_at(const struct panes *panes, int column);
