/* Searching: the rows of the pane that has the focus, or else the records. Keys answer meanwhile.
 */
#ifndef WEFT_UI_SEARCH_H
#define WEFT_UI_SEARCH_H

#include "state.h"

/* An empty text is the latest again. */
void search_begin(struct explorer *explorer, const char *text);

/* To the next match, or with -1 the previous. */
void search_step(struct explorer *explorer, int step);

/* Before each frame. */
void search_refresh(struct explorer *explorer);

bool search_is_running(const struct explorer *explorer);

/* And says so. */
void search_cancel(struct explorer *explorer);

/* Stops showing its matches. */
void search_hide(struct explorer *explorer);

/* After a change to the lanes or the filter. */
void search_clear_match_map(struct explorer *explorer);

/* Narrows a filter by what was typed. False, with a message on the screen, if that will not do. */
bool search_parse(struct explorer *explorer, const char *text, struct record_filter *record_filter);

void search_report_match_limit(struct explorer *explorer);

#endif
