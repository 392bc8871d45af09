/* A line that is typed in place of the key bar, with a history for Up and Down. */
#pragma once

#include "canvas.h"

struct prompt {
    char lead; /* the default key that opens it; 0 while there is none */
    struct str512 text;
    size_t after_caret;   /* in bytes */
    struct str512 draft;  /* what was typed before an older line was recalled */
    size_t recalled;      /* the history's line that is shown, or the history's count */
    struct names history; /* each line starts with its prompt's lead */
};

void prompt_open(struct prompt *prompt, char lead);

/* Handles a key. Returns true if it enters the line: the prompt then closes, and keeps its text. */
bool prompt_press(struct prompt *prompt, const char *key);
void prompt_draw(const struct prompt *prompt, const struct canvas *row);
