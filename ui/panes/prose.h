/* Text that flows to the width at hand, and scrolls: the help, the statistics and Accounts. */
#ifndef WEFT_UI_PANES_PROSE_H
#define WEFT_UI_PANES_PROSE_H

#include "../state.h"

struct prose {
    /* From a row that may be above the canvas. Returns the row after its last. */
    int (*write)(struct explorer *explorer, const struct canvas *canvas, int y);
    struct scroll *scroll; /* whose selection is the line of the latest match */
};

void prose_draw(struct explorer *explorer, struct prose prose, const struct canvas *canvas);

/* Scrolls to a line that the search matches, round the end if need be. A step of 0 starts with the
 * first line in view. False if there is none. */
bool prose_seek(struct explorer *explorer, struct prose prose, int width, int step);

#endif
