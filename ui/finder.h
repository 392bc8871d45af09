/* Searching: the rows of the pane that has the focus, or else the records. Keys answer meanwhile.
 */
#ifndef WEFT_UI_FINDER_H
#define WEFT_UI_FINDER_H

#include "state.h"

/* An empty text is the latest again. */
void finder_begin(struct explorer *explorer, const char *text);

/* To the next match, or with -1 the previous. */
void finder_step(struct explorer *explorer, int step);

/* Before each frame. */
void finder_refresh(struct explorer *explorer);

bool finder_is_under_way(const struct explorer *explorer);

/* And says so. */
void finder_call_off(struct explorer *explorer);

/* Stops showing its matches. */
void finder_hide(struct explorer *explorer);

/* After a change to the lanes or the filter. */
void finder_forget_sightings(struct explorer *explorer);

/* Narrows a sieve by what was typed. False, with a message on the screen, if that will not do. */
bool finder_parse(struct explorer *explorer, const char *text, struct sieve *sieve);

void finder_tell_runaway(struct explorer *explorer);

#endif
