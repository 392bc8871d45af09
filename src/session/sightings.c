#include "weft/sightings.h"

#include "weft/search.h"

static void note(void *context, const struct slice *slice)
{
    struct sightings *sightings = context;
    struct span span = { lanes_lane_of(sightings->lanes, sightings->survey, slice),
                         slice->time,
                         UNKNOWN,
                         slice->tid,
                         UNKNOWN,
                         SPAN_MATCH,
                         0 };
    lanes_add(sightings->lanes, span);
    span.lane = 0;
    lanes_add(sightings->all, span);
}

static void run(struct errand *errand, struct onlooker onlooker)
{
    struct sightings *sightings = (struct sightings *)errand;
    if (search_slices(sightings->survey, &sightings->sieve, onlooker, note, sightings) ==
        SEARCH_CALLED_OFF)
        return;
    lanes_finish(sightings->lanes);
    lanes_finish(sightings->all);
}

static void clear(struct errand *errand)
{
    lanes_free(((struct sightings *)errand)->lanes);
    lanes_free(((struct sightings *)errand)->all);
}

struct errand *sightings_errand(const struct survey *survey, const struct sieve *sieve,
                                enum lane_subject subject)
{
    struct sightings *sightings = memory_zeroed(1, sizeof *sightings);
    struct pager *pager = table_pager(survey->slices);
    *sightings = (struct sightings){
        { run, clear }, survey, *sieve, lanes_new(subject, pager), lanes_new(subject, pager)
    };
    return &sightings->errand;
}
