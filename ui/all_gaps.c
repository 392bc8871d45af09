#include "all_gaps.h"

#include "panes/pane.h"
#include "weft/gaps.h"

struct gap_listing {
    struct errand errand;
    const struct survey *survey;
    struct table *gaps;
};

static void list_gaps(struct errand *errand, struct onlooker onlooker)
{
    struct gap_listing *listing = (struct gap_listing *)errand;
    (void)onlooker;
    listing->gaps = gaps_longest(listing->survey, 0, UNKNOWN);
}

static void clear(struct errand *errand)
{
    table_free(((struct gap_listing *)errand)->gaps);
}

void all_gaps_refresh(struct explorer *explorer)
{
    struct runner *runner = explorer->runners[JOB_GAPS];
    if (runner_is_out(runner)) {
        explorer->gap_listing = runner_take(runner);
        explorer->news += explorer->gap_listing != NULL;
    } else if (explorer->survey->complete && all_gaps_are_pending(explorer) &&
               pane_in(explorer, explorer->focus) == &pane_gaps) {
        struct gap_listing *listing = memory_zeroed(1, sizeof *listing);
        *listing = (struct gap_listing){ { list_gaps, clear }, explorer->survey, NULL };
        runner_send(runner, &listing->errand);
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
