#include "search.h"

#include <string.h>

#include "cursor.h"
#include "layout.h"
#include "overlay.h"
#include "panes/sort_filter.h"
#include "terminal.h"
#include "timeline.h"
#include "weft/base/worker.h"
#include "weft/session/match_map.h"
#include "weft/session/search_job.h"

bool search_parse(struct explorer *explorer, const char *text, struct record_filter *record_filter)
{
    struct error error;
    int64_t cpu_before = record_filter->cpu;
    if (!record_filter_parse(text, explorer->snapshot, record_filter, &error)) {
        status_error(explorer, &error);
        return false;
    }
    /* A search within a filter's cpu keeps to the filter's schedule. */
    bool is_new_cpu = record_filter->cpu != cpu_before;
    const struct schedule *schedule = cursor_schedule(explorer);
    bool awaits_driver =
        explorer->options->driver && !explorer->diff_result && record_filter->cpu != NO_ID;
    if (is_new_cpu)
        record_filter->runs = schedule ? schedule->runs : NULL;
    if (!awaits_driver && (explorer->snapshot->complete ||
                           !record_filter_needs_snapshot(record_filter, explorer->trace)))
        return true;
    status_note(explorer, "That needs the whole trace to be read; try again then.");
    return false;
}

/* The same without terms, which mean something only for records. */
static bool parse_pattern(struct explorer *explorer, const char *text,
                          struct record_filter *record_filter)
{
    struct error error;
    struct pattern *pattern = record_filter_pattern(text, &error);
    bool is_good = pattern != NULL;
    pattern_free(pattern);
    record_filter->expressions[0] = str512_printf("%s", text);
    if (!is_good)
        status_error(explorer, &error);
    return is_good;
}

void search_report_match_limit(struct explorer *explorer)
{
    status_show(explorer, ROLE_WARNING, "",
                str512_printf("The pattern takes too many steps; avoid repeats within repeats."));
}

static void stop_searching(struct explorer *explorer)
{
    explorer->search.is_in_rows = false;
    job_runner_submit(explorer->runners[JOB_SEARCH], NULL);
}

static void give_up(struct explorer *explorer)
{
    search_hide(explorer);
    pattern_free(explorer->search.pattern);
    explorer->search.pattern = NULL;
    search_report_match_limit(explorer);
}

/* Within the filter, if there is one. */
static bool filter_of_search(struct explorer *explorer, struct record_filter *record_filter)
{
    *record_filter =
        explorer->filter.is_set ? explorer->filter.record_filter : record_filter_of_all();
    return search_parse(explorer, explorer->search.text.text, record_filter);
}

static void search_records(struct explorer *explorer, struct location from)
{
    struct record_filter record_filter;
    if (filter_of_search(explorer, &record_filter))
        job_runner_submit(explorer->runners[JOB_SEARCH],
                          search_job_new(explorer->snapshot, &record_filter,
                                         explorer->readers[JOB_SEARCH], from, explorer->search.step,
                                         1));
}

static void search_records_from_cursor(struct explorer *explorer)
{
    struct search_state *search = &explorer->search;
    struct location from = explorer->cursor.location;
    bool wraps =
        from.record == UNKNOWN || (search->missed_step == search->step && search->step != 0 &&
                                   cursor_is_at(explorer, &search->missed_at));
    search->slot = SLOT_COUNT;
    search->is_whole = wraps || from.stream == NO_STREAM ||
                       (search->step == 0 && from.stream == 0 && from.record == 1);
    search_records(explorer, search->is_whole ? location_nowhere() : from);
}

/* As wide as it was drawn, so that its lines are those on the screen. */
static bool search_prose(struct explorer *explorer, struct prose prose, struct rectangle box)
{
    if (prose_seek(explorer, prose, box.width - 2, explorer->search.step))
        return true;
    if (!pattern_ran_away(explorer->search.pattern))
        return false;
    give_up(explorer);
    return true;
}

/* False if the pane is not prose, or has no match. */
static bool search_pane_as_prose(struct explorer *explorer)
{
    enum slot slot = explorer->search.slot;
    struct prose prose = { pane_in(explorer, slot)->write, scroll_of(explorer, slot) };
    struct rectangle box =
        layout_panes(explorer, explorer->body.width, explorer->body.height).boxes[slot];
    return prose.write && box.width > 0 && search_prose(explorer, prose, box);
}

/* A step of 0 is forwards, from the cursor's own row or record on. */
static void start_search(struct explorer *explorer, int step)
{
    struct search_state *search = &explorer->search;
    stop_searching(explorer);
    explorer->message = (struct message){ 0 };
    search->step = step;
    search->is_shown = true;
    if (search->is_on_overlay) {
        if (!search_prose(explorer, overlay_prose(explorer), explorer->body))
            status_note(explorer, "No line matches %.300s", search->text.text);
    } else if (search->slot == SLOT_COUNT) {
        search_records_from_cursor(explorer);
    } else if (!search_pane_as_prose(explorer)) {
        search->rows_tried = 0;
        search->is_in_rows = true;
        search_refresh(explorer);
    }
}

void search_begin(struct explorer *explorer, const char *text)
{
    struct search_state *search = &explorer->search;
    struct record_filter record_filter = record_filter_of_all();
    struct error ignored;
    search->is_on_overlay = explorer->overlay != OVERLAY_NONE;
    if (!*text) {
        search_step(explorer, 1);
        return;
    }
    if (!(search->is_on_overlay ? parse_pattern : search_parse)(explorer, text, &record_filter))
        return;
    search_hide(explorer);
    pattern_free(search->pattern);
    search->pattern = record_filter_pattern(record_filter.expressions[0].text, &ignored);
    search->text = str512_printf("%s", text);
    search->missed_step = 0;
    bool has_terms = strcmp(text, record_filter.expressions[0].text) != 0;
    const struct pane *pane = pane_in(explorer, explorer->focus);
    search->slot = (pane->list || pane->write) && !has_terms ? explorer->focus : SLOT_COUNT;
    start_search(explorer, 0);
}

void search_step(struct explorer *explorer, int step)
{
    explorer->search.is_on_overlay = explorer->overlay != OVERLAY_NONE;
    if (explorer->search.pattern)
        start_search(explorer, step);
    else
        status_note(explorer, "There is no search to repeat: / starts one.");
}

/* Rows are drawn by the main thread, so it searches them, a moment at a time. */
static void search_rows(struct explorer *explorer)
{
    struct search_state *search = &explorer->search;
    bool is_list = pane_in(explorer, search->slot)->list != NULL;
    if (is_list && !sort_filter_refresh(explorer, search->slot))
        return;
    uint64_t count = is_list ? sort_filter_count(explorer, search->slot) : 0;
    uint64_t start = count > 0 ? sort_filter_selection(explorer, search->slot) : 0;
    for (uint64_t start_ms = worker_monotonic_ms(); search->rows_tried < count;
         search->rows_tried++) {
        uint64_t distance = search->rows_tried + (search->step != 0);
        uint64_t row = (search->step < 0 ? start + count - distance : start + distance) % count;
        if (list_row_matches(explorer, search->slot, sort_filter_index(explorer, search->slot, row),
                             search->pattern)) {
            pane_move(explorer, search->slot, (struct motion){ MOTION_TO, (int64_t)row });
            search->is_in_rows = false;
            return;
        }
        if (pattern_ran_away(search->pattern)) {
            give_up(explorer);
            return;
        }
        if (worker_monotonic_ms() - start_ms >= MOMENT_MS) {
            search->rows_tried++;
            worker_wake(terminal_wake_fd());
            return;
        }
    }
    search->is_in_rows = false;
    search_records_from_cursor(explorer);
}

static void take_answer(struct explorer *explorer, const struct search_job *search_job)
{
    struct search_state *search = &explorer->search;
    if (search_job->decoded_records.count > 0) {
        search->missed_step = 0;
        cursor_go_to_record(explorer, &search_job->decoded_records.items[0]);
        if (explorer->focus != SLOT_TIMELINE)
            focus_on(explorer, SLOT_RECORDS);
    } else if (search_job->end == SEARCH_RUNAWAY) {
        give_up(explorer);
    } else if (search->step == 0 && !search->is_whole) {
        search->is_whole = true;
        search_records(explorer, location_nowhere());
    } else if (search->step < 0 && !search_job->search.plan.snapshot) {
        status_note(explorer, "No earlier record of this stream matches %.300s", search->text.text);
    } else if (search->is_whole && *search_job->problem.text) {
        status_show(explorer, ROLE_WARNING, "",
                    str512_printf("No record that can be read matches %.100s. %.350s",
                                  search->text.text, search_job->problem.text));
    } else if (search->is_whole) {
        status_note(explorer, "No record matches %.300s", search->text.text);
    } else {
        search->missed_at = explorer->cursor.location;
        search->missed_step = search->step;
        status_note(explorer, "No %s record matches %.300s; again goes on from the %s.",
                    search->step > 0 ? "later" : "earlier", search->text.text,
                    search->step > 0 ? "start" : "end");
    }
}

/* The timeline is marked once the search itself has had the cpus. */
static void refresh_match_map(struct explorer *explorer)
{
    struct search_state *search = &explorer->search;
    struct job_runner *runner = explorer->runners[JOB_MATCH_MAP];
    struct record_filter record_filter;
    search->match_map = search->match_map ? search->match_map : job_runner_take(runner);
    if (search->is_shown && search->slot == SLOT_COUNT && search->has_record &&
        !search->match_map && !job_runner_is_busy(runner) && explorer->snapshot->complete &&
        explorer->traits.has_schedule && filter_of_search(explorer, &record_filter))
        job_runner_submit(runner, match_map_job_new(explorer->snapshot, &record_filter,
                                                    timeline_subject(explorer)));
}

void search_refresh(struct explorer *explorer)
{
    if (explorer->search.is_in_rows)
        search_rows(explorer);
    struct search_job *search_job = job_runner_take(explorer->runners[JOB_SEARCH]);
    if (search_job) {
        explorer->search.has_record |= search_job->decoded_records.count > 0;
        take_answer(explorer, search_job);
        job_free(&search_job->job);
    }
    refresh_match_map(explorer);
}

bool search_is_running(const struct explorer *explorer)
{
    return explorer->search.is_in_rows || job_runner_is_busy(explorer->runners[JOB_SEARCH]);
}

void search_cancel(struct explorer *explorer)
{
    stop_searching(explorer);
    status_note(explorer, "The search is called off.");
}

void search_clear_match_map(struct explorer *explorer)
{
    job_runner_submit(explorer->runners[JOB_MATCH_MAP], NULL);
    job_free((struct job *)explorer->search.match_map);
    explorer->search.match_map = NULL;
}

void search_hide(struct explorer *explorer)
{
    stop_searching(explorer);
    search_clear_match_map(explorer);
    explorer->search.is_shown = explorer->search.has_record = false;
}
