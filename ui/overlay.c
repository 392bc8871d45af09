#include "overlay.h"

#include <stdlib.h>

#include "cursor.h"
#include "timeline.h"
#include "weft/path.h"

enum {
    FIGURE_WIDTH = 10,
    SAMPLES_WIDTH = 8,
};

void overlay_clear(struct overlay *overlay)
{
    explanation_clear(&overlay->explanation);
    free((void *)overlay->absentees.items);
    *overlay = (struct overlay){ 0 };
}

void overlay_refresh(struct explorer *explorer)
{
    struct overlay *overlay = &explorer->overlay;
    const struct trace *report = explorer->options->report;
    const struct survey *survey = explorer->survey;
    if (!report || (overlay->report && overlay->records == survey->records &&
                    overlay->is_final == survey->complete))
        return;
    overlay_clear(overlay);
    overlay->records = survey->records;
    overlay->is_final = survey->complete;
    overlay->report = sheet_roster(report->sheet);
    explanation_add_survey(&overlay->explanation, explorer->trace->path, explorer->survey);
    explanation_add_sheet(&overlay->explanation, report->path, report->sheet);
    const struct measurement *roster = overlay->explanation.witnesses.items[0].measurement;
    overlay->is_same_run = are_of_one_run(overlay->report, roster);
    if (overlay->is_same_run)
        overlay->absentees = absentees_of(overlay->report, roster);
    else if (survey->complete)
        tell(explorer, ROLE_WARNING, "tids differ",
             text_sentence("%.200s is of another run: its tids cannot be matched with the trace's. "
                           "`weft explain` compares their numbers of threads and their names.",
                           path_name(report->path)));
}

static int tid_against_absentee(const void *tid, const void *absentee)
{
    return compare_ids(tid, &(*(const struct thread_figures *const *)absentee)->tid);
}

static bool is_absent(const struct overlay *overlay, int64_t tid)
{
    return overlay->absentees.count > 0 &&
           bsearch(&tid, (const void *)overlay->absentees.items, overlay->absentees.count,
                   sizeof(const struct thread_figures *), tid_against_absentee);
}

int overlay_width(const struct explorer *explorer)
{
    const struct overlay *overlay = &explorer->overlay;
    return overlay->is_same_run
               ? FIGURE_WIDTH + (measurement_has_samples(overlay->report) ? SAMPLES_WIDTH : 0)
               : 0;
}

int overlay_draw_heading(const struct explorer *explorer, const struct canvas *row, int x)
{
    const struct overlay *overlay = &explorer->overlay;
    if (overlay->is_same_run)
        canvas_text(row, x, 0, ROLE_HEADING, "%*s%s", FIGURE_WIDTH,
                    tool_entry(overlay->report->tool)->name,
                    measurement_has_samples(overlay->report) ? " samples" : "");
    return x + overlay_width(explorer);
}

/* Its instructions, else its time, else the first figure that the report has for it. */
static struct word figure_of(const struct measurement *report, const struct thread_figures *thread)
{
    if (thread->never_ran)
        return text_word("never ran");
    if (thread->instructions != UNKNOWN)
        return text_short_count(thread->instructions, FIGURE_WIDTH - 1);
    if (thread->run_ns != UNKNOWN)
        return text_duration(thread->run_ns);
    return text_short_count(count_of_figure(report->readings.items[thread->reading].value),
                            FIGURE_WIDTH - 1);
}

int overlay_draw_cells(const struct explorer *explorer, const struct canvas *row, int x,
                       int64_t tid)
{
    const struct overlay *overlay = &explorer->overlay;
    const struct thread_figures *thread =
        overlay->is_same_run ? measurement_thread(overlay->report, tid) : NULL;
    if (is_absent(overlay, tid)) {
        canvas_text(row, 0, 0, ROLE_WARNING, "▲");
        canvas_text(row, x, 0, ROLE_WARNING, "%*s", FIGURE_WIDTH, "missing");
    } else if (thread) {
        canvas_text(row, x, 0, ROLE_TEXT, "%*s", FIGURE_WIDTH,
                    figure_of(overlay->report, thread).text);
    }
    if (thread && measurement_has_samples(overlay->report))
        canvas_text(row, x + FIGURE_WIDTH, 0,
                    thread->samples < TRUSTED_SAMPLES ? ROLE_WARNING : ROLE_TEXT, "%*s",
                    SAMPLES_WIDTH, text_short_count(thread->samples, SAMPLES_WIDTH - 1).text);
    return x + overlay_width(explorer);
}

struct sentence overlay_detail(const struct explorer *explorer)
{
    const struct overlay *overlay = &explorer->overlay;
    if (overlay->is_same_run)
        return text_sentence("%s missing", text_count(overlay->absentees.count).text);
    return text_sentence("%s", overlay->report && explorer->survey->complete ? "tids differ" : "");
}

static void append_verdict(struct overlay *overlay, int64_t tid, struct sentence *text)
{
    if (!overlay->has_conclusions)
        explanation_conclude(&overlay->explanation);
    overlay->has_conclusions = true;
    for (size_t i = 0; i < overlay->explanation.questions.count; i++) {
        const struct question *question = &overlay->explanation.questions.items[i];
        const struct conclusion *shown = question->conclusions.items;
        if (question->tid != tid)
            continue;
        for (size_t k = question->conclusions.count; k-- > 0;)
            shown = question->conclusions.items[k].ruling == RULING_CONFIRMED
                        ? &question->conclusions.items[k]
                        : shown;
        text_append(text, " %s, %s: %s.", shown->cause, ruling_name(shown->ruling),
                    shown->evidence.text);
        return;
    }
}

bool overlay_show_absentee(struct explorer *explorer)
{
    const struct thread *thread = cursor_thread(explorer);
    if (explorer->mode != MODE_EXPLORE || !thread || !is_absent(&explorer->overlay, thread->tid))
        return false;
    struct sentence text =
        text_sentence("%s is never seen on a cpu.",
                      survey_thread_name(explorer->survey, thread->tid, thread->start_time).text);
    if (thread->first < thread->end && thread->start_time != UNKNOWN) {
        cursor_go_to_slice(explorer, thread->first);
        timeline_frame(explorer, thread->start_time, thread->end_time);
        focus_on(explorer, SLOT_MARKERS);
        text = text_sentence(
            "%s ran between %s and %s.",
            survey_thread_name(explorer->survey, thread->tid, thread->start_time).text,
            survey_time_text(explorer->survey, thread->start_time).text,
            survey_time_text(explorer->survey, thread->end_time).text);
    }
    if (explorer->survey->complete)
        append_verdict(&explorer->overlay, thread->tid, &text);
    tell(explorer, ROLE_WARNING, "▲ missing", text);
    return true;
}
