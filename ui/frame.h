/* Draws the panes with their borders, titles, tabs and scroll bars. */
#pragma once

#include "layout.h"

void frame_draw(struct panes *panes, const struct canvas *canvas);

/* Returns the tab that a narrow screen has at a column. */
enum slot frame_tab_at(const struct panes *panes, const struct layout *layout, int column);
