#include "finder.h"

#include "cursor.h"

/* A step of 0 is forwards, from the cursor's own record on. */
static void search(struct explorer *explorer, int step)
{
    struct finder *finder = &explorer->finder;
    const struct place *place = &explorer->cursor.place;
    if (!finder->pattern || place->stream == NO_STREAM || place->record == UNKNOWN) {
        tell(explorer, ROLE_NOTE, "",
             text_sentence("%s", finder->pattern ? "The cursor is on no record to search from."
                                                 : "There is no search to repeat: / starts one."));
        return;
    }
    const struct summary *summary = &explorer->survey->streams[place->stream].summary;
    struct search_request request = { finder->expression, place->record - (step == 0),
                                      summary->done ? summary->records : UNKNOWN, step < 0 };
    browser_search(explorer->browser, place->stream, &request);
    finder->is_under_way = true;
    finder->step = step;
    explorer->requested = place_nowhere();
    explorer->message = (struct message){ 0 };
}

void finder_begin(struct explorer *explorer, const char *expression)
{
    struct finder *finder = &explorer->finder;
    struct error error;
    struct pattern *pattern = *expression ? search_pattern(expression, &error) : NULL;
    if (*expression && !pattern) {
        tell(explorer, ROLE_WARNING, "", text_sentence("%.500s", error.message));
        return;
    }
    if (pattern) {
        pattern_free(finder->pattern);
        finder->pattern = pattern;
        finder->expression = text_sentence("%s", expression);
    }
    search(explorer, pattern ? 0 : 1);
}

void finder_step(struct explorer *explorer, int step)
{
    search(explorer, step);
}

void finder_take_answer(struct explorer *explorer)
{
    struct finder *finder = &explorer->finder;
    const struct excerpt *excerpt = explorer->excerpt;
    if (!finder->is_under_way)
        return;
    finder->is_under_way = false;
    struct word stream = trace_stream_name(explorer->trace, excerpt->stream);
    if (excerpt->outcome == QUEST_RUNAWAY) {
        pattern_free(finder->pattern);
        finder->pattern = NULL;
        tell(explorer, ROLE_WARNING, "",
             text_sentence("The pattern takes too many steps; avoid repeats within repeats."));
    } else if (excerpt->outcome == QUEST_MISSED) {
        tell(explorer, ROLE_NOTE, "",
             text_sentence("No %s record%s%s matches %.300s",
                           finder->step >= 0 ? "later" : "earlier", *stream.text ? " of " : "",
                           stream.text, finder->expression.text));
    } else {
        struct place place = place_nowhere();
        place.stream = excerpt->stream;
        place.record = excerpt->goal.ordinal;
        cursor_go(explorer, place);
        focus_on(explorer, SLOT_RECORDS);
    }
}

bool finder_call_off(struct explorer *explorer)
{
    if (!explorer->finder.is_under_way)
        return false;
    explorer->finder.is_under_way = false;
    browser_request(explorer->browser, NO_STREAM, (struct goal){ 0 });
    return true;
}
