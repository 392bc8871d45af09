/* Moving the cursor to the next thing of interest. A step is 1 or -1. */
#ifndef WEFT_UI_JUMPS_H
#define WEFT_UI_JUMPS_H

#include "state.h"

void jump_to_finding(struct explorer *explorer, size_t index);
void jump_to_divergence(struct explorer *explorer, uint64_t index);

void jump_by_violation(struct explorer *explorer, int step);
void jump_by_divergence(struct explorer *explorer, int step);
void jump_by_migration(struct explorer *explorer, int step);

/* To the wake-up, or the preemption, that came before the run at the cursor. */
void jump_to_waker(struct explorer *explorer);

/* From the selected finding to the record that it contradicts, and back. */
void jump_to_other_location(struct explorer *explorer);

#endif
