#include "weft/export.h"

#include "output.h"
#include "weft/check.h"

static struct table *journal_stints(const struct invocation *invocation,
                                    const struct survey *survey, struct error *error)
{
    struct journal *journal = journal_load(survey->trace, invocation->workspace.means.pager);
    struct schedule *schedule = schedule_with_recording(invocation, survey, journal, error);
    struct table *stints = schedule ? stints_of_journal(journal, schedule) : NULL;
    schedule_free(schedule);
    journal_free(journal);
    return stints;
}

static enum status write_out(const struct invocation *invocation, const struct survey *survey,
                             struct error *error)
{
    struct sieve sieve;
    if (!check_has_schedule(survey->trace, error) ||
        !check_thread_option(invocation, survey, error) ||
        !sieve_of_options(invocation, survey, &sieve, error))
        return STATUS_TROUBLE;
    if (invocation->export_format == EXPORT_PERFETTO &&
        (survey->start_time == UNKNOWN || clock_is_counter(&survey->trace->clock))) {
        error_set(error, "%s: it has no timestamps %s; try --format csv", survey->trace->path,
                  survey->start_time == UNKNOWN ? "to draw by"
                                                : "in seconds, only the ticks of a counter");
        return STATUS_TROUBLE;
    }
    struct table *stints = NULL;
    if (survey->trace->sharding == BY_OUTPUT &&
        !(stints = journal_stints(invocation, survey, error)))
        return STATUS_TROUBLE;
    struct report report = { 0 };
    struct schedule *markers = schedule_from_markers(survey);
    struct export export = { survey, markers, stints, &report.findings, &sieve, stdout };
    if (invocation->export_format == EXPORT_PERFETTO) {
        check_run((struct recording){ survey, markers, NULL }, &report);
        export_perfetto(&export);
    } else {
        export_csv(&export);
    }
    report_clear(&report);
    schedule_free(markers);
    table_free(stints);
    return STATUS_CLEAN;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    if (given(invocation, OPTION_FORMAT))
        return with_survey(invocation, SURVEY_WHOLE, error, write_out);
    error_set(error, "which format? give --format perfetto or --format csv");
    return STATUS_TROUBLE;
}

const struct command command_export = {
    .name = "export",
    .operands = "PATH",
    .summary = "the schedule for Perfetto, or as CSV",
    .example = "weft export samples/pool8 --format perfetto >pool8.json",
    .options = OPTION_BIT(OPTION_FORMAT) | OPTION_BIT(OPTION_THREAD) | OPTION_BIT(OPTION_CPU) |
               OPTION_BIT(OPTION_FROM) | OPTION_BIT(OPTION_TO),
    .most_paths = 1,
    .run = run,
};
