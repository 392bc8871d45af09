/* How --memory is spent:
 *
 *     3/8  pages of tables, and while one is sorted half as much again
 *     1/8  readers' checkpoints
 *     1/4  workers' buffers
 *
 * The rest is for what each thread and file costs. */
#include "weft/subject.h"

#include "weft/worker.h"

enum {
    WORKER_BYTES = 2 << 20,
    MOST_JOBS = 64, /* each holds a descriptor */
    PROGRESS_MS = 100,
};

struct workspace workspace_open(unsigned jobs, uint64_t memory_bytes)
{
    uint64_t affordable = greater(lesser(memory_bytes / 4 / WORKER_BYTES, MOST_JOBS), 1);
    return (struct workspace){
        .jobs = (unsigned)lesser(jobs ? jobs : worker_usable_cpus(), affordable),
        .memory_bytes = memory_bytes,
        .pager = pager_new(memory_bytes / 8 * 3),
    };
}

void workspace_close(struct workspace *workspace)
{
    pager_free(workspace->pager);
}

uint64_t workspace_reader_bytes(const struct workspace *workspace)
{
    return workspace->memory_bytes / 8;
}

struct subject subject_open(const struct trace *trace, const struct workspace *workspace)
{
    struct scan *scan = scan_new(trace, workspace->pager);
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
    struct index *index = scan_index(subject->scan);
    scan_start(subject->scan, workspace->jobs);
    while (!scan_wait(subject->scan, PROGRESS_MS)) {
        if (workspace->on_progress &&
            !workspace->on_progress(workspace->context, subject->trace, index_percent(index)))
            return false;
    }
    survey_free(subject->survey);
    subject->survey = survey_take(subject->trace, index);
    if (workspace->on_progress)
        workspace->on_progress(workspace->context, subject->trace, 100);
    return true;
}
