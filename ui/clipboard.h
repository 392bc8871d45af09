/* Copies the command that reopens the cursor's position. */
#ifndef WEFT_UI_CLIPBOARD_H
#define WEFT_UI_CLIPBOARD_H

#include "cursor.h"

/* Copies the command and shows it, since a terminal may silently ignore the request. */
void clipboard_copy_command(struct cursor *cursor);

#endif
