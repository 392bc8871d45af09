/* The table of panes, and the bits of drawing that they share. */
#include "pane.h"

#include <string.h>

static const struct pane *const panes[MODE_COUNT][SLOT_COUNT] = {
    [MODE_EXPLORE] = { &pane_threads, &pane_cores, &pane_gaps, &pane_markers, &pane_records,
                       &pane_findings },
    [MODE_DIFF] = { &pane_summary, &pane_cores, &pane_divergences, &pane_runs, &pane_records,
                    &pane_accounts },
};

const struct pane *pane_in(const struct explorer *explorer, enum slot slot)
{
    if (slot == SLOT_RECORDS && trace_is_report(explorer->trace))
        return &pane_tables;
    if (slot == SLOT_THREADS && trace_is_capture(explorer->trace))
        return &pane_tasks;
    if (slot == SLOT_MARKERS && trace_is_capture(explorer->trace))
        return &pane_stays;
    if (shows_pairs(explorer))
        return slot == SLOT_VERDICTS ? &pane_pairs : panes[MODE_EXPLORE][slot];
    return panes[explorer->mode][slot];
}

void pane_draw(struct explorer *explorer, enum slot slot, const struct canvas *canvas)
{
    const struct pane *pane = pane_in(explorer, slot);
    if (pane->list)
        list_draw(explorer, slot, canvas);
    else
        pane->draw(explorer, canvas);
}

void pane_move(struct explorer *explorer, enum slot slot, struct motion motion)
{
    const struct pane *pane = pane_in(explorer, slot);
    if (pane->list)
        list_move(explorer, slot, motion);
    else
        pane->move(explorer, motion);
}

void pane_point(struct explorer *explorer, enum slot slot, struct pointer pointer)
{
    const struct pane *pane = pane_in(explorer, slot);
    if (pane->list)
        list_point(explorer, slot, pointer);
    else if (pane->point)
        pane->point(explorer, pointer);
}

uint64_t motion_target(struct motion motion, uint64_t from, uint64_t count)
{
    uint64_t amount = (uint64_t)(motion.amount < 0 ? -motion.amount : motion.amount);
    if (motion.kind == MOTION_TO_PERCENT)
        return share_of(count - 1, amount, 100);
    if (motion.kind == MOTION_TO)
        return lesser(amount, count - 1);
    return lesser(motion.amount < 0 ? capped_difference(from, amount) : capped_sum(from, amount),
                  count - 1);
}

enum role selection_role(const struct explorer *explorer, enum slot slot)
{
    return explorer->focus == slot ? ROLE_SELECTION : ROLE_SELECTION_LINKED;
}

static const struct thread *last_thread(const struct survey *survey)
{
    return survey->threads.count > 0 ? &survey->threads.items[survey->threads.count - 1] : NULL;
}

int thread_label_width(const struct explorer *explorer)
{
    const struct thread *last = last_thread(explorer->survey);
    return last ? (int)strlen(survey_label(explorer->survey, last).text) : 1;
}

int tid_width(const struct explorer *explorer)
{
    const struct thread *last = last_thread(explorer->survey);
    return (int)greater(last ? strlen(text_id(last->tid).text) : 0, strlen("tid"));
}

int cpu_width(const struct explorer *explorer)
{
    const struct survey *survey = explorer->survey;
    size_t count = survey->recorded_cpus.count;
    return count > 0 ? (int)strlen(text_id(survey->recorded_cpus.items[count - 1]).text) : 1;
}

int draw_thread_label(const struct explorer *explorer, const struct canvas *row, int x, int64_t tid)
{
    const struct survey *survey = explorer->survey;
    const struct thread *thread = survey_thread(survey, tid);
    if (thread)
        canvas_text(row, x, 0,
                    theme_thread_role(&explorer->theme, (size_t)(thread - survey->threads.items)),
                    "%s", survey_label(survey, thread).text);
    return x + thread_label_width(explorer);
}

void draw_matches(const struct explorer *explorer, const struct canvas *row, int x,
                  const char *text)
{
    struct pattern *pattern = explorer->finder.is_shown ? explorer->finder.pattern : NULL;
    for (size_t end = 0; pattern && text[end] && pattern_match_from(pattern, text, end) &&
                         pattern_match_end(pattern) > greater(pattern_match_start(pattern), end);) {
        int from =
            canvas_measure(text_sentence("%.*s", (int)pattern_match_start(pattern), text).text);
        end = pattern_match_end(pattern);
        canvas_restyle(row, x + from,
                       canvas_measure(text_sentence("%.*s", (int)end, text).text) - from,
                       ROLE_MATCH);
    }
}

int time_width(const struct explorer *explorer)
{
    return (int)greater(strlen(survey_time_text(explorer->survey, explorer->survey->end_time).text),
                        strlen("+0.000000 s"));
}

static bool is_same_record(const struct place *a, const struct place *b)
{
    return a->stream == b->stream && a->record == b->record;
}

static bool is_before_place(const void *row, const void *key)
{
    const struct divergence *divergence = row;
    const struct place *place = key;
    if (divergence->place.time != place->time)
        return divergence->place.time < place->time;
    return divergence->tid < place->tid;
}

static bool is_foreign_marker(const struct diff *diff, const struct place *place)
{
    for (uint64_t i = table_search(diff->divergences, 0, diff->real_count, is_before_place, place);
         i < diff->real_count; i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        if (divergence.place.time != place->time || divergence.tid != place->tid)
            break;
        if (divergence.kind == DIVERGENCE_FOREIGN_MARKER &&
            is_same_record(&divergence.place, place))
            return true;
    }
    return false;
}

enum role mark_at(const struct explorer *explorer, const struct place *place)
{
    const struct findings *findings = &explorer->analysis->report.findings;
    if (explorer->mode == MODE_DIFF)
        return explorer->diff && is_foreign_marker(explorer->diff, place) ? ROLE_ERROR : ROLE_TEXT;
    for (size_t i = 0; i < lesser(findings->count, MOST_MARKED_FINDINGS); i++) {
        if (is_same_record(&findings->items[i].place, place))
            return severity_role(findings->items[i].severity);
    }
    return ROLE_TEXT;
}
