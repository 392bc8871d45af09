/* Reading on until a record passes a mesh. Private to src/search. */
#ifndef WEFT_SEARCH_SIFT_H
#define WEFT_SEARCH_SIFT_H

#include "weft/search.h"

/* The next hit up to record `last`, from where the reader is. SEARCH_SATISFIED if there is one. */
enum search_end sift_until(const struct trace *trace, struct reader *reader, struct mesh *mesh,
                           uint64_t last, struct onlooker onlooker, struct hit *hit);

#endif
