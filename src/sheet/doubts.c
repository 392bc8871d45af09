/* The checks of a report. */
#include <math.h>
#include <string.h>

#include "weft/sheet.h"

enum {
    MOST_ALIKE = 20 /* past that, the findings of one check are only counted */
};

struct checker {
    const struct measurement *measurement;
    struct findings *findings;
};

static struct finding finding_on(const struct checker *checker, enum check check, size_t index)
{
    const struct measurement *measurement = checker->measurement;
    const struct scope *scope =
        &measurement->scopes.items[measurement->readings.items[index].scope];
    return finding_at(check, (struct place){ 0, scope->tid, scope->cpu,
                                             measurement->first_record + index, UNKNOWN, UNKNOWN });
}

static size_t fold_from(const struct checker *checker, size_t first)
{
    return (size_t)lesser(checker->findings->count, first + MOST_ALIKE - 1);
}

static void doubt_lapses(const struct checker *checker)
{
    const struct measurement *measurement = checker->measurement;
    struct lapses lapses = lapses_of(measurement);
    size_t first = checker->findings->count;
    for (const struct lapse *lapse = lapses.items; lapse && lapse < lapses.items + lapses.count;
         lapse++) {
        const struct reading *reading = &measurement->readings.items[lapse->first];
        struct finding finding = finding_on(checker, CHECK_NOT_COUNTED, lapse->first);
        bool is_part = reading->interval_ns != UNKNOWN || measurement->scopes.count > 1;
        struct sentence cause = text_sentence("the report does not say why");
        if (lapse->is_of_unused_core)
            cause = text_sentence("the task ran only on the other type of core");
        else if (lapse->is_starved && reading->enabled_ns != UNKNOWN)
            cause = text_sentence("enabled for %s, and never given the counters",
                                  text_duration(reading->enabled_ns).text);
        else if (lapse->is_starved)
            cause = text_sentence("enabled, and never given the counters");
        else if (lapse->unsupported)
            cause = text_sentence("%.100s is not supported, and a group counts whole or not at all",
                                  lapse->unsupported);
        else if (!lapse->has_task_run)
            cause = text_sentence("nothing shows that the task ran meanwhile");
        if (lapse->is_of_unused_core || (!lapse->has_task_run && is_part))
            finding.severity = SEVERITY_NOTE;
        findings_fold(checker->findings, fold_from(checker, first), finding,
                      "line %u: %s %s not counted: %s", reading->line,
                      lapse_name(measurement, lapse).text,
                      lapse->series.count == 1 ? "was" : "were", cause.text);
    }
    lapses_clear(&lapses);
}

static void doubt_readings(const struct checker *checker)
{
    const struct measurement *measurement = checker->measurement;
    size_t first = checker->findings->count;
    bool is_scaled = !measurement_has_option(measurement, "--no-scale");
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        const struct series *series = &measurement->series.items[reading->series];
        bool is_partial = reading->state == READING_COUNTED && reading->counted_percent < 100 &&
                          !reading->is_metric;
        if (i == measurement->instructions.conflict)
            findings_add(checker->findings, finding_on(checker, CHECK_CONFLICTING_ROWS, i),
                         "line %u: %s has another value in a row above, and both were counted all "
                         "the time, so the total is unknown. If they are of two runs, put a blank "
                         "line between those",
                         reading->line, series->event);
        if (reading->state == READING_NOT_SUPPORTED)
            findings_fold(checker->findings, first, finding_on(checker, CHECK_NOT_SUPPORTED, i),
                          "line %u: %s is not supported there, so its value is unknown",
                          reading->line, series->event);
        bool is_hybrid =
            series->meaning == MEANS_INSTRUCTIONS && measurement->instructions.summed != UNKNOWN;
        if (is_partial && is_hybrid)
            findings_fold(checker->findings, first, finding_on(checker, CHECK_HYBRID_SUM, i),
                          "line %u: each type of core is scaled to the whole run. The rows add up "
                          "to %s instructions, but by their shares of the time about %s ran",
                          reading->line, text_count(measurement->instructions.summed).text,
                          text_count(measurement->instructions.total).text);
        if (is_partial && (!is_hybrid || !isnan(measurement->instructions.counted_percent)))
            findings_fold(checker->findings, first, finding_on(checker, CHECK_MULTIPLEXED, i),
                          "line %u: %s was counted for %.2f%% of the time, so %s is %s",
                          reading->line, series->event, reading->counted_percent,
                          reading_value(reading).text, is_scaled ? "an estimate" : "too low");
        if (fabs(reading->mean - reading->value) > 0.51 + reading->value / 1000)
            findings_fold(checker->findings, first, finding_on(checker, CHECK_LAST_RUN_SHOWN, i),
                          "line %u: %s shows %s, the value of the last of %s; their mean is %s",
                          reading->line, series->event, reading_value(reading).text,
                          text_counted(measurement->runs, "run").text,
                          text_figure(reading->mean, reading->decimals).text);
    }
}

static void doubt_samples(const struct checker *checker)
{
    const struct measurement *measurement = checker->measurement;
    size_t first = checker->findings->count;
    struct sentence basis = { "" };
    if (measurement->infers_sampling && measurement->sample_after != UNKNOWN)
        basis = text_sentence(" (if one is %s instructions, which divides all counts)",
                              text_count(measurement->sample_after).text);
    else if (measurement->infers_sampling)
        basis = text_sentence(" (if one is %s, the default)",
                              text_duration(measurement->sample_period_ns).text);
    for (size_t i = 0; i < measurement->threads.count; i++) {
        const struct thread_figures *thread = &measurement->threads.items[i];
        if (thread->samples < TRUSTED_SAMPLES)
            findings_fold(checker->findings, fold_from(checker, first),
                          finding_on(checker, CHECK_FEW_SAMPLES, thread->reading),
                          "line %u: the figures of %s rest on %s%s, too few to trust",
                          measurement->readings.items[thread->reading].line,
                          text_task(thread->tid, thread->name).text,
                          text_counted(thread->samples, "sample").text, basis.text);
    }
}

void sheet_check(const struct sheet *sheet, struct findings *findings)
{
    for (size_t i = 0; i < sheet->measurements.count; i++) {
        struct checker checker = { sheet->measurements.items[i], findings };
        doubt_lapses(&checker);
        doubt_readings(&checker);
        doubt_samples(&checker);
    }
}
