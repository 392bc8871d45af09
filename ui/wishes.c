#include "wishes.h"

#include <string.h>

#include "cursor.h"
#include "jumps.h"
#include "timeline.h"
#include "weft/journal.h"
#include "weft/path.h"

/* Beside a second schedule, a cpu at a time is what its lane shows. */
static bool grant_in_lane(struct explorer *explorer)
{
    const struct survey *survey = explorer->survey;
    struct error ignored;
    uint64_t time;
    return explorer->wished.scope == SCOPE_CPU && cursor_schedule(explorer) &&
           position_time(&explorer->wished, survey, &time, &ignored) &&
           time >= survey->start_time && time <= survey->end_time &&
           timeline_point_on_cpu(explorer, explorer->wished.id, time);
}

static bool grant_position(struct explorer *explorer, struct error *error)
{
    struct place place;
    enum wish wish = explorer->wish;
    if (grant_in_lane(explorer)) {
        explorer->wish = WISH_NONE;
        return true;
    }
    bool awaits_lanes =
        explorer->wished.scope == SCOPE_CPU && explorer->options->driver && !explorer->contrast;
    enum resolution resolution =
        awaits_lanes ? POSITION_NEEDS_SCAN
                     : position_resolve(&explorer->wished, explorer->survey, &place, error);
    if (resolution == POSITION_FOUND) {
        cursor_go(explorer, place);
        /* An ordinal is taken on trust at first, and looked at again once its stream is read. */
        if (!explorer->survey->streams[place.stream].summary.done)
            explorer->wish = wish;
    } else if (resolution == POSITION_NEEDS_SCAN) {
        tell_note(explorer, "The cursor will go to the position once the trace is read.");
    } else if (wish == WISH_TYPED_POSITION) {
        explorer->wish = WISH_NONE;
        tell_error(explorer, error);
        return true;
    }
    return resolution != POSITION_ABSENT;
}

bool wish_for_position(struct explorer *explorer, const char *text, struct error *error)
{
    struct position position;
    uint32_t stream = explorer->cursor.place.stream;
    struct word window = { "" };
    text = position_split_window(text, &window);
    if (*window.text && strcmp(window.text, path_name(explorer->trace->path)) != 0)
        return error_set(error, "that position is in %s; } and { open the other windows",
                         window.text);
    if (!position_parse(text, &position, error))
        return false;
    /* A bare ordinal is within the cursor's stream. */
    if (position.scope == SCOPE_TRACE && position.unit <= AT_INSTRUCTION && stream != NO_STREAM)
        position_parse(text_sentence("%s:%s", trace_stream_name(explorer->trace, stream).text,
                                     text + strspn(text, " :@"))
                           .text,
                       &position, error);
    const struct trace *journal = explorer->trace->journal;
    if (journal &&
        !journal_translate(journal, table_pager(explorer->survey->slices), &position, error))
        return false;
    explorer->wished = position;
    explorer->wish = WISH_TYPED_POSITION;
    return grant_position(explorer, error);
}

bool wish_grant(struct explorer *explorer, struct error *error)
{
    if (explorer->wish == WISH_POSITION || explorer->wish == WISH_TYPED_POSITION)
        return grant_position(explorer, error);
    if (explorer->wish == WISH_FIRST_VIOLATION) {
        explorer->wish = WISH_NONE;
        explorer->violation = SIZE_MAX;
        jump_by_violation(explorer, 1);
    } else if (explorer->wish == WISH_FIRST_ABSENTEE && explorer->survey->complete) {
        const struct absentees *absentees = &explorer->overlay.absentees;
        explorer->wish = WISH_NONE;
        if (absentees->count > 0)
            cursor_go_to_thread(explorer, survey_thread(explorer->survey, absentees->items[0]->tid),
                                0);
    } else if (explorer->wish == WISH_FIRST_DIVERGENCE && explorer->diff) {
        explorer->wish = WISH_NONE;
        if (explorer->diff->stop_count == 0)
            jump_by_divergence(explorer, 1);
        else
            jump_to_divergence(explorer, 0);
    }
    return true;
}
