/* Draws the whole screen. */
#ifndef WEFT_UI_FRAME_H
#define WEFT_UI_FRAME_H

#include "state.h"

void frame_draw(struct explorer *explorer);

/* On a narrow screen: the tab that is drawn at a column. */
enum slot frame_tab_at(const struct explorer *explorer, int column);

/* The parts of a frame that are not panes. */
void header_draw(struct explorer *explorer, const struct canvas *row);
int status_height(const struct explorer *explorer, const struct canvas *screen);
void status_draw(const struct explorer *explorer, const struct canvas *rows);
void key_bar_draw(const struct explorer *explorer, const struct canvas *row);

#endif
