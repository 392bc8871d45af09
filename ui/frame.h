/* Draws the panes, with their borders, titles and tabs. */
#ifndef WEFT_UI_FRAME_H
#define WEFT_UI_FRAME_H

#include "panes/panes.h"

void frame_draw(struct panes *panes, const struct canvas *canvas);

/* Returns the tab that a narrow screen has at a column. */
enum slot frame_tab_at(const struct panes *panes, int column);

#endif
