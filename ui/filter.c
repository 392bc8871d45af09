#include "filter.h"

#include <string.h>

#include "cursor.h"
#include "finder.h"
#include "weft/quest.h"

enum {
    BATCH = 256, /* with fewer than half as many on one side, it looks for more */
    MOST_HITS = 8 * BATCH,
};

static bool is_at(const struct hit *hit, const struct place *place)
{
    return hit->stream == place->stream && hit->record.number == place->record;
}

bool filter_has_cursor(const struct explorer *explorer)
{
    const struct filter *filter = &explorer->filter;
    return filter->next < filter->hits.count &&
           is_at(&filter->hits.items[filter->next], &explorer->cursor.place);
}

/* From nowhere, a step of 1 finds the very first hits, and -1 the very last. */
static void start_over(struct explorer *explorer, struct place anchor, int step)
{
    struct filter *filter = &explorer->filter;
    runner_send(explorer->runners[JOB_FILTER], NULL);
    filter->anchor = anchor;
    filter->followed = explorer->cursor.place;
    filter->hits.count = filter->next = 0;
    filter->first_row = UINT32_MAX;
    filter->has_first = anchor.stream == NO_STREAM && step >= 0;
    filter->has_last = anchor.stream == NO_STREAM && step < 0;
    filter->had_survey = explorer->survey->complete;
    filter->takes_cursor = step != 0;
}

void filter_set(struct explorer *explorer, const char *text)
{
    struct filter *filter = &explorer->filter;
    struct sieve sieve = sieve_of_all();
    if (!finder_parse(explorer, text, &sieve))
        return;
    filter->is_set = *text != '\0';
    filter->text = text_sentence("%s", text);
    filter->sieve = sieve;
    finder_forget_sightings(explorer);
    start_over(explorer,
               explorer->cursor.place.record == UNKNOWN ? place_nowhere() : explorer->cursor.place,
               1);
    if (filter->is_set)
        focus_on(explorer, SLOT_RECORDS);
}

static void toggle(struct explorer *explorer, const char *term, int64_t id)
{
    struct word text = text_word("%s:%.20s", term, text_id(id).text);
    if (explorer->filter.is_set &&
        strncmp(explorer->filter.text.text, text.text, strlen(term) + strlen(":")) == 0)
        filter_set(explorer, "");
    else if (id == NO_ID)
        tell_note(explorer, "The cursor is on no known %s.", term);
    else
        filter_set(explorer, text.text);
}

void filter_toggle_cpu(struct explorer *explorer)
{
    const struct place *place = &explorer->cursor.place;
    struct slice slice = { .cpu = place->cpu, .stream = place->stream };
    int64_t cpu = place->stream == NO_STREAM ? place->cpu : survey_cpu_of(explorer->survey, &slice);
    const struct schedule *schedule = cursor_schedule(explorer);
    struct run run;
    if (schedule)
        cpu = schedule_find(schedule, place->tid, cursor_own_instruction(explorer), &run) ? run.cpu
                                                                                          : NO_ID;
    toggle(explorer, "cpu", cpu);
}

void filter_toggle_thread(struct explorer *explorer)
{
    toggle(explorer, "thread", explorer->cursor.place.tid);
}

static void drop_hits(struct filter *filter, size_t first, size_t count)
{
    struct hit *hits = filter->hits.items;
    memmove(hits + first, hits + first + count,
            (filter->hits.count - first - count) * sizeof *hits);
    filter->hits.count -= count;
}

static void take_hits(struct filter *filter, const struct quest *quest)
{
    size_t count = quest->hits.count;
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&filter->hits, quest->hits.items[i]);
    size_t excess = (size_t)capped_difference(filter->hits.count, MOST_HITS);
    if (quest->search.step >= 0) {
        excess = (size_t)lesser(excess, filter->next);
        if (excess > 0)
            drop_hits(filter, 0, excess);
        filter->next -= excess;
        filter->first_row += excess;
        filter->has_first &= excess == 0;
        filter->has_last = quest->end == SEARCH_EXHAUSTED;
        return;
    }
    if (count > 0)
        memmove(filter->hits.items + count, filter->hits.items,
                (filter->hits.count - count) * sizeof(struct hit));
    for (size_t i = 0; i < count; i++)
        filter->hits.items[i] = quest->hits.items[count - 1 - i];
    filter->next += count;
    filter->first_row -= count;
    excess = (size_t)lesser(excess, capped_difference(filter->hits.count, filter->next + 1));
    filter->hits.count -= excess;
    filter->has_last &= excess == 0;
    filter->has_first = quest->end == SEARCH_EXHAUSTED;
}

static void go_to(struct explorer *explorer, size_t index)
{
    struct filter *filter = &explorer->filter;
    cursor_go_to_hit(explorer, &filter->hits.items[index]);
    filter->next = index;
    filter->followed = explorer->cursor.place;
    filter->takes_cursor = false;
}

static void follow_cursor(struct explorer *explorer)
{
    struct filter *filter = &explorer->filter;
    const struct place *place = &explorer->cursor.place;
    bool has_moved =
        place->stream != filter->followed.stream || place->record != filter->followed.record;
    /* Only a survey lets it go back into other streams. */
    bool is_outdated = explorer->survey->complete && !filter->had_survey;
    if ((!has_moved && !is_outdated) || place->stream == NO_STREAM || place->record == UNKNOWN)
        return;
    size_t index = 0;
    while (index < filter->hits.count && !is_at(&filter->hits.items[index], place))
        index++;
    if (index == filter->hits.count || is_outdated) {
        start_over(explorer, *place, filter->takes_cursor && !has_moved);
        return;
    }
    filter->next = index;
    filter->followed = *place;
}

static void ask_for_more(struct explorer *explorer)
{
    struct filter *filter = &explorer->filter;
    size_t after = filter->has_last ? BATCH : filter->hits.count - filter->next;
    size_t before = filter->has_first ? BATCH : filter->next;
    int step = after <= before ? 1 : -1;
    if (lesser(before, after) >= BATCH / 2 || runner_is_out(explorer->runners[JOB_FILTER]))
        return;
    struct place from = filter->anchor;
    if (filter->hits.count > 0) {
        const struct hit *hit = &filter->hits.items[step > 0 ? filter->hits.count - 1 : 0];
        from.stream = hit->stream;
        from.record = hit->record.number;
    } else if (step > 0) {
        step = 0; /* the anchor itself may pass */
    }
    runner_send(explorer->runners[JOB_FILTER],
                quest_errand(explorer->survey, &filter->sieve, explorer->readers[JOB_FILTER], from,
                             step, BATCH));
}

void filter_refresh(struct explorer *explorer)
{
    struct filter *filter = &explorer->filter;
    if (!filter->is_set)
        return;
    follow_cursor(explorer);
    struct quest *quest = runner_take(explorer->runners[JOB_FILTER]);
    bool has_run_away = quest && quest->end == SEARCH_RUNAWAY;
    if (quest)
        take_hits(filter, quest);
    errand_free((struct errand *)quest);
    if (has_run_away) {
        filter_set(explorer, "");
        finder_tell_runaway(explorer);
        return;
    }
    if (filter->takes_cursor && filter->hits.count > 0)
        go_to(explorer, (size_t)lesser(filter->next, filter->hits.count - 1));
    ask_for_more(explorer);
}

void filter_move(struct explorer *explorer, struct motion motion)
{
    struct filter *filter = &explorer->filter;
    bool is_to_end = motion.kind == MOTION_TO && (motion.amount == 0 || motion.amount == INT64_MAX);
    if (motion.kind == MOTION_BY && filter->hits.count > 0) {
        /* Between two hits, one step down is to the next. */
        motion.amount -= motion.amount > 0 && !filter_has_cursor(explorer);
        go_to(explorer, (size_t)motion_target(motion, filter->next, filter->hits.count));
    } else if (is_to_end && (motion.amount == 0 || explorer->survey->complete)) {
        start_over(explorer, place_nowhere(), motion.amount == 0 ? 1 : -1);
    } else if (motion.kind != MOTION_BY) {
        tell_note(explorer, "How many records pass the filter is not known.");
    }
}
