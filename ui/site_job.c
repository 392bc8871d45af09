#include "site_job.h"

#include <stdlib.h>

struct site_job {
    struct job job;
    struct sites sites; /* it owns only `wanted` */
    struct stacks *stacks;
    struct stack_query query;
    struct table *known; /* the result */
};

static void run(struct job *job, struct progress_cb progress)
{
    struct site_job *site_job = (struct site_job *)job;
    site_job->query.progress = progress;
    site_job->known = sites_find(&site_job->sites, site_job->stacks, &site_job->query);
}

static void clear(struct job *job)
{
    table_free(((struct site_job *)job)->sites.wanted);
    table_free(((struct site_job *)job)->known);
}

void site_job_refresh(struct results *results, struct status *status)
{
    if (!results->sites && results->snapshot->complete && trace_has_sites(results->trace))
        results->sites = sites_new(results->snapshot);
    if (!results->sites)
        return;
    struct site_job *done = job_runner_take(results->runners[JOB_SITES]);
    if (done && done->known)
        table_swap(results->sites->known, done->known);
    results->has_new_sites = done && table_count(results->sites->wanted) == 0;
    job_free((struct job *)done);

    /* Once a binary has turned out to be wrong, the next frame asks for its sites anew. */
    uint64_t withdrawals = symbols_withdrawals(results->trace->symbols);
    if (withdrawals != results->sites_withdrawals &&
        !job_runner_is_busy(results->runners[JOB_SITES])) {
        results->sites_withdrawals = withdrawals;
        results->has_new_sites = true;
        table_truncate(results->sites->known, 0);
    }

    char *named = sites_name_addresses(results->sites, status->text.text);
    status->text = str512_printf("%s", named);
    free(named);
}

void site_job_submit(struct results *results)
{
    struct sites *sites = results->sites;
    struct job_runner *runner = results->runners[JOB_SITES];
    if (!sites || table_count(sites->wanted) == 0 || job_runner_is_busy(runner))
        return;
    struct site_job *site_job = memory_zeroed(1, sizeof *site_job);
    *site_job = (struct site_job){ .job = { run, clear },
                                   .sites = *sites,
                                   .stacks = results->stacks,
                                   .query = { .readers = results->readers[JOB_SITES],
                                              .snapshot = results->snapshot } };
    sites->wanted = table_new(table_pager(sites->known), sizeof(struct site_key));
    job_runner_submit(runner, &site_job->job);
}
