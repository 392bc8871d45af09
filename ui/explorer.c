/* The main loop: take the news, draw, sleep, take the keys. */
#include <limits.h>
#include <stdlib.h>

#include "all_gaps.h"
#include "cursor.h"
#include "diff_mode.h"
#include "filter.h"
#include "frame.h"
#include "grouping.h"
#include "keys.h"
#include "mouse.h"
#include "panes/sort_filter.h"
#include "pending_jump.h"
#include "range.h"
#include "report_columns.h"
#include "search.h"
#include "terminal.h"

static bool load_theme(struct explorer *explorer, struct error *error)
{
    const struct explorer_options *options = explorer->options;
    bool is_refused =
        options->color == COLOR_NEVER ||
        (options->color == COLOR_AUTO && !options->theme && color_is_refused_by_environment());
    const char *usual =
        *explorer->settings.theme.text ? explorer->settings.theme.text : theme_default_name();
    const char *name = options->theme ? options->theme : usual;
    if (!theme_load(&explorer->theme, is_refused || terminal_colours() < 8 ? "mono" : name,
                    terminal_colours(), error))
        return false;
    canvas_use_theme(&explorer->theme);
    return true;
}

static void go_to_start(struct explorer *explorer)
{
    const struct trace *trace = explorer->trace;
    struct location start = location_nowhere();
    for (uint32_t i = 0; i < trace->streams.count; i++) {
        const struct stream *stream = &trace->streams.items[i];
        if (i == 0 || stream->time < start.time)
            start = (struct location){ i, stream->tid, stream->cpu, 1, UNKNOWN, stream->time };
    }
    explorer->last_good_location = start;
    cursor_go(explorer, start);
}

static void begin(struct explorer *explorer, const struct workspace *workspace)
{
    const struct explorer_options *options = explorer->options;
    pager_favour_this_thread(workspace->scan_config.pager);
    explorer->session = session_start(explorer->trace, workspace, terminal_wake_fd());
    for (enum job_slot job_slot = 0; job_slot < JOB_SLOT_COUNT; job_slot++)
        explorer->runners[job_slot] = job_runner_new(terminal_wake_fd());
    /* Browsing has the most use for seek points. */
    for (enum job_slot job_slot = 0; job_slot < READING_JOBS; job_slot++)
        explorer->readers[job_slot] = readers_new(
            explorer->trace, workspace->reader_bytes / (job_slot == JOB_RECORD_WINDOW ? 2 : 4));
    explorer->analysis = session_analysis(explorer->session);
    explorer->snapshot = explorer->analysis->snapshot;
    tables_lay_out(explorer);
    go_to_start(explorer);
    focus_on(explorer, options->at || options->first_violation ? SLOT_RECORDS : SLOT_THREADS);
    if (options->driver) {
        explorer->inputs = options->driver;
        session_compare(explorer->session, options->driver);
    }
    if (options->inputs)
        diff_mode_enter(explorer);
    if (options->report)
        explorer->pending_jump = PENDING_FIRST_MISSING_THREAD;
    if (options->at)
        explorer->wished = *options->at;
    if (options->at || options->first_violation)
        explorer->pending_jump = options->at ? PENDING_POSITION : PENDING_FIRST_VIOLATION;
}

static bool take_results(struct explorer *explorer, struct error *error)
{
    const struct diff_result *diff_result = session_diff_result(explorer->session);
    const struct analysis *analysis = session_analysis(explorer->session);
    explorer->generation += analysis != explorer->analysis;
    explorer->analysis = analysis;
    explorer->snapshot = analysis->snapshot;
    report_columns_refresh(explorer);
    cursor_refresh(explorer);
    if ((diff_result && !diff_mode_take_diff_result(explorer, diff_result, error)) ||
        !pending_jump_try(explorer, error))
        return false;
    grouping_refresh(explorer);
    search_refresh(explorer);
    filter_refresh(explorer);
    range_refresh(explorer);
    all_gaps_refresh(explorer);
    return true;
}

/* Ctrl-C ends what is under way, before it ends weft. */
static bool takes_interrupt(struct explorer *explorer)
{
    if ((!explorer->prompt.lead && !search_is_running(explorer)) || !terminal_absorb_interrupt())
        return false;
    explorer->prompt.lead = '\0';
    if (search_is_running(explorer))
        search_cancel(explorer);
    return true;
}

static bool loop(struct explorer *explorer, struct error *error)
{
    while (!explorer->quitting) {
        if (!take_results(explorer, error))
            return false;
        frame_draw(explorer);
        if (!terminal_wait() && !takes_interrupt(explorer))
            break;
        /* All waiting keys make one frame, which absorbs key repeat over a slow link. */
        for (struct input input; !explorer->quitting && input_read(&input);) {
            if (*input.key.text)
                keys_press(explorer, input.key.text);
            else
                mouse_take(explorer, input.mouse);
        }
    }
    return true;
}

/* False if something is still at work, and so nothing may be freed. */
static bool end(struct explorer *explorer)
{
    enum {
        QUITTING_PATIENCE_MS = 250
    };
    /* Only a process that is about to exit can leave work behind. */
    unsigned patience_ms = explorer->next_path ? UINT_MAX : QUITTING_PATIENCE_MS;
    bool is_stopped = true;
    search_hide(explorer);
    for (enum job_slot job_slot = 0; job_slot < JOB_SLOT_COUNT; job_slot++)
        is_stopped &= job_runner_stop(explorer->runners[job_slot], patience_ms);
    if (!is_stopped)
        return false;
    for (enum job_slot job_slot = 0; job_slot < READING_JOBS; job_slot++)
        readers_free(explorer->readers[job_slot]);
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        for (enum slot slot = 0; slot < SLOT_COUNT; slot++)
            sort_filter_clear(&explorer->arrangements[mode][slot]);
    }
    job_free((struct job *)explorer->record_window);
    job_free((struct job *)explorer->range.statistics_job);
    job_free((struct job *)explorer->gap_listing);
    lanes_free(explorer->chosen_lanes);
    pattern_free(explorer->search.pattern);
    free(explorer->filter.decoded_records.items);
    names_clear(&explorer->history);
    tables_clear(&explorer->tables);
    report_columns_clear(&explorer->report_columns);
    return session_stop(explorer->session, patience_ms);
}

struct explorer_result explorer_run(const struct explorer_options *options,
                                    const struct workspace *workspace, struct error *error)
{
    struct explorer explorer = {
        .options = options,
        .trace = options->trace,
        .traits = traits_of(options->trace),
        .requested = location_nowhere(),
        .cursor.time = UNKNOWN,
        .violation = SIZE_MAX,
        .followed_tid = NO_ID,
        .search.slot = SLOT_COUNT,
    };
    if (!settings_load(&explorer.settings, error) ||
        !terminal_open(explorer.settings.uses_mouse, error))
        return (struct explorer_result){ .failed = true };
    if (!load_theme(&explorer, error)) {
        terminal_close();
        return (struct explorer_result){ .failed = true };
    }
    begin(&explorer, workspace);
    bool succeeded = loop(&explorer, error);
    terminal_close();
    return (struct explorer_result){ !succeeded, !end(&explorer), explorer.next_path };
}
