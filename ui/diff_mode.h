/* Going into diff mode and out of it. */
#ifndef WEFT_UI_DIFF_MODE_H
#define WEFT_UI_DIFF_MODE_H

#include "state.h"

/* Goes into diff mode, and starts the comparison if this is the first time. */
void diff_mode_enter(struct explorer *explorer);

void diff_mode_toggle(struct explorer *explorer);

/* False if the comparison that the command line asked for cannot be made. */
bool diff_mode_take_diff_result(struct explorer *explorer, const struct diff_result *diff_result,
                                struct error *error);

#endif
