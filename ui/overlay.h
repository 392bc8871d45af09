/* What covers the panes: the help or the statistics. */
#ifndef WEFT_UI_OVERLAY_H
#define WEFT_UI_OVERLAY_H

#include "panes/prose.h"

/* What a search of the former cover has left goes with it. */
void overlay_set(struct explorer *explorer, enum overlay overlay);

struct prose overlay_prose(struct explorer *explorer);
void overlay_draw_title(const struct explorer *explorer, const struct canvas *row);

/* As a prose writes. */
int key_help_write(struct explorer *explorer, const struct canvas *canvas, int y);

#endif
