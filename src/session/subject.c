/* How --memory is spent:
 *
 *     3/8  pages of tables, and while one is sorted half as much again
 *     1/8  readers' checkpoints
 *     1/4  workers' buffers
 *
 * The rest is for what each thread and file costs. */
#include "weft/subject.h"

#include <stdlib.h>

#include "weft/worker.h"

enum {
    WORKER_BYTES = 2 << 20,
    MOST_JOBS = 64, /* each holds a descriptor */
    PROGRESS_MS = 100,
};

struct workspace workspace_open(unsigned jobs, uint64_t memory_bytes, struct cache cache)
{
    uint64_t affordable = greater(lesser(memory_bytes / 4 / WORKER_BYTES, MOST_JOBS), 1);
    struct means means = {
        .pager = pager_new(memory_bytes / 8 * 3),
        .cache = cache,
        .jobs = (unsigned)lesser(jobs ? jobs : worker_usable_cpus(), affordable),
        .worker_bytes = memory_bytes / 4,
    };
    return (struct workspace){ .means = means, .memory_bytes = memory_bytes };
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

uint64_t workspace_reader_bytes(const struct workspace *workspace)
{
    return workspace->memory_bytes / 8;
}

struct subject subject_open(const struct trace *trace, const struct workspace *workspace)
{
    struct scan *scan = scan_new(trace, &workspace->means, WHOLE_TRACE);
    return (struct subject){ trace, scan, survey_take(trace, scan_index(scan)) };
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
    subject->survey = survey_take(subject->trace, scan_index(subject->scan));
    return true;
}
