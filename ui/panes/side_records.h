/* The Records pane in diff mode: both sides next to each other, or if it is narrow the cursor's.
 *
 * Each function is given what the pane does for one side, and outside diff mode does just that. */
#pragma once

#include "pane.h"

/* The pane of one side. */
struct one_side {
    void (*draw)(struct pane *pane, const struct canvas *canvas);
    void (*move)(struct pane *pane, struct motion motion);
    void (*point)(struct pane *pane, struct pointer pointer);
    struct str512 (*detail)(const struct pane *pane);
    uint64_t (*cursor_row)(const struct pane *pane); /* in the units of `scroll.top` */
};

void side_records_draw(const struct one_side *one, struct pane *pane, const struct canvas *canvas);
void side_records_move(const struct one_side *one, struct pane *pane, struct motion motion);
void side_records_point(const struct one_side *one, struct pane *pane, struct pointer pointer);
struct str512 side_records_detail(const struct one_side *one, const struct pane *pane);
