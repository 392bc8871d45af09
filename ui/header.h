/* The row above the panes: what is open, and the verdict on it. */
#ifndef WEFT_UI_HEADER_H
#define WEFT_UI_HEADER_H

#include "canvas.h"
#include "results.h"

void header_draw(const struct results *results, const struct canvas *row);

/* Returns a verb with a percentage and a bar: "checking 40% ████░░░░░░". */
struct str512 progress_text(const char *verb, unsigned percent);

#endif
