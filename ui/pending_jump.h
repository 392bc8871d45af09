/* The jumps that may have to wait for the scan. */
#ifndef WEFT_UI_PENDING_JUMP_H
#define WEFT_UI_PENDING_JUMP_H

#include "state.h"

/* False if the text is no position. One that the trace lacks gets a message, perhaps later. */
bool pending_jump_for_position(struct explorer *explorer, const char *text, struct error *error);

/* Makes the jump that was wished for, if the scan has come far enough. False, with an error, if the
 * position that the command line gave does not exist. */
bool pending_jump_try(struct explorer *explorer, struct error *error);

#endif
