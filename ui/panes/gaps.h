/* What a key does to the Gaps pane. */
#pragma once

#include "pane.h"

/* Goes from the gaps or delays to the whole waits in each state in turn, and back. */
void gaps_pane_next_state(struct pane *pane);
