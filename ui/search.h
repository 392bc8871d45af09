/* Searches the rows of the pane that has the focus, and then the records. Keys work meanwhile. */
#pragma once

#include "filter.h"
#include "panes/panes.h"

/* The search's pattern and matches are in the highlight of the panes. */
struct search_state *search_new(struct panes *panes, struct filter *filter);
void search_free(struct search_state *search);

/* Starts a search. An empty text repeats the latest. */
void search_begin(struct search_state *search, const char *text);

/* Goes to the next match, or with -1 to the previous, wrapping around. Records go by time. */
void search_step(struct search_state *search, int step);

/* Goes to the previous or the next write of the bytes that the cursor's record accesses. */
void search_write(struct search_state *search, int step);

/* Goes to a function's next entry, a variable's next access, or the same of an address.
 * `may_be_command` says that an unknown name may be a mistyped command. */
void search_symbol(struct search_state *search, const char *name, bool may_be_command);

/* Goes on searching, and takes the answer. Call it before each frame. */
void search_refresh(struct search_state *search);

/* True until the search has an answer, is cancelled, or the cursor is moved. */
bool search_is_running(const struct search_state *search);

/* Returns the running search's progress in percent, or NO_PROGRESS. */
unsigned search_progress(const struct search_state *search);

/* Returns "3 of 41", and whether the search has just wrapped around; empty if there is no match. */
struct str512 search_count_text(const struct search_state *search);

/* Cancels the running search and shows a message. */
void search_cancel(struct search_state *search);

/* Stops the search, and stops highlighting its matches. */
void search_hide(struct search_state *search);
