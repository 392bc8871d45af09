#include "range.h"

#include <stdlib.h>

#include "timeline.h"
#include "weft/analysis/statistics.h"

struct statistics_job {
    struct job job;
    const struct analysis *analysis;
    struct interval times;
    struct statistics statistics;
    struct text_block text_block;
};

static void reckon(struct job *job, struct progress_cb progress)
{
    struct statistics_job *statistics_job = (struct statistics_job *)job;
    const struct analysis *analysis = statistics_job->analysis;
    if (statistics_take(analysis->snapshot, analysis->markers, statistics_job->times, progress,
                        &statistics_job->statistics))
        statistics_print(analysis->snapshot, &statistics_job->statistics,
                         interval_is_any(statistics_job->times), &statistics_job->text_block);
}

static void clear(struct job *job)
{
    free(((struct statistics_job *)job)->statistics.cpus.items);
    text_block_clear(&((struct statistics_job *)job)->text_block);
}

void range_toggle(struct explorer *explorer)
{
    struct range *range = &explorer->range;
    explorer->message = (struct message){ 0 };
    if (explorer->cursor.time == UNKNOWN) {
        status_note(explorer, "The cursor is at no known time.");
    } else if (range->stage == RANGE_OPEN) {
        range->stage = RANGE_FIXED;
        range->end = explorer->cursor.time;
    } else {
        range->stage = RANGE_OPEN;
        range->anchor = explorer->cursor.time;
    }
}

struct interval range_times(const struct explorer *explorer)
{
    const struct range *range = &explorer->range;
    uint64_t end = range->stage == RANGE_OPEN ? explorer->cursor.time : range->end;
    if (range->stage == RANGE_NONE)
        return ANY_INTERVAL;
    return (struct interval){ min_u64(range->anchor, end), max_u64(range->anchor, end) };
}

void range_fit(struct explorer *explorer)
{
    struct interval times = range_times(explorer);
    if (explorer->range.stage == RANGE_NONE)
        status_note(explorer, "No range is selected: x starts one.");
    else
        timeline_frame(explorer, times.first, times.last);
}

void range_refresh(struct explorer *explorer)
{
    struct range *range = &explorer->range;
    struct job_runner *runner = explorer->runners[JOB_STATISTICS];
    struct interval times = range_times(explorer);
    bool is_asked = (range->statistics_job || job_runner_is_busy(runner)) &&
                    range->asked.first == times.first && range->asked.last == times.last;
    if (is_asked) {
        range->statistics_job =
            range->statistics_job ? range->statistics_job : job_runner_take(runner);
        return;
    }
    job_free((struct job *)range->statistics_job);
    range->statistics_job = NULL;
    struct statistics_job *statistics_job = NULL;
    if (explorer->snapshot->complete &&
        (range->stage != RANGE_NONE || explorer->overlay == OVERLAY_STATISTICS)) {
        statistics_job = memory_zeroed(1, sizeof *statistics_job);
        *statistics_job = (struct statistics_job){ .job = { reckon, clear },
                                                   .analysis = explorer->analysis,
                                                   .times = times };
    }
    range->asked = times;
    if (statistics_job || job_runner_is_busy(runner))
        job_runner_submit(runner, (struct job *)statistics_job);
}

struct str512 range_text(const struct explorer *explorer)
{
    struct interval times = range_times(explorer);
    struct str512 text =
        str512_printf("%s from %s to %s",
                      clock_duration_text(&explorer->trace->clock, times.last - times.first).text,
                      snapshot_time_text(explorer->snapshot, times.first).text,
                      snapshot_time_text(explorer->snapshot, times.last).text);
    if (!explorer->range.statistics_job)
        return text;
    const struct workload *total = &explorer->range.statistics_job->statistics.total;
    str512_append(&text, " · %s · %s", text_counted(total->threads, "thread").text,
                  text_counted(total->runs, "run").text);
    if (total->instructions != UNKNOWN)
        str512_append(&text, " · %s", text_counted(total->instructions, "instruction").text);
    return text;
}

const struct text_block *range_statistics(const struct explorer *explorer)
{
    return explorer->range.statistics_job ? &explorer->range.statistics_job->text_block : NULL;
}
