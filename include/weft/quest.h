/* search_near as an errand. Once it has some hits and has taken a while, it comes back with those.
 */
#ifndef WEFT_QUEST_H
#define WEFT_QUEST_H

#include "weft/errand.h"
#include "weft/search.h"

struct quest {
    struct errand errand;
    struct sieve sieve;
    struct search search;
    struct hits hits;
    enum search_end end;
    struct sentence problem; /* the first damage that it has met, or empty */
};

/* Through all streams. A survey that is not complete is used for its trace alone. */
struct errand *quest_errand(const struct survey *survey, const struct sieve *sieve,
                            struct readers *readers, struct place from, int step, size_t wanted);

#endif
