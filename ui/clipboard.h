/* Copies the command that reopens the cursor's position. */
#ifndef WEFT_UI_CLIPBOARD_H
#define WEFT_UI_CLIPBOARD_H

#include "state.h"

/* Copies the command and shows it too, since a terminal may ignore the request in silence. */
void clipboard_copy_command(struct explorer *explorer);

#endif
