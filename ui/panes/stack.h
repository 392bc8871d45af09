/* What the actions need of the Stack pane. */
#pragma once

#include "../steps.h"
#include "pane.h"

/* Makes the step to where the selected frame's call returns. Returns false, with a message, if the
 * trace has no record of that call. */
bool stack_pane_step_to_return(const struct pane *pane, struct step *step);
