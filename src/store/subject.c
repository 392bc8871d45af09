/* How --memory is spent, after what the program itself and each open stream cost:
 *
 *     3/8  pages of tables, and while one is sorted half as much again
 *     1/8  readers' checkpoints
 *     1/4  workers
 */
#include "weft/subject.h"

#include <stdlib.h>

#include "weft/worker.h"

enum {
    PROGRAM_BYTES = 10 << 20,
    STREAM_BYTES = 2000,
    LEAST_SHARED_BYTES = 3 << 20,
    LEAST_WORKER_BYTES = 1 << 20,
    MOST_JOBS = 64, /* each holds a descriptor */
    PROGRESS_MS = 100,
};

struct workspace workspace_open(unsigned jobs, uint64_t memory_bytes, struct cache cache)
{
    struct workspace workspace = {
        .means = { .pager = pager_new(0), .cache = cache },
        .memory_bytes = memory_bytes,
        .most_jobs = (unsigned)lesser(jobs ? jobs : worker_usable_cpus(), MOST_JOBS),
    };
    workspace_fit(&workspace, 0, 0);
    return workspace;
}

uint64_t workspace_fit(struct workspace *workspace, uint64_t streams, uint64_t unpacking_bytes)
{
    struct means *means = &workspace->means;
    uint64_t fixed = PROGRAM_BYTES + streams * STREAM_BYTES + unpacking_bytes;
    uint64_t shared =
        greater(capped_difference(workspace->memory_bytes, fixed), LEAST_SHARED_BYTES);
    pager_set_budget(means->pager, shared / 8 * 3);
    workspace->reader_bytes = shared / 8;
    means->worker_bytes = shared / 4 + unpacking_bytes;
    means->jobs =
        (unsigned)lesser(workspace->most_jobs, greater(shared / 4 / LEAST_WORKER_BYTES, 1));
    return fixed + LEAST_SHARED_BYTES;
}

uint64_t workspace_shortfall(const struct workspace *workspace)
{
    /* Once a scan is over, what is reserved can also take the workers' and the readers' shares. */
    return capped_difference(pager_peak_reserved(workspace->means.pager),
                             workspace->reader_bytes * 6);
}

void workspace_close(struct workspace *workspace)
{
    pager_free(workspace->means.pager);
    free(workspace->means.cache.directory);
}

bool workspace_scan(const struct workspace *workspace, const struct trace *trace, struct scan *scan)
{
    scan_start(scan);
    while (!scan_wait(scan, PROGRESS_MS)) {
        if (workspace->on_progress &&
            !workspace->on_progress(workspace->context, trace, index_percent(scan_index(scan))))
            return false;
    }
    if (workspace->on_progress)
        workspace->on_progress(workspace->context, trace, 100);
    return true;
}

struct subject subject_open(const struct trace *trace, const struct workspace *workspace)
{
    struct scan *scan = scan_new(trace, &workspace->means, WHOLE_TRACE);
    return (struct subject){ trace, scan, survey_take(trace, scan_index(scan), SURVEY_WHOLE),
                             SURVEY_WHOLE };
}

void subject_close(struct subject *subject)
{
    survey_free(subject->survey);
    scan_free(subject->scan);
    *subject = (struct subject){ 0 };
}

bool subject_complete(struct subject *subject, const struct workspace *workspace)
{
    if (subject->survey->complete)
        return true;
    if (!workspace_scan(workspace, subject->trace, subject->scan))
        return false;
    survey_free(subject->survey);
    subject->survey = survey_take(subject->trace, scan_index(subject->scan), subject->depth);
    return true;
}
