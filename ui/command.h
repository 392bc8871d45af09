/* What can be typed after a colon: a position, the name of an action, or a command with a word. */
#ifndef WEFT_UI_COMMAND_H
#define WEFT_UI_COMMAND_H

#include "state.h"

void command_run(struct explorer *explorer, const char *line);

/* Extends the prompt's text as far as it is certain, and lists the choices beyond that. */
void command_complete(struct explorer *explorer);

#endif
