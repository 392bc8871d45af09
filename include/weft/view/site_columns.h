/* The columns that say where in the program a row is. */
#pragma once

#include "weft/analysis/sites.h"
#include "weft/view/view.h"

/* Adds `function`, `module`, `offset`, `file`, `line` and `inlined_function`, and the extras `code`
 * (site_frame_text) and `site` (site_text). They are absent unless the view has sites. */
void view_add_site(struct view_row *row, struct site_key key);

/* Reads a column of every row, so that the sites that it needs are wanted. */
void view_want_sites(struct view view, const char *key);
