/* Typing a line, in the place of the key bar. Entered lines are kept, for Up and Down. */
#ifndef WEFT_UI_PROMPT_H
#define WEFT_UI_PROMPT_H

#include "state.h"

void prompt_open(struct explorer *explorer, char lead);

/* True if the key has entered the line. The prompt is then closed, and keeps its text. */
bool prompt_press(struct explorer *explorer, const char *key);
void prompt_draw(const struct prompt *prompt, const struct canvas *row);

#endif
