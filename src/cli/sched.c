#include "output.h"

static struct place place_of(const struct survey *survey, const struct run *run)
{
    if (run->slice != UNKNOWN) {
        struct slice slice = slice_at(survey->slices, run->slice);
        return slice_place(&slice);
    }
    /* An entry is a record of its list. */
    struct place place = { NO_STREAM, run->tid, run->cpu, run->order, run->start, run->time };
    for (uint32_t i = 0; i < survey->trace->streams.count; i++) {
        int64_t list = survey->trace->streams.items[i].id;
        if (list == run->cpu || survey->trace->streams.count == 1)
            place.stream = i;
    }
    return place;
}

static uint64_t start_of(const struct survey *survey, const struct run *run)
{
    return survey->trace->sharding == BY_CORE ? survey_start_of(survey, run->slice) : run->start;
}

/* A run's ticks. Only a capture knows when one ends. */
static uint64_t duration_of(const struct survey *survey, const struct run *run)
{
    if (!traits_of(survey->trace).has_timed_runs)
        return UNKNOWN;
    struct slice slice = slice_at(survey->slices, run->slice);
    return slice_duration(&slice);
}

static void write_json_run(struct json *json, const struct survey *survey, const struct run *run)
{
    struct place place = place_of(survey, run);
    json_begin_object(json, NULL);
    json_id(json, "cpu", run->cpu);
    json_id(json, "tid", run->tid);
    json_count(json, "start", start_of(survey, run));
    json_count(json, "length", run->length);
    json_count(json, "duration_ns", clock_ns(&survey->trace->clock, duration_of(survey, run)));
    output_json_place(json, survey, &place);
    json_end_object(json);
}

static void write_run(const struct survey *survey, const struct run *run)
{
    struct place place = place_of(survey, run);
    if (traits_of(survey->trace).has_timed_runs) {
        output_line("%6s %14s %9s %10s  %s", text_id(run->cpu).text,
                    survey_time_text(survey, run->time).text,
                    clock_duration_text(&survey->trace->clock, duration_of(survey, run)).text,
                    position_text(survey->trace, &place).text,
                    survey_thread_name(survey, run->tid, run->time).text);
        return;
    }
    output_line("%6s %10s %15s %15s %14s %18s  %s", text_id(run->cpu).text, text_id(run->tid).text,
                text_count(start_of(survey, run)).text, text_count(run->length).text,
                survey_time_text(survey, run->time).text,
                text_id((int64_t)survey_timestamp(survey, place.stream, run->time)).text,
                position_text(survey->trace, &place).text);
}

static int by_order(const void *left, const void *right)
{
    ORDER_BY(((const struct run *)left)->order, ((const struct run *)right)->order);
    return 0;
}

/* One thread's runs in its own order, a serial file's in the file's, and any others by cpu. */
static struct table *runs_to_list(const struct invocation *invocation, const struct survey *survey,
                                  const struct schedule *schedule)
{
    struct table *runs = schedule_by_cpu(schedule);
    if (given(invocation, OPTION_THREAD))
        table_sort(runs, run_compare);
    else if (survey->trace->sharding == BY_LIST && survey->trace->claim_paths[CLAIM_SERIAL])
        table_sort(runs, by_order);
    return runs;
}

static uint64_t write_runs(const struct invocation *invocation, const struct survey *survey,
                           const struct schedule *schedule)
{
    bool as_json = given(invocation, OPTION_JSON);
    struct table *runs = runs_to_list(invocation, survey, schedule);
    struct json json = { 0 };
    if (as_json) {
        json = output_json();
        json_string(&json, "format", survey->trace->format_name);
        json_string(&json, "account", schedule->name);
        json_begin_array(&json, "runs");
    } else if (traits_of(survey->trace).has_timed_runs) {
        output_heading(invocation, "%6s %14s %9s %10s  %s", "cpu", "time", "duration", "position",
                       "thread");
    } else {
        output_heading(invocation, "%6s %10s %15s %15s %14s %18s  %s", "cpu", "tid", "start",
                       "length", "time", "timestamp", "position");
    }
    uint64_t written = 0;
    for (uint64_t i = 0; i < table_count(runs) && written < invocation->count; i++) {
        struct run run = run_at(runs, i);
        if ((given(invocation, OPTION_THREAD) && run.tid != invocation->sieve.tid) ||
            (given(invocation, OPTION_CPU) && run.cpu != invocation->sieve.cpu))
            continue;
        if (as_json)
            write_json_run(&json, survey, &run);
        else
            write_run(survey, &run);
        written++;
    }
    if (as_json) {
        json_end_array(&json);
        json_end_object(&json);
    }
    table_free(runs);
    return written;
}

static struct schedule *load_schedule(const struct invocation *invocation,
                                      const struct survey *survey, struct error *error)
{
    if (survey->trace->sharding != BY_OUTPUT)
        return schedule_of(survey);
    struct journal *journal = journal_load(survey->trace, invocation->workspace.means.pager);
    struct schedule *schedule = schedule_with_recording(invocation, survey, journal, error);
    journal_free(journal);
    return schedule;
}

static enum status report(const struct invocation *invocation, const struct survey *survey,
                          struct error *error)
{
    if (!check_has_schedule(survey->trace, error))
        return STATUS_TROUBLE;
    struct schedule *schedule = load_schedule(invocation, survey, error);
    if (!schedule)
        return STATUS_TROUBLE;
    bool filtered = given(invocation, OPTION_THREAD) || given(invocation, OPTION_CPU);
    bool no_match =
        write_runs(invocation, survey, schedule) == 0 && filtered && invocation->count > 0;
    if (no_match)
        output_complaint("%s: no run matches", survey->trace->path);
    schedule_free(schedule);
    return no_match ? STATUS_FOUND : STATUS_CLEAN;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    return with_survey(invocation, SURVEY_WHOLE, error, report);
}

const struct command command_sched = {
    .name = "sched",
    .operands = "PATH",
    .summary = "a schedule's runs, or a schedule file's entries",
    .example = "weft sched samples/pool8/trace/cpu_schedule.bin.zip --thread 162",
    .options = OPTION_BIT(OPTION_CPU) | OPTION_BIT(OPTION_THREAD) | OPTION_BIT(OPTION_COUNT),
    .most_paths = 1,
    .run = run,
};
