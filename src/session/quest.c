#include "weft/quest.h"

#include <stdlib.h>

#include "weft/worker.h"

enum {
    PATIENCE_MS = 150
};

struct watch {
    const struct quest *quest;
    struct onlooker onlooker;
    uint64_t start_ms;
};

static bool look(void *context, unsigned percent)
{
    const struct watch *watch = context;
    return onlooker_agrees(watch->onlooker, percent, 100) &&
           (watch->quest->hits.count == 0 || worker_monotonic_ms() - watch->start_ms < PATIENCE_MS);
}

static void run(struct errand *errand, struct onlooker onlooker)
{
    struct quest *quest = (struct quest *)errand;
    struct watch watch = { quest, onlooker, worker_monotonic_ms() };
    struct search search = quest->search;
    search.onlooker = (struct onlooker){ look, &watch };
    search.problem = &quest->problem;
    quest->end = search_near(&search, &quest->hits);
}

static void clear(struct errand *errand)
{
    free(((struct quest *)errand)->hits.items);
}

struct errand *quest_errand(const struct survey *survey, const struct sieve *sieve,
                            struct readers *readers, struct place from, int step, size_t wanted)
{
    struct quest *quest = memory_zeroed(1, sizeof *quest);
    quest->errand = (struct errand){ run, clear };
    quest->sieve = *sieve;
    quest->search = (struct search){
        .course = { survey->trace, &quest->sieve, survey->complete ? survey : NULL,
                    .crosses_streams = true },
        .readers = readers,
        .from = from,
        .step = step,
        .wanted = wanted,
    };
    return &quest->errand;
}
