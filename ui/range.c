#include "range.h"

#include <stdlib.h>

#include "timeline.h"
#include "weft/statistics.h"

struct reckoning {
    struct errand errand;
    const struct analysis *analysis;
    struct interval times;
    struct statistics statistics;
    struct printout printout;
};

static void reckon(struct errand *errand, struct onlooker onlooker)
{
    struct reckoning *reckoning = (struct reckoning *)errand;
    const struct analysis *analysis = reckoning->analysis;
    if (statistics_take(analysis->survey, analysis->markers, reckoning->times, onlooker,
                        &reckoning->statistics))
        statistics_print(analysis->survey, &reckoning->statistics,
                         interval_is_any(reckoning->times), &reckoning->printout);
}

static void clear(struct errand *errand)
{
    free(((struct reckoning *)errand)->statistics.cpus.items);
    printout_clear(&((struct reckoning *)errand)->printout);
}

void range_toggle(struct explorer *explorer)
{
    struct range *range = &explorer->range;
    explorer->message = (struct message){ 0 };
    if (explorer->cursor.time == UNKNOWN) {
        tell_note(explorer, "The cursor is at no known time.");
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
    return (struct interval){ lesser(range->anchor, end), greater(range->anchor, end) };
}

void range_fit(struct explorer *explorer)
{
    struct interval times = range_times(explorer);
    if (explorer->range.stage == RANGE_NONE)
        tell_note(explorer, "No range is selected: x starts one.");
    else
        timeline_frame(explorer, times.first, times.last);
}

void range_refresh(struct explorer *explorer)
{
    struct range *range = &explorer->range;
    struct runner *runner = explorer->runners[JOB_STATISTICS];
    struct interval times = range_times(explorer);
    bool is_asked = (range->reckoning || runner_is_out(runner)) &&
                    range->asked.first == times.first && range->asked.last == times.last;
    if (is_asked) {
        range->reckoning = range->reckoning ? range->reckoning : runner_take(runner);
        return;
    }
    errand_free((struct errand *)range->reckoning);
    range->reckoning = NULL;
    struct reckoning *reckoning = NULL;
    if (explorer->survey->complete &&
        (range->stage != RANGE_NONE || explorer->cover == COVER_STATISTICS)) {
        reckoning = memory_zeroed(1, sizeof *reckoning);
        *reckoning = (struct reckoning){ .errand = { reckon, clear },
                                         .analysis = explorer->analysis,
                                         .times = times };
    }
    range->asked = times;
    if (reckoning || runner_is_out(runner))
        runner_send(runner, (struct errand *)reckoning);
}

struct sentence range_text(const struct explorer *explorer)
{
    struct interval times = range_times(explorer);
    struct sentence text =
        text_sentence("%s from %s to %s",
                      clock_duration_text(&explorer->trace->clock, times.last - times.first).text,
                      survey_time_text(explorer->survey, times.first).text,
                      survey_time_text(explorer->survey, times.last).text);
    if (!explorer->range.reckoning)
        return text;
    const struct workload *total = &explorer->range.reckoning->statistics.total;
    text_append(&text, " · %s · %s", text_counted(total->threads, "thread").text,
                text_counted(total->runs, "run").text);
    if (total->instructions != UNKNOWN)
        text_append(&text, " · %s", text_counted(total->instructions, "instruction").text);
    return text;
}

const struct printout *range_statistics(const struct explorer *explorer)
{
    return explorer->range.reckoning ? &explorer->range.reckoning->printout : NULL;
}
