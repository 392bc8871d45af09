/* Where on a timeline a search has matches. */
#ifndef WEFT_SIGHTINGS_H
#define WEFT_SIGHTINGS_H

#include "weft/errand.h"
#include "weft/lanes.h"
#include "weft/sieve.h"

struct sightings {
    struct errand errand;
    const struct survey *survey; /* complete */
    struct sieve sieve;
    struct lanes *lanes; /* a tick for each */
    struct lanes *all;   /* the same in one lane, number 0 */
};

struct errand *sightings_errand(const struct survey *survey, const struct sieve *sieve,
                                enum lane_subject subject);

#endif
