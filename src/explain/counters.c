/* Why perf stat has not counted an event or a group. A group gets counters for all or for none. */
#include <math.h>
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
    bool is_counted_as_group;          /* there */
    uint64_t enabled_ns;

    /* What the other rows of the report show. */
    const char *unsupported; /* an event, or NULL */
    bool has_any_count;
    bool has_count_beside;     /* in the same scope and interval */
    bool has_hardware_count;   /* likewise */
    double share_on_pmu;       /* the greatest there, of the same pmu, in percent; or NAN */
    bool is_counted_elsewhere; /* in another scope or interval */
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

/* Rows may be missing from it: it is cut, or it is an excerpt of the default form. */
static bool is_partial(const struct measurement *report)
{
    const struct reading *first = report->readings.items;
    return report->is_cut ||
           (!*report->title && first->running_ns == UNKNOWN && first->interval_ns == UNKNOWN);
}

static bool has_known_group(const struct shortage *shortage)
{
    return shortage->group && !shortage->group->is_inferred;
}

static struct judgement task_never_ran(const struct shortage *shortage)
{
    if (shortage->lapse->is_starved && shortage->enabled_ns != UNKNOWN)
        return EXCLUDED("it was enabled for %s", text_duration(shortage->enabled_ns).text);
    if (shortage->lapse->is_starved)
        return EXCLUDED("(0.00%%) shows that it was enabled");
    if (shortage->has_count_beside)
        return EXCLUDED("the report shows that the task ran");
    if (shortage->lapse->has_task_run)
        return CANNOT_TELL("the task ran, but nothing was counted, so it may have ended before "
                           "counting began, as with -D");
    if (shortage->unsupported && !shortage->has_any_count)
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
    if (shortage->is_counted_elsewhere)
        return EXCLUDED("the same events are counted elsewhere in the report");
    if (has_known_group(shortage))
        return EXCLUDED("no member of its group has failed to open");
    if (shortage->lapse->is_of_unused_core)
        return EXCLUDED("no event at all was counted on its type of core");
    if (shortage->unsupported)
        return CANNOT_TELL("%.100s is not supported, and the report does not show its group",
                           shortage->unsupported);
    if (is_partial(shortage->report))
        return CANNOT_TELL("no row here is unsupported, but rows may be missing");
    return EXCLUDED("no event has failed to open");
}

static bool had_many_turns(const struct shortage *shortage)
{
    double on_pmu_ns = figure_of_count(shortage->enabled_ns);
    /* An event of one type of core takes turns only while the task is on that type. */
    if (series_has_core_type(member(shortage, 0)))
        on_pmu_ns *= shortage->share_on_pmu / 100;
    return on_pmu_ns / TURN_NS >= (double)greater(MANY_TURNS, shortage->report->series.count);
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
    if (shortage->enabled_ns >= TURN_NS && series_has_core_type(member(shortage, 0)))
        return CANNOT_TELL("it was enabled for %s, but little of that may have been on %.100s",
                           enabled.text, member(shortage, 0)->pmu);
    if (shortage->enabled_ns < TURN_NS && shortage->has_hardware_count)
        return CONFIRMED("other events took the counters first, and %s of cpu time were too short "
                         "for a swap: turns are 1 to 4 ms",
                         enabled.text);
    return CANNOT_TELL("it was enabled for %s, and turns are 1 to 4 ms%s", enabled.text,
                       shortage->has_hardware_count ? ""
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

/* Any event that is counted twice takes a counter that another group may need. */
static const char *repeated_event(const struct measurement *report)
{
    for (size_t i = 0; i < report->series.count; i++) {
        if (report->series.items[i].occurrence > 0 &&
            !event_is_software(report->series.items[i].event))
            return report->series.items[i].event;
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
    const char *repeated = repeated_event(shortage->report);
    if (!twin && !repeated)
        return is_partial(shortage->report)
                   ? CANNOT_TELL("no event here has a second row, but rows may be missing")
                   : EXCLUDED("no event has a second row, so there is nothing to merge");
    if (shortage->group ? !twin : doubles == 0)
        return CANNOT_TELL("%.100s has a second row, so other groups may have taken more counters "
                           "than they would in another order",
                           repeated);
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

/* True if the names alone show that its events can be in one group. */
static bool are_of_one_pmu(const struct shortage *shortage)
{
    const char *pmu = NULL;
    for (size_t i = 0; i < shortage->lapse->series.count; i++) {
        const struct series *series = member(shortage, i);
        if (event_is_software(series->event))
            continue;
        bool is_known = *series->pmu || event_is_generic(series->event) ||
                        strncmp(series->event, "cpu/", 4) == 0;
        if (!is_known || (pmu && strcmp(pmu, series->pmu) != 0))
            return false;
        pmu = series->pmu;
    }
    return true;
}

/* That perf's advice is absent shows nothing: old versions, CSV and most excerpts lack it. */
static struct judgement mixed_pmus(const struct shortage *shortage)
{
    if (shortage->is_counted_elsewhere)
        return EXCLUDED("the same events are counted elsewhere in the report");
    if (shortage->is_counted_as_group)
        return EXCLUDED("%.200s has counted the same events in one group",
                        shortage->counted_in->name.text);
    for (size_t i = 1; i < shortage->lapse->series.count && shortage->group; i++) {
        if (*member(shortage, 0)->pmu && *member(shortage, i)->pmu &&
            member(shortage, 0)->pmu != member(shortage, i)->pmu)
            return CONFIRMED("the group has events of %.100s and of %.100s",
                             member(shortage, 0)->pmu, member(shortage, i)->pmu);
    }
    if (shortage->report->has_pmu_hint && !shortage->lapse->is_of_unused_core)
        return judged(
            shortage->lapse->unsupported ? RULING_CANNOT_TELL : RULING_CONFIRMED,
            text_sentence("perf advises that the events of a group have to be from the same PMU"));
    bool has_all_members = has_known_group(shortage)
                               ? !shortage->lapse->unsupported
                               : !shortage->unsupported && !is_partial(shortage->report);
    if (!has_all_members)
        return CANNOT_TELL("its group may have a member of another PMU, which is %s",
                           shortage->unsupported ? "shown as not supported" : "not in the file");
    if (shortage->lapse->series.count == 1)
        return EXCLUDED("it is in no group with another event");
    if (are_of_one_pmu(shortage))
        return EXCLUDED("its events are all of one PMU");
    return CANNOT_TELL("the names of its events do not show that they are of one PMU");
}

/* On a cpu with two types of core, an older perf opens an event with a plain name on one only. */
static struct judgement other_core_type(const struct shortage *shortage)
{
    const struct series *first = member(shortage, 0);
    bool are_software = true;
    for (size_t i = 0; i < shortage->lapse->series.count; i++)
        are_software &= event_is_software(member(shortage, i)->event);
    if (shortage->lapse->is_of_unused_core)
        return CONFIRMED("only the rows of %.100s lack values", first->pmu);
    if (are_software)
        return EXCLUDED("software events are counted on every type of core");
    if (shortage->report->reach == REACH_SYSTEM && !*shortage->report->grouping &&
        strcmp(shortage->report->title, "system wide") == 0)
        return EXCLUDED("perf has counted on all cpus");
    if (!isnan(shortage->share_on_pmu))
        return EXCLUDED("another event of the same PMU was counted there");
    if (shortage->first->enabled_ns == 0 || shortage->first->counted_percent == 100)
        return EXCLUDED("it was never enabled, and on another type of core it would have been");
    if (series_has_core_type(first))
        return CANNOT_TELL("nothing was counted on %.100s, and no row shows where the task ran",
                           first->pmu);
    return CANNOT_TELL(
        "no hardware event was counted there, as happens if the cpu has two types of "
        "core and perf has opened the events on the other");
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

static void look_at_other_rows(struct shortage *shortage)
{
    const struct measurement *report = shortage->report;
    const struct reading *first = shortage->first;
    bool *is_counted = memory_zeroed(report->series.count, sizeof *is_counted);
    for (size_t i = 0; i < report->readings.count; i++) {
        const struct reading *reading = &report->readings.items[i];
        const struct series *series = &report->series.items[reading->series];
        if (reading->state == READING_NOT_SUPPORTED && !shortage->unsupported)
            shortage->unsupported = series->event;
        /* duration_time and its like count whether the task runs or not. */
        if (reading->state != READING_COUNTED || reading->is_metric ||
            strstr(series->event, "_time"))
            continue;
        is_counted[reading->series] = shortage->has_any_count = true;
        if (reading->scope != first->scope || reading->interval_ns != first->interval_ns)
            continue;
        shortage->has_count_beside = true;
        if (event_is_software(series->event))
            continue;
        shortage->has_hardware_count = true;
        if (strcmp(series->pmu, member(shortage, 0)->pmu) == 0)
            shortage->share_on_pmu =
                fmax(shortage->share_on_pmu, fmin(reading->counted_percent, 100));
    }
    shortage->is_counted_elsewhere = true;
    for (size_t i = 0; i < shortage->lapse->series.count; i++)
        shortage->is_counted_elsewhere &= is_counted[shortage->lapse->series.items[i]];
    free(is_counted);
}

/* Events of different PMUs are counted well enough, as long as they are in no group. */
static bool has_group_of(const struct shortage *shortage, const struct measurement *other)
{
    for (uint32_t group = 1; group <= other->groups.count; group++) {
        size_t found = 0;
        for (size_t i = 0; i < shortage->lapse->series.count && found == i; i++) {
            for (size_t k = 0; k < other->series.count && found == i; k++)
                found += other->series.items[k].group == group &&
                         strcmp(other->series.items[k].event, member(shortage, i)->event) == 0;
        }
        if (found == shortage->lapse->series.count && !other->groups.items[group - 1].was_split)
            return true;
    }
    return false;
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
        .report = report,
        .lapse = lapse,
        .first = first,
        .group = group > 0 && report->groups.items ? &report->groups.items[group - 1] : NULL,
        .enabled_ns = time_enabled(report, first),
        .share_on_pmu = NAN,
    };
    look_at_other_rows(&shortage);
    FOR_EACH_WITNESS (other, explanation, TOOL_PERF_STAT) {
        const char *model = other->measurement->cpu_model;
        if (other != witness && !shortage.is_counted_as_group &&
            (!*model || !*report->cpu_model || strcmp(model, report->cpu_model) == 0) &&
            counted_members(&shortage, other->measurement, 100) == lapse->series.count) {
            shortage.counted_in = other;
            shortage.is_counted_as_group = has_group_of(&shortage, other->measurement);
        }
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
