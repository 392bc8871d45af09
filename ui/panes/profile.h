/* The keys of the Profile pane. */
#pragma once

#include "pane.h"

void profile_pane_switch_focus(struct pane *pane, struct request request);
void profile_pane_switch_unit(struct pane *pane, struct request request);

/* Zooms the flame graph in for an argument of 1, out for -1, and to the whole for 0. */
void profile_pane_zoom(struct pane *pane, struct request request);
