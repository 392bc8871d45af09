/* Counts the threads and cpus that a stream names, so that its scan can stop at the limits. */
#ifndef WEFT_FORMATS_HEADCOUNT_H
#define WEFT_FORMATS_HEADCOUNT_H

#include "weft/limits.h"
#include "weft/map.h"

/* Zeroed, it is empty. */
struct headcount {
    struct map tids, cpus;
    struct sentence excess; /* which limit is passed, or empty */
};

/* False from the first one too many. Either may be NO_ID. */
bool headcount_admit(struct headcount *headcount, int64_t tid, int64_t cpu);
void headcount_clear(struct headcount *headcount);

#endif
