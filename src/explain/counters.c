/* Why perf stat has not counted an event or a group. A group gets counters for all or for none. */
#include <stdlib.h>
#include <string.h>

#include "rules.h"

enum {
    TURN_NS = 4000000, /* perf_event_mux_interval_ms is commonly 1 or 4 */
    MANY_TURNS = 10,
    MOST_COMPARED_READINGS = 5000,
};

struct shortage {
    const struct measurement *report;
    const struct lapse *lapse;
    const struct reading *first;
    const struct counter_group *group; /* or NULL */
    const struct witness *counted_in;  /* another report that has counted it all at once, or NULL */
    uint64_t enabled_ns;
};

static const struct series *member(const struct shortage *shortage, size_t index)
{
    return &shortage->report->series.items[shortage->lapse->series.items[index]];
}

/* How many of the lapse's events a report has counted, for at least a share of the time. */
static size_t counted_members(const struct shortage *shortage, const struct measurement *report,
                              double least_percent)
{
    size_t count = 0;
    for (size_t i = 0; i < lesser(shortage->lapse->series.count, 64); i++) {
        bool is_counted = false;
        for (size_t k = 0;
             k < lesser(report->readings.count, MOST_COMPARED_READINGS) && !is_counted; k++) {
            const struct reading *reading = &report->readings.items[k];
            is_counted =
                reading->state == READING_COUNTED && !(reading->counted_percent < least_percent) &&
                (report != shortage->report || reading->scope == shortage->first->scope) &&
                strcmp(report->series.items[reading->series].event, member(shortage, i)->event) ==
                    0;
        }
        count += is_counted;
    }
    return count;
}

static bool is_short_of_counters(const struct shortage *shortage)
{
    const struct lapse *lapse = shortage->lapse;
    return !lapse->is_of_unused_core &&
           (lapse->is_starved || (lapse->has_task_run && !lapse->unsupported));
}

static struct judgement task_never_ran(const struct shortage *shortage)
{
    if (shortage->lapse->is_starved && shortage->enabled_ns != UNKNOWN)
        return EXCLUDED("it was enabled for %s", text_duration(shortage->enabled_ns).text);
    if (shortage->lapse->has_task_run)
        return EXCLUDED("%s", shortage->lapse->is_starved ? "(0.00%) shows that it was enabled"
                                                          : "the report shows that the task ran");
    bool has_other_counts = false;
    bool has_unsupported = false;
    for (size_t i = 0; i < lesser(shortage->report->readings.count, MOST_COMPARED_READINGS); i++) {
        has_other_counts |= shortage->report->readings.items[i].state == READING_COUNTED;
        has_unsupported |= shortage->report->readings.items[i].state == READING_NOT_SUPPORTED;
    }
    if (has_unsupported && !has_other_counts)
        return CANNOT_TELL(
            "it was never enabled, which an unsupported member of its group would cause too");
    return CONFIRMED("it was never enabled, and nothing else was counted there meanwhile");
}

static struct judgement unsupported_member(const struct shortage *shortage)
{
    if (shortage->lapse->is_starved)
        return EXCLUDED("such a group is never enabled, and this was");
    if (shortage->lapse->unsupported)
        return CONFIRMED("%.100s is not supported, and is in the same group%s",
                         shortage->lapse->unsupported,
                         shortage->group && shortage->group->is_inferred
                             ? ", as the rows show: the task ran, and they were never enabled"
                             : "");
    for (size_t i = 0; i < lesser(shortage->report->readings.count, MOST_COMPARED_READINGS); i++) {
        const struct reading *reading = &shortage->report->readings.items[i];
        if (reading->state == READING_NOT_SUPPORTED &&
            counted_members(shortage, shortage->report, 0) == 0 &&
            shortage->report->scopes.count == 1 && !shortage->lapse->is_of_unused_core)
            return CANNOT_TELL("%.100s is not supported, and the report does not show its group",
                               shortage->report->series.items[reading->series].event);
    }
    return EXCLUDED("no member of its group has failed to open");
}

static bool has_other_counter(const struct shortage *shortage)
{
    for (size_t i = 0; i < lesser(shortage->report->readings.count, MOST_COMPARED_READINGS); i++) {
        const struct reading *reading = &shortage->report->readings.items[i];
        const struct series *series = &shortage->report->series.items[reading->series];
        bool is_software = series->meaning > MEANS_INSTRUCTIONS ||
                           strstr(series->event, "migrations") || strstr(series->event, "_time");
        if (reading->state == READING_COUNTED && !is_software)
            return true;
    }
    return false;
}

static bool had_many_turns(const struct shortage *shortage)
{
    return shortage->enabled_ns != UNKNOWN &&
           shortage->enabled_ns / TURN_NS >= greater(MANY_TURNS, shortage->report->series.count);
}

static struct judgement short_run(const struct shortage *shortage)
{
    struct word enabled = text_duration(shortage->enabled_ns);
    if (!is_short_of_counters(shortage))
        return EXCLUDED("it did not wait for counters");
    if (shortage->enabled_ns == UNKNOWN)
        return CANNOT_TELL("the report does not show for how long it was enabled");
    if (had_many_turns(shortage))
        return EXCLUDED("%s of cpu time span many turns", enabled.text);
    if (shortage->enabled_ns < TURN_NS && has_other_counter(shortage))
        return CONFIRMED("other events took the counters first, and %s of cpu time were too short "
                         "for a swap: turns are 1 to 4 ms",
                         enabled.text);
    return CANNOT_TELL("it was enabled for %s, and turns are 1 to 4 ms%s", enabled.text,
                       has_other_counter(shortage) ? ""
                                                   : "; but no other event has had the counters");
}

static bool is_within(const struct counter_group *small, const struct counter_group *large)
{
    size_t shared = 0;
    for (size_t i = 0; i < small->events.count && small->events.count < large->events.count; i++) {
        for (size_t k = 0; k < large->events.count; k++)
            shared += small->events.items[i] == large->events.items[k];
    }
    return shared > 0 && shared == small->events.count;
}

/* One with rows of its own that is a part of this group, or has it as a part. */
static const struct counter_group *unmerged_twin(const struct shortage *shortage)
{
    for (size_t i = 0; shortage->group && i < shortage->report->groups.count; i++) {
        const struct counter_group *other = shortage->report->groups.items + i;
        if (other->has_rows &&
            (is_within(other, shortage->group) || is_within(shortage->group, other)))
            return other;
    }
    return NULL;
}

static struct judgement metric_order(const struct shortage *shortage)
{
    const struct counter_group *twin = unmerged_twin(shortage);
    size_t doubles = counted_members(shortage, shortage->report, 0);
    if (!is_short_of_counters(shortage))
        return EXCLUDED("it did not wait for counters");
    if (measurement_has_option(shortage->report, "--metric-no-merge"))
        return EXCLUDED("--metric-no-merge was given, so no order would merge groups");
    if (shortage->group ? !twin : doubles == 0)
        return EXCLUDED("%s", shortage->group ? "no other group is a part of this one"
                                              : "none of its events has a second row");
    struct sentence seen =
        text_sentence("%zu of its events have a second row, in a group that was counted", doubles);
    if (twin && shortage->group)
        seen = text_sentence("the group of %zu is a part of the group of %zu, yet perf has not "
                             "merged them, so they compete for the counters",
                             (size_t)lesser(twin->events.count, shortage->group->events.count),
                             (size_t)greater(twin->events.count, shortage->group->events.count));
    if (had_many_turns(shortage))
        return CANNOT_TELL("%.250s; but in %s they should have taken turns", seen.text,
                           text_duration(shortage->enabled_ns).text);
    if (shortage->counted_in &&
        shortage->counted_in->measurement->series.count < shortage->report->series.count)
        return CONFIRMED("%.250s; in %.200s each event has one row, and all are counted", seen.text,
                         shortage->counted_in->name.text);
    return CANNOT_TELL("%.250s; but no file shows the other order", seen.text);
}

static struct judgement group_never_fits(const struct shortage *shortage)
{
    const char *watchdog = shortage->report->has_watchdog_hint
                               ? ". The NMI watchdog is on, and holds one counter"
                               : "";
    if (!is_short_of_counters(shortage))
        return EXCLUDED("it did not wait for counters");
    if (shortage->counted_in)
        return EXCLUDED("it fits: %.200s has counted the same events together",
                        shortage->counted_in->name.text);
    if (had_many_turns(shortage) && shortage->lapse->is_starved && !shortage->report->has_pmu_hint)
        return CONFIRMED("it had no turn in %s of cpu time%s",
                         text_duration(shortage->enabled_ns).text, watchdog);
    return CANNOT_TELL("no file has this group alone on a long run%s", watchdog);
}

static struct judgement mixed_pmus(const struct shortage *shortage)
{
    if (!shortage->lapse->has_task_run)
        return EXCLUDED("nothing else was counted there either");
    if (shortage->counted_in)
        return EXCLUDED("%.200s has counted the same events together",
                        shortage->counted_in->name.text);
    for (size_t i = 1; i < shortage->lapse->series.count && shortage->group; i++) {
        if (*member(shortage, 0)->pmu && *member(shortage, i)->pmu &&
            member(shortage, 0)->pmu != member(shortage, i)->pmu)
            return CONFIRMED("the group has events of %.100s and of %.100s",
                             member(shortage, 0)->pmu, member(shortage, i)->pmu);
    }
    if (shortage->report->has_pmu_hint && !shortage->lapse->is_of_unused_core)
        return (struct judgement){
            shortage->lapse->unsupported ? RULING_CANNOT_TELL : RULING_CONFIRMED,
            text_sentence("perf advises that the events of a group have to be from the same PMU")
        };
    if (shortage->report->elapsed_ns == UNKNOWN && !shortage->lapse->is_of_unused_core)
        return CANNOT_TELL("this form of report has no place for perf's advice about PMUs");
    return EXCLUDED("its events name no second PMU, and perf gives no such advice");
}

static struct judgement other_core_type(const struct shortage *shortage)
{
    if (shortage->lapse->is_of_unused_core)
        return CONFIRMED("only the rows of %.100s lack values", member(shortage, 0)->pmu);
    if (series_has_core_type(member(shortage, 0)))
        return EXCLUDED("%s", shortage->lapse->has_task_run
                                  ? "the other type of core has not counted alone"
                                  : "no type of core has counted");
    return EXCLUDED("its events name no type of core");
}

/* Shell words for options of perf stat. The caller frees them. */

static char *events_option(const struct shortage *shortage)
{
    char *list = memory_string("{");
    for (size_t i = 0; i < lesser(shortage->lapse->series.count, 64); i++) {
        char *longer = memory_printf("%s%s%s", list, member(shortage, i)->event,
                                     i + 1 < lesser(shortage->lapse->series.count, 64) ? "," : "}");
        free(list);
        list = longer;
    }
    char *word = text_shell_word(list);
    char *option = memory_printf("-e %s", word);
    free(word);
    free(list);
    return option;
}

static char *swapped_metrics_option(const struct shortage *shortage)
{
    struct sentence swapped = { "" };
    for (size_t i = shortage->report->metrics.count; i-- > 0;)
        text_append(&swapped, "%s%s", shortage->report->metrics.items[i], i > 0 ? "," : "");
    char *word = text_shell_word(
        shortage->report->metrics.count > 1 ? swapped.text : "SECOND_METRIC,FIRST_METRIC");
    char *option = memory_printf("-M %s", word);
    free(word);
    return option;
}

static const struct rule {
    const char *cause;
    struct judgement (*judge)(const struct shortage *shortage);
    const char *before; /* the step is these three */
    char *(*option)(const struct shortage *shortage);
    const char *after;
} rules[] = {
    { "task-never-ran", task_never_ran, "perf stat -v -e task-clock", events_option, "-- PROGRAM" },
    { "unsupported-member", unsupported_member, "perf stat -v", events_option, "-- PROGRAM" },
    { "metric-order", metric_order, "perf stat -v", swapped_metrics_option, "-- PROGRAM" },
    { "short-run", short_run, "perf stat -v", events_option, "-- PROGRAM" },
    { "group-never-fits", group_never_fits, "perf stat -v", events_option,
      "-- timeout 1 sha256sum /dev/zero" },
    { "mixed-pmus", mixed_pmus, "perf stat -vv", events_option, "-- PROGRAM" },
    { "other-core-type", other_core_type, "perf stat -a", events_option, "-- PROGRAM" },
};

static uint64_t time_enabled(const struct measurement *report, const struct reading *reading)
{
    if (reading->enabled_ns != UNKNOWN || reading->interval_ns != UNKNOWN)
        return reading->enabled_ns;
    if (report->reach == REACH_SYSTEM)
        return report->elapsed_ns;
    const struct thread_figures *thread =
        measurement_thread(report, report->scopes.items[reading->scope].tid);
    uint64_t clock_ns = thread ? thread->run_ns : report->totals[MEANS_CPU_TIME];
    for (size_t i = 0; i < lesser(report->readings.count, MOST_COMPARED_READINGS); i++) {
        if (report->readings.items[i].scope == reading->scope)
            clock_ns = lesser(clock_ns, report->readings.items[i].enabled_ns);
    }
    if (clock_ns != UNKNOWN || thread || report->user_ns == UNKNOWN || report->system_ns == UNKNOWN)
        return clock_ns;
    return capped_sum(report->user_ns, report->system_ns);
}

static void ask(struct explanation *explanation, const struct witness *witness,
                const struct lapse *lapse)
{
    const struct measurement *report = witness->measurement;
    const struct reading *first = &report->readings.items[lapse->first];
    uint32_t group = report->series.items[first->series].group;
    struct question *question =
        question_add(explanation, "not-counted", report->scopes.items[first->scope].tid,
                     text_sentence("Why does %.150s not count %.330s?", witness->name.text,
                                   lapse_name(report, lapse).text));
    if (!question)
        return;
    struct shortage shortage = {
        report, lapse,
        first,  group > 0 && report->groups.items ? &report->groups.items[group - 1] : NULL,
        NULL,   time_enabled(report, first)
    };
    FOR_EACH_WITNESS (other, explanation, TOOL_PERF_STAT) {
        const char *model = other->measurement->cpu_model;
        if (other != witness &&
            (!*model || !*report->cpu_model || strcmp(model, report->cpu_model) == 0) &&
            counted_members(&shortage, other->measurement, 100) == lapse->series.count)
            shortage.counted_in = other;
    }
    for (const struct rule *rule = rules; rule < rules + LENGTH(rules); rule++) {
        char *option = rule->option(&shortage);
        char *step = memory_printf("%s %s %s", rule->before, option, rule->after);
        question_conclude(explanation, question, rule->cause, rule->judge(&shortage), step, report);
        free(step);
        free(option);
    }
}

void ask_about_counters(struct explanation *explanation)
{
    FOR_EACH_WITNESS (witness, explanation, TOOL_PERF_STAT) {
        struct lapses lapses = lapses_of(witness->measurement);
        for (size_t i = 0; i < lapses.count; i++)
            ask(explanation, witness, &lapses.items[i]);
        lapses_clear(&lapses);
    }
}
