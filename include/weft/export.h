/* A trace's schedule for other tools. */
#ifndef WEFT_EXPORT_H
#define WEFT_EXPORT_H

#include "weft/sieve.h"
#include "weft/stint.h"

struct export
{
    const struct survey *survey;    /* complete */
    const struct schedule *markers; /* as for stint_from */
    const struct table *stints;     /* a journal's, in the place of the survey's own; or NULL */
    const struct findings *findings;
    const struct sieve *sieve; /* of which the thread, the cpu and the times count */
    FILE *file;
};

/* Chrome's trace event format. */
void export_perfetto(const struct export *export);

/* RFC 4180, with a row for each run. */
void export_csv(const struct export *export);

static inline bool export_wants(const struct export *export, const struct place *place,
                                uint64_t end_time)
{
    const struct sieve *sieve = export->sieve;
    return (sieve->tid == NO_ID || sieve->tid == place->tid) &&
           (sieve->cpu == NO_ID || sieve->cpu == place->cpu) && place->time <= sieve->times.last &&
           (end_time == UNKNOWN ? place->time : end_time) >= sieve->times.first;
}

#endif
