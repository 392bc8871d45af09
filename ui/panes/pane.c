#include "pane.h"

void pane_draw(struct pane *pane, const struct canvas *canvas)
{
    if (pane->type->list)
        list_draw(pane, canvas);
    else if (pane->type->write)
        prose_draw(pane, canvas);
    else
        pane->type->draw(pane, canvas);
}

void pane_move(struct pane *pane, struct motion motion)
{
    if (pane->type->list)
        list_move(pane, motion);
    else if (pane->type->write)
        pane->scroll.top = motion_target(motion, pane->scroll.top, UNKNOWN);
    else
        pane->type->move(pane, motion);
}

void pane_point(struct pane *pane, struct pointer pointer)
{
    if (pane->type->list)
        list_point(pane, pointer);
    else if (pane->type->point)
        pane->type->point(pane, pointer);
}
