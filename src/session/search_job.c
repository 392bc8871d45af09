#include "weft/session/search_job.h"

#include <stdlib.h>

#include "weft/base/worker.h"

enum {
    PATIENCE_MS = 150
};

struct watch {
    const struct search_job *search_job;
    struct progress_cb progress;
    uint64_t start_ms;
};

static bool update(void *context, unsigned percent)
{
    const struct watch *watch = context;
    return progress_report(watch->progress, percent, 100) &&
           (watch->search_job->decoded_records.count == 0 ||
            worker_monotonic_ms() - watch->start_ms < PATIENCE_MS);
}

static void run(struct job *job, struct progress_cb progress)
{
    struct search_job *search_job = (struct search_job *)job;
    struct watch watch = { search_job, progress, worker_monotonic_ms() };
    struct search search = search_job->search;
    search.progress = (struct progress_cb){ update, &watch };
    search.problem = &search_job->problem;
    search_job->end = search_near(&search, &search_job->decoded_records);
}

static void clear(struct job *job)
{
    free(((struct search_job *)job)->decoded_records.items);
}

struct job *search_job_new(const struct snapshot *snapshot, const struct record_filter *filter,
                           struct readers *readers, struct location from, int step, size_t wanted)
{
    struct search_job *search_job = memory_zeroed(1, sizeof *search_job);
    search_job->job = (struct job){ run, clear };
    search_job->filter = *filter;
    search_job->search = (struct search){
        .plan = { snapshot->trace, &search_job->filter, snapshot->complete ? snapshot : NULL,
                  .crosses_streams = true },
        .readers = readers,
        .from = from,
        .step = step,
        .wanted = wanted,
    };
    return &search_job->job;
}
