#include "cells.h"

#include <ctype.h>
#include <string.h>

enum role selection_role(const struct explorer *explorer, enum slot slot)
{
    return explorer->focus == slot ? ROLE_SELECTION : ROLE_SELECTION_LINKED;
}

static const struct thread *last_thread(const struct snapshot *snapshot)
{
    return snapshot->threads.count > 0 ? &snapshot->threads.items[snapshot->threads.count - 1]
                                       : NULL;
}

int thread_label_width(const struct explorer *explorer)
{
    const struct thread *last = last_thread(explorer->snapshot);
    return last ? (int)strlen(snapshot_label(explorer->snapshot, last).text) : 1;
}

int tid_width(const struct explorer *explorer)
{
    const struct thread *last = last_thread(explorer->snapshot);
    return (int)max_u64(last ? strlen(text_id(last->tid).text) : 0, strlen("tid"));
}

int cpu_width(const struct explorer *explorer)
{
    const struct snapshot *snapshot = explorer->snapshot;
    size_t count = snapshot->recorded_cpus.count;
    return count > 0 ? (int)strlen(text_id(snapshot->recorded_cpus.items[count - 1]).text) : 1;
}

int draw_thread_label(const struct explorer *explorer, const struct canvas *row, int x,
                      const struct thread *thread)
{
    const struct snapshot *snapshot = explorer->snapshot;
    if (thread)
        canvas_text(row, x, 0,
                    theme_thread_role(&explorer->theme, (size_t)(thread - snapshot->threads.items)),
                    "%s", snapshot_label(snapshot, thread).text);
    return x + thread_label_width(explorer);
}

struct pattern *shown_pattern(const struct explorer *explorer)
{
    const struct search_state *search = &explorer->search;
    bool is_shown =
        search->is_shown && search->is_on_overlay == (explorer->overlay != OVERLAY_NONE);
    /* One that has run away would take as long again on every row. */
    return is_shown && !pattern_ran_away(search->pattern) ? search->pattern : NULL;
}

bool matches_shown_text(struct pattern *pattern, const struct str512 *shown)
{
    if (pattern_match(pattern, shown->text))
        return true;
    struct str512 plain = { "" };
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
                         pattern_match_end(pattern) > max_u64(pattern_match_start(pattern), end);) {
        int from =
            canvas_measure(str512_printf("%.*s", (int)pattern_match_start(pattern), text).text);
        end = pattern_match_end(pattern);
        canvas_restyle(row, x + from,
                       canvas_measure(str512_printf("%.*s", (int)end, text).text) - from,
                       ROLE_MATCH);
    }
}

int time_width(const struct explorer *explorer)
{
    return (int)max_u64(
        strlen(snapshot_time_text(explorer->snapshot, explorer->snapshot->end_time).text),
        strlen("+0.000000 s"));
}
