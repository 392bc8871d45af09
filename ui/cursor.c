#include "cursor.h"

#include <inttypes.h>

#include "finder.h"
#include "timeline.h"
#include "weft/format.h"

enum {
    MARGIN = EXCERPT_RECORDS / 8 /* this near an excerpt's edge, the next is read ahead */
};

const struct thread *cursor_thread(const struct explorer *explorer)
{
    return survey_thread_at(explorer->survey, explorer->cursor.place.tid,
                            explorer->cursor.place.time);
}

static bool is_answer_to(const struct excerpt *excerpt, const struct place *place)
{
    struct goal goal = position_goal(place);
    return excerpt && excerpt->stream == place->stream && excerpt->goal.unit == goal.unit &&
           excerpt->goal.ordinal == goal.ordinal;
}

size_t cursor_excerpt_index(const struct explorer *explorer)
{
    const struct excerpt *excerpt = explorer->excerpt;
    const struct place *place = &explorer->cursor.place;
    if (!excerpt || excerpt->stream != place->stream || excerpt->count == 0)
        return SIZE_MAX;
    struct goal goal = position_goal(place);
    size_t index = excerpt_find(excerpt, goal);
    if (index == excerpt->count)
        return excerpt->reaches_end ? index - 1 : SIZE_MAX;
    /* The first record may be past the goal, unless it is the stream's first or the answer. */
    bool is_exact = excerpt->hits[0].record.number == (goal.unit == GOAL_RECORD ? goal.ordinal : 1);
    return index > 0 || is_exact || is_answer_to(excerpt, place) ? index : SIZE_MAX;
}

static void read_ahead(struct explorer *explorer, size_t index)
{
    const struct excerpt *excerpt = explorer->excerpt;
    const struct place *place = &explorer->cursor.place;
    struct goal goal = position_goal(place);
    if (place->stream == NO_STREAM)
        return;
    bool has_room = excerpt && index != SIZE_MAX &&
                    (index >= MARGIN || excerpt->hits[0].record.number == 1) &&
                    (index + MARGIN < excerpt->count || excerpt->reaches_end);
    struct goal coming = position_goal(&explorer->requested);
    bool is_coming =
        explorer->requested.stream == place->stream && coming.unit == goal.unit &&
        greater(coming.ordinal, goal.ordinal) - lesser(coming.ordinal, goal.ordinal) < MARGIN;
    if (is_answer_to(excerpt, place) || has_room || is_coming)
        return;
    explorer->requested = *place;
    runner_send(
        explorer->runners[JOB_EXCERPT],
        excerpt_errand(explorer->trace, explorer->readers[JOB_EXCERPT], place->stream, goal));
    session_prefer(explorer->session, place->stream);
}

static void learn_from_survey(struct explorer *explorer)
{
    struct cursor *cursor = &explorer->cursor;
    cursor->slice = survey_find_place(explorer->survey, &cursor->place);
    if (cursor->slice == UNKNOWN || explorer->traits.has_timed_records)
        return;
    struct slice slice = slice_at(explorer->survey->slices, cursor->slice);
    cursor->place.tid = slice.tid;
    cursor->place.cpu = slice.cpu;
    cursor->place.time = slice.time;
}

static void complete_place(struct explorer *explorer)
{
    size_t index = cursor_excerpt_index(explorer);
    if (index != SIZE_MAX)
        excerpt_complete_place(explorer->excerpt, index, &explorer->cursor.place);
    learn_from_survey(explorer);
    read_ahead(explorer, index);
    if (index != SIZE_MAX)
        explorer->retreat = explorer->cursor.place;
}

bool cursor_call_off_jump(struct explorer *explorer)
{
    if (explorer->requested.stream == NO_STREAM || cursor_excerpt_index(explorer) != SIZE_MAX)
        return false;
    runner_send(explorer->runners[JOB_EXCERPT], NULL);
    explorer->requested = place_nowhere();
    cursor_go(explorer, explorer->retreat);
    return true;
}

void cursor_go(struct explorer *explorer, struct place place)
{
    finder_call_off(explorer);
    explorer->wish = WISH_NONE;
    explorer->message = (struct message){ 0 };
    explorer->cursor.place = place;
    complete_place(explorer);
    timeline_follow(explorer);
}

void cursor_refresh(struct explorer *explorer)
{
    struct excerpt *excerpt = runner_take(explorer->runners[JOB_EXCERPT]);
    if (excerpt) {
        errand_free((struct errand *)explorer->excerpt);
        explorer->excerpt = excerpt;
        explorer->requested = place_nowhere();
        if (excerpt->has_lost_file)
            tell_error(explorer, &excerpt->loss);
    }
    /* The scan's count replaces estimated ordinals. */
    if (explorer->excerpt && explorer->excerpt->is_estimated &&
        explorer->survey->streams[explorer->excerpt->stream].summary.done) {
        errand_free((struct errand *)explorer->excerpt);
        explorer->excerpt = NULL;
    }
    const struct cursor before = explorer->cursor;
    complete_place(explorer);
    if (explorer->cursor.place.time != before.place.time ||
        (before.slice == UNKNOWN && explorer->cursor.slice != UNKNOWN))
        timeline_follow(explorer);
}

void cursor_go_to_slice(struct explorer *explorer, uint64_t row)
{
    struct slice slice = slice_at(explorer->survey->slices, row);
    cursor_go(explorer, slice_place(&slice));
}

struct place place_of_hit(const struct hit *hit)
{
    struct place place = place_nowhere();
    place.stream = hit->stream;
    place.tid = hit->record.tid;
    place.record = hit->record.number;
    place.instruction = hit->record.instruction;
    return place;
}

void cursor_go_to_hit(struct explorer *explorer, const struct hit *hit)
{
    cursor_go(explorer, place_of_hit(hit));
}

static struct word time_position(const struct explorer *explorer, uint64_t time)
{
    if (clock_is_counter(&explorer->trace->clock))
        return text_word("@%" PRIu64, time);
    return text_word("+%" PRIu64 "ns", survey_offset_ns(explorer->survey, time));
}

/* A switch is two threads', so its number alone would lead to the one that leaves. Empty if the
 * cursor is not at the start of a run, or if a coarse clock makes its time ambiguous. */
static struct word run_position(const struct explorer *explorer)
{
    const struct place *own = &explorer->cursor.place;
    struct word text = text_word("%.20s%s%.30s", text_thread(own->tid).text,
                                 clock_is_counter(&explorer->trace->clock) ? "" : "@",
                                 time_position(explorer, own->time).text);
    struct position position;
    struct place place;
    struct error ignored;
    bool leads_back =
        position_parse(text.text, &position, &ignored) &&
        position_resolve(&position, explorer->survey, &place, &ignored) == POSITION_FOUND &&
        cursor_is_at(explorer, &place);
    return leads_back ? text : (struct word){ "" };
}

struct word cursor_position(const struct explorer *explorer)
{
    struct word run =
        explorer->traits.has_timed_records ? run_position(explorer) : (struct word){ "" };
    if (*run.text)
        return run;
    const struct cursor *cursor = &explorer->cursor;
    if (cursor->place.stream == NO_STREAM && cursor->time != UNKNOWN)
        return time_position(explorer, cursor->time);
    return position_text(explorer->trace, &cursor->place);
}

void cursor_go_to_thread(struct explorer *explorer, const struct thread *thread, uint64_t time)
{
    uint64_t row = survey_find_time(explorer->survey, thread, time);
    if (row == UNKNOWN)
        cursor_go(explorer, survey_instruction_place(explorer->survey, thread, 0));
    else
        cursor_go_to_slice(explorer, row);
    /* Staying at the same time lets one step through the threads without drifting. */
    if (time >= thread->start_time && time <= thread->end_time) {
        explorer->cursor.time = time;
        timeline_reveal_cursor(explorer);
    }
}

uint64_t cursor_own_instruction(const struct explorer *explorer)
{
    const struct cursor *cursor = &explorer->cursor;
    if (cursor->slice == UNKNOWN)
        return UNKNOWN;
    struct slice slice = slice_at(explorer->survey->slices, cursor->slice);
    return slice.start +
           greater(capped_difference(cursor->place.instruction, slice.instruction), 1);
}

bool cursor_is_at(const struct explorer *explorer, const struct place *place)
{
    const struct place *own = &explorer->cursor.place;
    if (place->stream != own->stream)
        return false;
    if (place->stream == NO_STREAM)
        return place->tid == own->tid && place->time == own->time;
    return place->record != UNKNOWN ? place->record == own->record
                                    : place->instruction == own->instruction;
}
