#include "search.h"

#include <stdlib.h>
#include <string.h>

#include "frame.h"
#include "terminal.h"
#include "weft/base/worker.h"
#include "weft/session/jump_job.h"
#include "weft/session/match_map.h"

struct search_state {
    const struct results *results;
    struct cursor *cursor;
    struct panes *panes;
    struct highlight *highlight;
    struct filter *filter;

    struct str512 text;
    int step;
    uint64_t cursor_moves; /* when it started */
    bool is_in_rows;
    uint64_t rows_tried;
    bool is_whole; /* it has started from an end of the trace */
    bool has_record;
    struct location missed_at; /* where the latest search found nothing, */
    int missed_step;           /* and in which direction; or 0 */

    /* A search for a write or a symbol takes the place of one for a pattern. */
    struct job *(*jump_job_new)(const struct jump_request *request); /* NULL for a pattern */
    struct jump_request jump;
    bool awaits_scan;
    bool may_be_command;
    struct location latest_write; /* from there, a search for a write keeps to `jump`'s bytes */

    enum lane_subject map_subject; /* the lanes and the filter that the match map is of */
    uint64_t map_filter_generation;
};

struct search_state *search_new(struct panes *panes, struct filter *filter)
{
    struct search_state *search = memory_zeroed(1, sizeof *search);
    *search = (struct search_state){ .results = panes->results,
                                     .cursor = filter->cursor,
                                     .panes = panes,
                                     .highlight = &panes->highlight,
                                     .filter = filter,
                                     .latest_write = location_nowhere() };
    return search;
}

void search_free(struct search_state *search)
{
    pattern_free(search->highlight->pattern);
    free(search);
}

/* Parses like filter_parse, but without the terms that apply only to records. */
static bool parse_pattern(const struct cursor *cursor, const char *text,
                          struct record_filter *record_filter)
{
    struct error error;
    struct pattern *pattern = record_filter_pattern(text, &error);
    bool is_good = pattern != NULL;
    pattern_free(pattern);
    record_filter->expressions[0] = str512_printf("%s", text);
    if (!is_good)
        status_warn(cursor->status, "%s", error.message);
    return is_good;
}

static void stop_searching(struct search_state *search)
{
    search->is_in_rows = search->awaits_scan = false;
    search->jump_job_new = NULL;
    job_runner_submit(search->results->runners[JOB_SEARCH], NULL);
}

static void stop_at_match_limit(struct search_state *search)
{
    search_hide(search);
    pattern_free(search->highlight->pattern);
    search->highlight->pattern = NULL;
    status_match_limit(search->cursor->status);
}

/* Parses the search within the filter, if there is one. */
static bool filter_of_search(struct search_state *search, struct record_filter *record_filter)
{
    *record_filter = search->filter->record_filter;
    return filter_parse(search->cursor, search->text.text, record_filter);
}

static void search_records(struct search_state *search, struct location from)
{
    const struct results *results = search->results;
    struct record_filter record_filter;
    if (filter_of_search(search, &record_filter))
        job_runner_submit(
            results->runners[JOB_SEARCH],
            filter_search_job(search->filter, &record_filter, JOB_SEARCH, from, search->step, 1));
}

static void search_records_from_cursor(struct search_state *search)
{
    struct location from = search->cursor->location;
    bool wraps =
        from.record == UNKNOWN || (search->missed_step == search->step && search->step != 0 &&
                                   cursor_is_at(search->cursor, &search->missed_at));
    search->highlight->slot = SLOT_COUNT;
    search->is_whole = wraps || from.stream == NO_STREAM ||
                       (search->step == 0 && from.stream == 0 && from.record == 1 &&
                        !filter_is_by_time(search->filter));
    search_records(search, search->is_whole ? location_nowhere() : from);
}

/* Searches wrapped text at the width it is drawn in. Returns false if it is hidden or has no match.
 */
static bool search_prose(struct search_state *search, struct pane *pane, struct rectangle box)
{
    if (!(pane->type->write || pane->type->search) || box.width == 0)
        return false;
    if (pane->type->search ? pane->type->search(pane, search->highlight->pattern, search->step)
                           : wrapped_text_search(pane, box.width - 2, search->step))
        return true;
    if (!pattern_hit_limit(search->highlight->pattern))
        return false;
    stop_at_match_limit(search);
    return true;
}

/* Starts to search. A step of 0 is forwards, from the cursor's own row or record on. */
static void start_search(struct search_state *search, int step)
{
    stop_searching(search);
    status_clear(search->cursor->status);
    search->step = step;
    search->cursor_moves = search->cursor->moves;
    search->highlight->is_shown = true;
    if (search->highlight->is_on_overlay) {
        if (!search_prose(search, search->panes->overlay, search->panes->area))
            status_info(search->cursor->status, "No line matches %s", search->text.text);
    } else if (search->highlight->slot == SLOT_COUNT) {
        search_records_from_cursor(search);
    } else if (!search_prose(search, panes_at(search->panes, search->highlight->slot),
                             layout_panes(search->panes).boxes[search->highlight->slot])) {
        search->rows_tried = 0;
        search->is_in_rows = true;
        search_refresh(search);
    }
}

void search_begin(struct search_state *search, const char *text)
{
    struct record_filter record_filter = record_filter_of_all();
    struct error ignored;
    search->highlight->is_on_overlay = search->panes->overlay != NULL;
    if (!*text) {
        search_step(search, 1);
        return;
    }
    if (!(search->highlight->is_on_overlay ? parse_pattern : filter_parse)(search->cursor, text,
                                                                           &record_filter))
        return;
    search_hide(search);
    pattern_free(search->highlight->pattern);
    search->highlight->pattern = record_filter_pattern(record_filter.expressions[0].text, &ignored);
    search->text = str512_printf("%s", text);
    search->missed_step = 0;
    bool has_terms = strcmp(text, record_filter.expressions[0].text) != 0;
    const struct pane_type *type = panes_at(search->panes, search->panes->focus)->type;
    search->highlight->slot =
        (type->count || type->write) && !has_terms ? search->panes->focus : SLOT_COUNT;
    start_search(search, 0);
}

void search_step(struct search_state *search, int step)
{
    search->highlight->is_on_overlay = search->panes->overlay != NULL;
    if (search->highlight->pattern)
        start_search(search, step);
    else
        status_info(search->cursor->status, "There is no search to repeat: / starts one.");
}

/* Returns the row that a search from `start` tries after so many others. */
static uint64_t row_to_try(const struct search_state *search, uint64_t start, uint64_t tried,
                           uint64_t count)
{
    uint64_t distance = tried + (search->step != 0);
    return (search->step < 0 ? start + count - distance : start + distance) % count;
}

/* Draws the next rows to try, so that one job finds the sites of them all. */
static void want_next_sites(const struct search_state *search, const struct pane *pane,
                            uint64_t start, uint64_t count)
{
    uint64_t start_ms = worker_monotonic_ms();
    for (uint64_t tried = search->rows_tried + 1;
         tried < count && worker_monotonic_ms() - start_ms < TIME_SLICE_MS; tried++)
        list_row_matches(pane, sort_filter_index(pane, row_to_try(search, start, tried, count)),
                         search->highlight->pattern);
}

/* Searches the rows for one time slice. Only the main thread can, since it draws them. */
static void search_rows(struct search_state *search)
{
    struct pane *pane = panes_at(search->panes, search->highlight->slot);
    bool is_list = pane->type->count != NULL;
    if (is_list && (!sort_filter_refresh(pane) || awaits_sites(pane->results)))
        return;
    uint64_t count = is_list ? sort_filter_count(pane) : 0;
    uint64_t start = count > 0 ? sort_filter_selection(pane) : 0;
    for (uint64_t start_ms = worker_monotonic_ms(); search->rows_tried < count;
         search->rows_tried++) {
        uint64_t row = row_to_try(search, start, search->rows_tried, count);
        if (list_row_matches(pane, sort_filter_index(pane, row), search->highlight->pattern)) {
            list_move(pane, (struct motion){ MOTION_TO, (int64_t)row });
            search->is_in_rows = false;
            return;
        }
        if (pattern_hit_limit(search->highlight->pattern)) {
            stop_at_match_limit(search);
            return;
        }
        /* The row lacks its function, so it is tried again once that has come. */
        if (awaits_sites(pane->results)) {
            want_next_sites(search, pane, start, count);
            return;
        }
        if (worker_monotonic_ms() - start_ms >= TIME_SLICE_MS) {
            search->rows_tried++;
            worker_wake(terminal_wake_fd());
            return;
        }
    }
    search->is_in_rows = false;
    search_records_from_cursor(search);
}

static void take_answer(struct search_state *search, const struct search_job *search_job)
{
    if (search_job->decoded_records.count > 0) {
        search->missed_step = 0;
        search->has_record = true;
        cursor_go_to_record(search->cursor, &search_job->decoded_records.items[0]);
        if (search->panes->focus != SLOT_TIMELINE)
            panes_focus(search->panes, SLOT_RECORDS);
    } else if (search_job->has_unknown_name) {
        status_warn(search->cursor->status, "%s", search_job->error.message);
    } else if (search_job->end == SEARCH_MATCH_LIMIT) {
        stop_at_match_limit(search);
    } else if (search->step == 0 && !search->is_whole) {
        search->is_whole = true;
        search_records(search, location_nowhere());
    } else if (search->step < 0 && !search_job->search.plan.snapshot) {
        status_info(search->cursor->status, "No earlier record of this stream matches %s",
                    search->text.text);
    } else if (search->is_whole && *search_job->problem.text) {
        status_warn(search->cursor->status, "No record that can be read matches %s. %s",
                    search->text.text, search_job->problem.text);
    } else if (search->is_whole) {
        status_info(search->cursor->status, "No record%s matches %s",
                    scope_is_whole(search->results->scope) ? "" : " in the scope",
                    search->text.text);
    } else {
        search->missed_at = search->cursor->location;
        search->missed_step = search->step;
        status_info(search->cursor->status, "No %s record matches %s; again goes on from the %s.",
                    search->step > 0 ? "later" : "earlier", search->text.text,
                    search->step > 0 ? "start" : "end");
    }
}

static void submit_jump(struct search_state *search)
{
    const struct results *results = search->results;
    struct jump_request *jump = &search->jump;
    jump->trace = results->trace;
    jump->snapshot = results->snapshot->complete ? results->snapshot : NULL;
    jump->order = filter_time_order(search->filter);
    jump->readers = results->readers[JOB_SEARCH];
    jump->from = search->cursor->location;
    search->awaits_scan = false;
    job_runner_submit(results->runners[JOB_SEARCH], search->jump_job_new(jump));
}

static void start_jump(struct search_state *search,
                       struct job *(*job_new)(const struct jump_request *request))
{
    stop_searching(search);
    status_clear(search->cursor->status);
    search->cursor_moves = search->cursor->moves;
    search->jump_job_new = job_new;
    submit_jump(search);
}

void search_write(struct search_state *search, int step)
{
    search->jump.step = step;
    if (!cursor_is_at(search->cursor, &search->latest_write)) {
        search->jump.has_bytes = false;
        search->latest_write = location_nowhere();
    }
    start_jump(search, write_job_new);
}

void search_symbol(struct search_state *search, const char *name, bool may_be_command)
{
    search->jump = (struct jump_request){ .name = str512_printf("%s", name) };
    search->may_be_command = may_be_command;
    start_jump(search, symbol_job_new);
}

static void take_jump(struct search_state *search, const struct jump_job *jump_job)
{
    struct status *status = search->cursor->status;
    search->awaits_scan = jump_job->outcome == JUMP_NEEDS_SCAN;
    if (search->awaits_scan) {
        status_info(status, "The cursor will go there once the trace is read. Esc stops.");
        return;
    }
    if (jump_job->outcome == JUMP_UNKNOWN_NAME && search->may_be_command) {
        status_info(status, "There is no command \"%s\"; Tab lists them. %s",
                    jump_job->request.name.text, jump_job->message.text);
        return;
    }
    if (jump_job->has_target) {
        cursor_go_to_record(search->cursor, &jump_job->target);
        search->jump = jump_job->request;
        search->latest_write = search->cursor->location;
        if (search->panes->focus != SLOT_TIMELINE)
            panes_focus(search->panes, SLOT_RECORDS);
    }
    status_show(status, jump_job->outcome == JUMP_ANSWERED ? ROLE_NOTE : ROLE_WARNING, "", "%s",
                jump_job->message.text);
}

static void clear_match_map(struct search_state *search)
{
    job_runner_submit(search->results->runners[JOB_MATCH_MAP], NULL);
    job_free((struct job *)search->highlight->match_map);
    search->highlight->match_map = NULL;
}

/* Maps the matches on the timeline, but only once the search itself has had the cpus. */
static void refresh_match_map(struct search_state *search)
{
    struct highlight *highlight = search->highlight;
    const struct results *results = search->results;
    struct job_runner *runner = results->runners[JOB_MATCH_MAP];
    struct record_filter record_filter;
    enum lane_subject subject = shown_lanes(results)->subject;
    if (subject != search->map_subject ||
        search->filter->generation != search->map_filter_generation)
        clear_match_map(search);
    search->map_subject = subject;
    search->map_filter_generation = search->filter->generation;
    highlight->match_map = highlight->match_map ? highlight->match_map : job_runner_take(runner);
    if (highlight->is_shown && highlight->slot == SLOT_COUNT && search->has_record &&
        !highlight->match_map && !job_runner_is_busy(runner) && results->snapshot->complete &&
        trace_has(results->trace, CAP_TIMES) && filter_of_search(search, &record_filter))
        job_runner_submit(runner, match_map_job_new(results->snapshot, &record_filter, subject));
}

static bool has_work(const struct search_state *search)
{
    return search->is_in_rows || search->awaits_scan ||
           job_runner_is_busy(search->results->runners[JOB_SEARCH]);
}

void search_refresh(struct search_state *search)
{
    if (search->cursor_moves != search->cursor->moves && has_work(search))
        stop_searching(search);
    if (search->is_in_rows)
        search_rows(search);
    struct job *job = job_runner_take(search->results->runners[JOB_SEARCH]);
    if (job && search->jump_job_new)
        take_jump(search, (struct jump_job *)job);
    else if (job)
        take_answer(search, (struct search_job *)job);
    job_free(job);
    if (search->jump_job_new && search->awaits_scan && search->results->snapshot->complete)
        submit_jump(search);
    refresh_match_map(search);
}

bool search_is_running(const struct search_state *search)
{
    return search->cursor_moves == search->cursor->moves && has_work(search);
}

unsigned search_progress(const struct search_state *search)
{
    return search->is_in_rows ? 0 : job_runner_progress(search->results->runners[JOB_SEARCH]);
}

void search_cancel(struct search_state *search)
{
    stop_searching(search);
    status_info(search->cursor->status, "The search is cancelled.");
}

void search_hide(struct search_state *search)
{
    stop_searching(search);
    clear_match_map(search);
    search->highlight->is_shown = search->has_record = false;
}
