/* Typing a line, in the place of the key bar. */
#ifndef WEFT_UI_PROMPT_H
#define WEFT_UI_PROMPT_H

#include "state.h"

/* True if the key has entered the line. The prompt is then closed, and keeps its text. */
bool prompt_press(struct prompt *prompt, const char *key);
void prompt_draw(const struct prompt *prompt, const struct canvas *row);

#endif
