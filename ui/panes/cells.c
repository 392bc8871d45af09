#include "cells.h"

#include <ctype.h>
#include <string.h>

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

int draw_thread_label(const struct explorer *explorer, const struct canvas *row, int x,
                      const struct thread *thread)
{
    const struct survey *survey = explorer->survey;
    if (thread)
        canvas_text(row, x, 0,
                    theme_thread_role(&explorer->theme, (size_t)(thread - survey->threads.items)),
                    "%s", survey_label(survey, thread).text);
    return x + thread_label_width(explorer);
}

struct pattern *shown_pattern(const struct explorer *explorer)
{
    const struct finder *finder = &explorer->finder;
    bool is_shown = finder->is_shown && finder->is_on_cover == (explorer->cover != COVER_NONE);
    /* One that has run away would take as long again on every row. */
    return is_shown && !pattern_ran_away(finder->pattern) ? finder->pattern : NULL;
}

bool matches_shown_text(struct pattern *pattern, const struct sentence *shown)
{
    if (pattern_match(pattern, shown->text))
        return true;
    struct sentence plain = { "" };
    size_t length = 0;
    for (const char *at = shown->text; *at; at++) {
        if (*at != ',' || !isdigit((unsigned char)at[1]))
            plain.text[length++] = *at;
    }
    return shown->text[length] && !pattern_ran_away(pattern) && pattern_match(pattern, plain.text);
}

void draw_matches(const struct explorer *explorer, const struct canvas *row, int x,
                  const char *text)
{
    struct pattern *pattern = shown_pattern(explorer);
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
