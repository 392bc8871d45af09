/* What the keys can ask of the CPU_ID markers pane. */
#pragma once

#include "pane.h"

/* Lists every marker, or again only those at which the cpu changes. */
void markers_pane_toggle_fold(struct pane *pane, struct request request);
