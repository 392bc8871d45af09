/* Reading on until a record passes a matcher. Private to src/search. */
#ifndef WEFT_ANALYSIS_SEARCH_FIND_NEXT_H
#define WEFT_ANALYSIS_SEARCH_FIND_NEXT_H

#include "weft/analysis/search.h"

/* The next hit up to record `last`, from where the reader is. SEARCH_SATISFIED if there is one. */
enum search_end find_until(struct reader *reader, struct matcher *matcher, uint64_t last,
                           struct progress_cb progress, struct decoded_record *decoded);

#endif
