/* Moving the cursor to the next thing of interest. A step is 1 or -1. */
#ifndef WEFT_UI_JUMPS_H
#define WEFT_UI_JUMPS_H

#include "state.h"

void jump_to_finding(struct explorer *explorer, size_t index);
void jump_to_divergence(struct explorer *explorer, uint64_t index);

void jump_by_violation(struct explorer *explorer, int step);
void jump_by_divergence(struct explorer *explorer, int step);
void jump_by_migration(struct explorer *explorer, int step);

/* Within the cursor's thread or, where each window has a directory, to the next of those. */
void jump_by_window(struct explorer *explorer, int step);

/* False if the text is no position. One that the trace lacks gets a message, perhaps later. */
bool jump_to_position(struct explorer *explorer, const char *text, struct error *error);

/* To the wake-up, or the preemption, that came before the run at the cursor. */
void jump_to_waker(struct explorer *explorer);

/* From the selected finding to the record that it contradicts, and back. */
void jump_to_other_place(struct explorer *explorer);

/* Makes the jump that was wished for, if the scan has come far enough. False, with an error, if the
 * position that the command line gave does not exist. */
bool jump_grant_wish(struct explorer *explorer, struct error *error);

#endif
