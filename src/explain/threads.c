/* Which threads a profile lacks. absence.c says why. */
#include <stdlib.h>
#include <string.h>

#include "absence.h"

static bool is_asked(const struct explanation *explanation, size_t first, int64_t tid)
{
    for (size_t i = first; i < explanation->questions.count; i++) {
        if (explanation->questions.items[i].tid == tid)
            return true;
    }
    return false;
}

static void ask_within_run(struct explanation *explanation, struct absence absence, size_t first)
{
    const struct measurement *profile = absence.profile->measurement;
    struct absentees absentees = absentees_of(profile, absence.roster->measurement);
    for (size_t i = 0; i < profile->threads.count && absentees.count > 0; i++) {
        if (measurement_thread(absence.roster->measurement, profile->threads.items[i].tid))
            continue;
        VECTOR_PUSH(&explanation->caveats,
                    text_sentence("%.150s lists %s, which %.150s lacks. If they come from "
                                  "different runs, their other tids agree only by chance.",
                                  absence.profile->name.text,
                                  text_thread(profile->threads.items[i].tid).text,
                                  absence.roster->name.text));
        break;
    }
    for (size_t i = 0; i < absentees.count; i++) {
        absence.thread = absentees.items[i];
        if (!is_asked(explanation, first, absence.thread->tid))
            absence_explain(explanation, absence, false,
                            text_sentence("Why does %.200s lack %s, which %.200s has?",
                                          absence.profile->name.text,
                                          text_task(absence.thread->tid, absence.thread->name).text,
                                          absence.roster->name.text));
    }
    free((void *)absentees.items);
}

static bool has_name(const struct measurement *measurement, const char *name)
{
    for (size_t i = 0; i < lesser(measurement->threads.count, 1000); i++) {
        if (*name && strcmp(measurement->threads.items[i].name, name) == 0)
            return true;
    }
    return false;
}

static void ask_across_runs(struct explanation *explanation, struct absence absence)
{
    const struct measurement *profile = absence.profile->measurement;
    const struct measurement *roster = absence.roster->measurement;
    struct sentence unnamed = { "" };
    size_t count = 0;
    size_t named = 0;
    for (const struct thread_figures *thread = roster->threads.items;
         thread < roster->threads.items + roster->threads.count; thread++) {
        bool is_named = has_name(profile, thread->name);
        if (thread->is_bystander || (roster->reach == REACH_SYSTEM && !is_named))
            continue;
        count++;
        named += is_named;
        if (!is_named && *thread->name && strlen(unnamed.text) < 100 &&
            !strstr(unnamed.text, thread->name))
            text_append(&unnamed, "%s%.40s", *unnamed.text ? ", " : "; none is named ",
                        thread->name);
        if (!absence.thread || thread->never_ran ||
            (!absence.thread->never_ran && thread_work(thread) < thread_work(absence.thread)))
            absence.thread = thread;
    }
    if (count > profile->threads.count)
        absence_explain(
            explanation, absence, true,
            text_sentence(
                "Why does %.130s list %s where %.130s has %zu%.160s? Their tids cannot be matched.",
                absence.profile->name.text, text_counted(profile->threads.count, "thread").text,
                absence.roster->name.text, count, named > 0 ? unnamed.text : ""));
}

static void ask_about_vtune(struct explanation *explanation, const struct witness *profile)
{
    /* Those with instructions first, since samples are mostly made of those. */
    static const enum tool rosters[] = { TOOL_PERF_STAT, TOOL_DRMEMTRACE, TOOL_CAPTURE,
                                         TOOL_PIN_THREADS };
    struct absence absence = { .profile = profile, .summary = summary_of(explanation, profile) };
    size_t first = explanation->questions.count;
    bool has_same_run = false;
    for (size_t i = 0; i < 2 * LENGTH(rosters); i++) {
        FOR_EACH_WITNESS (roster, explanation, rosters[i % LENGTH(rosters)]) {
            absence.roster = roster;
            if (i < LENGTH(rosters) && are_of_one_run(profile->measurement, roster->measurement)) {
                has_same_run = true;
                ask_within_run(explanation, absence, first);
            } else if (i >= LENGTH(rosters) && !has_same_run &&
                       roster->measurement->threads.count > 0) {
                ask_across_runs(explanation, absence);
            }
        }
    }
    uint64_t total = (absence.summary ? absence.summary : profile)->measurement->thread_count;
    absence.roster = absence.summary;
    if (explanation->questions.count == first && total != UNKNOWN &&
        total > profile->measurement->threads.count)
        absence_explain(
            explanation, absence, false,
            text_sentence("Why does %.200s list %s where VTune's summary has %s?",
                          profile->name.text,
                          text_counted(profile->measurement->threads.count, "thread").text,
                          text_count(total).text));
}

static void ask_about_capture(struct explanation *explanation, const struct witness *capture)
{
    struct absence absence = { .profile = capture, .roster = capture };
    for (size_t i = 0; i < capture->measurement->threads.count; i++) {
        absence.thread = &capture->measurement->threads.items[i];
        if (absence.thread->samples == 0 && thread_work(absence.thread) > 0 &&
            !absence.thread->is_bystander)
            absence_explain(explanation, absence, false,
                            text_sentence("Why has %s no sample in %.200s?",
                                          text_task(absence.thread->tid, absence.thread->name).text,
                                          capture->name.text));
    }
}

static void note_unmatched_tids(struct explanation *explanation)
{
    const struct witness *first = NULL;
    for (size_t i = 0; i < explanation->witnesses.count && explanation->caveats.count < 10; i++) {
        const struct witness *witness = &explanation->witnesses.items[i];
        if (witness->measurement->threads.count == 0)
            continue;
        bool has_tids = witness->measurement->tool != TOOL_PIN_THREADS && first &&
                        first->measurement->tool != TOOL_PIN_THREADS;
        if (first && !are_of_one_run(first->measurement, witness->measurement))
            VECTOR_PUSH(&explanation->caveats,
                        text_sentence("The tids of %.150s and %.150s cannot be matched: %s. Only "
                                      "the number of threads and their names are compared.",
                                      first->name.text, witness->name.text,
                                      has_tids ? "they come from different runs"
                                               : "Pin numbers threads its own way"));
        first = first ? first : witness;
    }
}

void ask_about_threads(struct explanation *explanation)
{
    note_unmatched_tids(explanation);
    FOR_EACH_WITNESS (profile, explanation, TOOL_VTUNE) {
        if (profile->measurement->threads.count > 0)
            ask_about_vtune(explanation, profile);
    }
    FOR_EACH_WITNESS (capture, explanation, TOOL_CAPTURE)
        ask_about_capture(explanation, capture);
}
