#include "finder.h"

#include <string.h>

#include "cover.h"
#include "cursor.h"
#include "layout.h"
#include "panes/arrangement.h"
#include "terminal.h"
#include "timeline.h"
#include "weft/quest.h"
#include "weft/sightings.h"
#include "weft/worker.h"

bool finder_parse(struct explorer *explorer, const char *text, struct sieve *sieve)
{
    struct error error;
    int64_t cpu_before = sieve->cpu;
    if (!sieve_parse(text, explorer->survey, sieve, &error)) {
        tell_error(explorer, &error);
        return false;
    }
    /* A search within a filter's cpu keeps to the filter's schedule. */
    bool is_new_cpu = sieve->cpu != cpu_before;
    const struct schedule *schedule = cursor_schedule(explorer);
    bool awaits_driver = explorer->options->driver && !explorer->contrast && sieve->cpu != NO_ID;
    if (is_new_cpu)
        sieve->runs = schedule ? schedule->runs : NULL;
    if (!awaits_driver &&
        (explorer->survey->complete || !sieve_needs_survey(sieve, explorer->trace)))
        return true;
    tell_note(explorer, "That needs the whole trace to be read; try again then.");
    return false;
}

/* The same without terms, which mean something only for records. */
static bool parse_pattern(struct explorer *explorer, const char *text, struct sieve *sieve)
{
    struct error error;
    struct pattern *pattern = sieve_pattern(text, &error);
    bool is_good = pattern != NULL;
    pattern_free(pattern);
    sieve->expressions[0] = text_sentence("%s", text);
    if (!is_good)
        tell_error(explorer, &error);
    return is_good;
}

void finder_tell_runaway(struct explorer *explorer)
{
    tell(explorer, ROLE_WARNING, "",
         text_sentence("The pattern takes too many steps; avoid repeats within repeats."));
}

static void stop_searching(struct explorer *explorer)
{
    explorer->finder.is_in_rows = false;
    runner_send(explorer->runners[JOB_SEARCH], NULL);
}

static void give_up(struct explorer *explorer)
{
    finder_hide(explorer);
    pattern_free(explorer->finder.pattern);
    explorer->finder.pattern = NULL;
    finder_tell_runaway(explorer);
}

/* Within the filter, if there is one. */
static bool sieve_of_search(struct explorer *explorer, struct sieve *sieve)
{
    *sieve = explorer->filter.is_set ? explorer->filter.sieve : sieve_of_all();
    return finder_parse(explorer, explorer->finder.text.text, sieve);
}

static void search_records(struct explorer *explorer, struct place from)
{
    struct sieve sieve;
    if (sieve_of_search(explorer, &sieve))
        runner_send(explorer->runners[JOB_SEARCH],
                    quest_errand(explorer->survey, &sieve, explorer->readers[JOB_SEARCH], from,
                                 explorer->finder.step, 1));
}

static void search_records_from_cursor(struct explorer *explorer)
{
    struct finder *finder = &explorer->finder;
    struct place from = explorer->cursor.place;
    bool wraps =
        from.record == UNKNOWN || (finder->missed_step == finder->step && finder->step != 0 &&
                                   cursor_is_at(explorer, &finder->missed_at));
    finder->slot = SLOT_COUNT;
    finder->is_whole = wraps || from.stream == NO_STREAM ||
                       (finder->step == 0 && from.stream == 0 && from.record == 1);
    search_records(explorer, finder->is_whole ? place_nowhere() : from);
}

/* As wide as it was drawn, so that its lines are those on the screen. */
static bool search_prose(struct explorer *explorer, struct prose prose, struct rectangle box)
{
    if (prose_seek(explorer, prose, box.width - 2, explorer->finder.step))
        return true;
    if (!pattern_ran_away(explorer->finder.pattern))
        return false;
    give_up(explorer);
    return true;
}

/* False if the pane is not prose, or has no match. */
static bool search_pane_as_prose(struct explorer *explorer)
{
    enum slot slot = explorer->finder.slot;
    struct prose prose = { pane_in(explorer, slot)->write, scroll_of(explorer, slot) };
    struct rectangle box =
        layout_panes(explorer, explorer->body.width, explorer->body.height).boxes[slot];
    return prose.write && box.width > 0 && search_prose(explorer, prose, box);
}

/* A step of 0 is forwards, from the cursor's own row or record on. */
static void search(struct explorer *explorer, int step)
{
    struct finder *finder = &explorer->finder;
    stop_searching(explorer);
    explorer->message = (struct message){ 0 };
    finder->step = step;
    finder->is_shown = true;
    if (finder->is_on_cover) {
        if (!search_prose(explorer, cover_prose(explorer), explorer->body))
            tell_note(explorer, "No line matches %.300s", finder->text.text);
    } else if (finder->slot == SLOT_COUNT) {
        search_records_from_cursor(explorer);
    } else if (!search_pane_as_prose(explorer)) {
        finder->rows_tried = 0;
        finder->is_in_rows = true;
        finder_refresh(explorer);
    }
}

void finder_begin(struct explorer *explorer, const char *text)
{
    struct finder *finder = &explorer->finder;
    struct sieve sieve = sieve_of_all();
    struct error ignored;
    finder->is_on_cover = explorer->cover != COVER_NONE;
    if (!*text) {
        finder_step(explorer, 1);
        return;
    }
    if (!(finder->is_on_cover ? parse_pattern : finder_parse)(explorer, text, &sieve))
        return;
    finder_hide(explorer);
    pattern_free(finder->pattern);
    finder->pattern = sieve_pattern(sieve.expressions[0].text, &ignored);
    finder->text = text_sentence("%s", text);
    finder->missed_step = 0;
    bool has_terms = strcmp(text, sieve.expressions[0].text) != 0;
    const struct pane *pane = pane_in(explorer, explorer->focus);
    finder->slot = (pane->list || pane->write) && !has_terms ? explorer->focus : SLOT_COUNT;
    search(explorer, 0);
}

void finder_step(struct explorer *explorer, int step)
{
    explorer->finder.is_on_cover = explorer->cover != COVER_NONE;
    if (explorer->finder.pattern)
        search(explorer, step);
    else
        tell_note(explorer, "There is no search to repeat: / starts one.");
}

/* Rows are drawn by the main thread, so it searches them, a moment at a time. */
static void search_rows(struct explorer *explorer)
{
    struct finder *finder = &explorer->finder;
    bool is_list = pane_in(explorer, finder->slot)->list != NULL;
    if (is_list && !arrangement_refresh(explorer, finder->slot))
        return;
    uint64_t count = is_list ? arrangement_count(explorer, finder->slot) : 0;
    uint64_t start = count > 0 ? arrangement_selection(explorer, finder->slot) : 0;
    for (uint64_t start_ms = worker_monotonic_ms(); finder->rows_tried < count;
         finder->rows_tried++) {
        uint64_t distance = finder->rows_tried + (finder->step != 0);
        uint64_t row = (finder->step < 0 ? start + count - distance : start + distance) % count;
        if (list_row_matches(explorer, finder->slot, arrangement_index(explorer, finder->slot, row),
                             finder->pattern)) {
            pane_move(explorer, finder->slot, (struct motion){ MOTION_TO, (int64_t)row });
            finder->is_in_rows = false;
            return;
        }
        if (pattern_ran_away(finder->pattern)) {
            give_up(explorer);
            return;
        }
        if (worker_monotonic_ms() - start_ms >= MOMENT_MS) {
            finder->rows_tried++;
            worker_wake(terminal_wake_fd());
            return;
        }
    }
    finder->is_in_rows = false;
    search_records_from_cursor(explorer);
}

static void take_answer(struct explorer *explorer, const struct quest *quest)
{
    struct finder *finder = &explorer->finder;
    if (quest->hits.count > 0) {
        finder->missed_step = 0;
        cursor_go_to_hit(explorer, &quest->hits.items[0]);
        if (explorer->focus != SLOT_TIMELINE)
            focus_on(explorer, SLOT_RECORDS);
    } else if (quest->end == SEARCH_RUNAWAY) {
        give_up(explorer);
    } else if (finder->step == 0 && !finder->is_whole) {
        finder->is_whole = true;
        search_records(explorer, place_nowhere());
    } else if (finder->step < 0 && !quest->search.course.survey) {
        tell_note(explorer, "No earlier record of this stream matches %.300s", finder->text.text);
    } else if (finder->is_whole && *quest->problem.text) {
        tell(explorer, ROLE_WARNING, "",
             text_sentence("No record that can be read matches %.100s. %.350s", finder->text.text,
                           quest->problem.text));
    } else if (finder->is_whole) {
        tell_note(explorer, "No record matches %.300s", finder->text.text);
    } else {
        finder->missed_at = explorer->cursor.place;
        finder->missed_step = finder->step;
        tell_note(explorer, "No %s record matches %.300s; again goes on from the %s.",
                  finder->step > 0 ? "later" : "earlier", finder->text.text,
                  finder->step > 0 ? "start" : "end");
    }
}

/* The timeline is marked once the search itself has had the cpus. */
static void refresh_sightings(struct explorer *explorer)
{
    struct finder *finder = &explorer->finder;
    struct runner *runner = explorer->runners[JOB_SIGHTINGS];
    struct sieve sieve;
    finder->sightings = finder->sightings ? finder->sightings : runner_take(runner);
    if (finder->is_shown && finder->slot == SLOT_COUNT && finder->has_hit && !finder->sightings &&
        !runner_is_out(runner) && explorer->survey->complete && explorer->traits.has_schedule &&
        sieve_of_search(explorer, &sieve))
        runner_send(runner, sightings_errand(explorer->survey, &sieve, timeline_subject(explorer)));
}

void finder_refresh(struct explorer *explorer)
{
    if (explorer->finder.is_in_rows)
        search_rows(explorer);
    struct quest *quest = runner_take(explorer->runners[JOB_SEARCH]);
    if (quest) {
        explorer->finder.has_hit |= quest->hits.count > 0;
        take_answer(explorer, quest);
        errand_free(&quest->errand);
    }
    refresh_sightings(explorer);
}

bool finder_is_under_way(const struct explorer *explorer)
{
    return explorer->finder.is_in_rows || runner_is_out(explorer->runners[JOB_SEARCH]);
}

void finder_call_off(struct explorer *explorer)
{
    stop_searching(explorer);
    tell_note(explorer, "The search is called off.");
}

void finder_forget_sightings(struct explorer *explorer)
{
    runner_send(explorer->runners[JOB_SIGHTINGS], NULL);
    errand_free((struct errand *)explorer->finder.sightings);
    explorer->finder.sightings = NULL;
}

void finder_hide(struct explorer *explorer)
{
    stop_searching(explorer);
    finder_forget_sightings(explorer);
    explorer->finder.is_shown = explorer->finder.has_hit = false;
}
