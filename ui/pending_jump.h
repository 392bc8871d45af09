/* The jumps that may have to wait for the scan. */
#ifndef WEFT_UI_PENDING_JUMP_H
#define WEFT_UI_PENDING_JUMP_H

#include "timeline.h"

/* Jumps to a typed position, now or once the scan gets there. Returns false if the text is not a
 * position. A position that the trace lacks gets a message, perhaps later. */
bool pending_jump_to_position(struct timeline *timeline, const char *text, struct error *error);

/* Makes the cursor's pending jump, if the scan has come far enough. Returns false, with an error,
 * if the position from the command line does not exist. */
bool pending_jump_try(struct timeline *timeline, struct error *error);

#endif
