/* From one tracing window to the next. */
#ifndef WEFT_UI_WINDOWS_H
#define WEFT_UI_WINDOWS_H

#include "state.h"

/* Within the cursor's thread or, where each window has a directory, to the next of those. */
void windows_step(struct explorer *explorer, int step);

#endif
