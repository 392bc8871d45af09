#include "all_gaps.h"

#include "panes/pane.h"
#include "weft/analysis/gaps.h"

struct gap_listing {
    struct job job;
    const struct snapshot *snapshot;
    struct table *gaps;
};

static void list_gaps(struct job *job, struct progress_cb progress)
{
    struct gap_listing *listing = (struct gap_listing *)job;
    (void)progress;
    listing->gaps = gaps_longest(listing->snapshot, 0, UNKNOWN);
}

static void clear(struct job *job)
{
    table_free(((struct gap_listing *)job)->gaps);
}

void all_gaps_refresh(struct explorer *explorer)
{
    struct job_runner *runner = explorer->runners[JOB_GAPS];
    if (job_runner_is_busy(runner)) {
        explorer->gap_listing = job_runner_take(runner);
        explorer->generation += explorer->gap_listing != NULL;
    } else if (explorer->snapshot->complete && all_gaps_are_pending(explorer) &&
               pane_in(explorer, explorer->focus) == &pane_gaps) {
        struct gap_listing *listing = memory_zeroed(1, sizeof *listing);
        *listing = (struct gap_listing){ { list_gaps, clear }, explorer->snapshot, NULL };
        job_runner_submit(runner, &listing->job);
    }
}

const struct table *all_gaps_rows(const struct explorer *explorer)
{
    return explorer->gap_listing ? explorer->gap_listing->gaps : explorer->analysis->gaps;
}

bool all_gaps_are_pending(const struct explorer *explorer)
{
    return !explorer->gap_listing && table_count(explorer->analysis->gaps) == ANALYSIS_GAPS;
}
