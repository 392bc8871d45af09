/* The rows of the Gaps pane. An analysis has only the longest gaps, so that it comes soon. Once the
 * pane has the focus, a job lists all of them, for scrolling, sorting and filtering. */
#ifndef WEFT_UI_ALL_GAPS_H
#define WEFT_UI_ALL_GAPS_H

#include "state.h"

/* Starts the job when it is due, and takes its result. */
void all_gaps_refresh(struct explorer *explorer);

/* All gaps once they are listed, and until then the longest. Those keep their rows. */
const struct table *all_gaps_rows(const struct explorer *explorer);

/* True if the rows are only the longest. */
bool all_gaps_are_pending(const struct explorer *explorer);

#endif
