/* The actions, and the table that names them and binds their keys. */
#include <string.h>

#include "explorer_private.h"
#include "jumps.h"

enum {
    MAX_REPEATS = 10000
};

/* The arguments of toggle_overlay and toggle_filter. */
enum {
    HELP,
    STATISTICS,
    ONLY_CPU,
    ONLY_THREAD
};

static int64_t repeated(struct request request)
{
    return (int64_t)max_u64(request.count, 1) * request.argument;
}

static void move(struct explorer *explorer, struct motion motion)
{
    struct pane *pane = panes_focused(&explorer->panes);
    pane->type->move(pane, motion);
}

static void move_rows(struct explorer *explorer, struct request request)
{
    move(explorer, (struct motion){ MOTION_BY, repeated(request) });
}

static void move_half_pages(struct explorer *explorer, struct request request)
{
    int64_t rows = repeated(request) * panes_focused(&explorer->panes)->scroll.height / 2;
    move(explorer, (struct motion){ MOTION_BY, rows != 0 ? rows : request.argument });
}

static void move_to_end(struct explorer *explorer, struct request request)
{
    int64_t end = request.argument < 0 ? 0 : INT64_MAX;
    move(explorer,
         (struct motion){ MOTION_TO, request.count > 0 ? (int64_t)request.count - 1 : end });
}

static void move_to_percent(struct explorer *explorer, struct request request)
{
    move(explorer, (struct motion){ MOTION_TO_PERCENT, (int64_t)request.count });
}

static void pan(struct explorer *explorer, struct request request)
{
    struct pane *records = panes_at(&explorer->panes, SLOT_RECORDS);
    if (trace_has(explorer->results.trace, CAP_TIMES))
        timeline_move_cursor(&explorer->timeline,
                             repeated(request) * (explorer->timeline.zoom.columns / 8 + 1), true);
    else if (records->type->scroll_sideways)
        records->type->scroll_sideways(records, repeated(request) * 20);
}

static void move_columns(struct explorer *explorer, struct request request)
{
    if (!trace_has(explorer->results.trace, CAP_TIMES))
        pan(explorer, request);
    else
        timeline_move_cursor(&explorer->timeline, repeated(request), false);
}

static void zoom(struct explorer *explorer, struct request request)
{
    timeline_zoom(&explorer->timeline, repeated(request));
}

static void cycle_lanes(struct explorer *explorer)
{
    timeline_cycle_lanes(&explorer->results, &explorer->cursor);
}

static void step_violations(struct explorer *explorer, struct request request)
{
    jump_by_violation(&explorer->cursor, request.argument);
    if (explorer->panes.focus != SLOT_FINDINGS &&
        check_count_violations(&explorer->results.analysis->results) > 0)
        panes_focus(&explorer->panes, SLOT_RECORDS);
}

static void step_changes(struct explorer *explorer, struct request request)
{
    for (uint64_t i = 0; i < min_u64(max_u64(request.count, 1), MAX_REPEATS); i++) {
        if (explorer->results.mode == MODE_DIFF)
            jump_by_divergence(&explorer->cursor, request.argument);
        else
            jump_by_migration(&explorer->cursor, request.argument);
    }
}

static void step_windows(struct explorer *explorer, struct request request)
{
    explorer->next_path = jump_by_window(&explorer->cursor, request.argument);
    explorer->quitting = explorer->next_path != NULL;
}

static void step_jump_list(struct explorer *explorer, struct request request)
{
    marks_step_jumps(&explorer->marks, request.argument);
}

static void step_columns(struct explorer *explorer, struct request request)
{
    sort_filter_sort_by_neighbour(panes_focused(&explorer->panes), request.argument);
}

static void reverse_order(struct explorer *explorer)
{
    sort_filter_reverse(panes_focused(&explorer->panes));
}

static void list_marks(struct explorer *explorer)
{
    marks_list(&explorer->marks);
}

static void toggle_range(struct explorer *explorer)
{
    struct range *range = &explorer->timeline.range;
    status_clear(range->cursor->status);
    if (range->cursor->time == UNKNOWN) {
        status_info(range->cursor->status, "The cursor is at no known time.");
    } else if (range->stage == RANGE_OPEN) {
        range->stage = RANGE_FIXED;
        range->end = range->cursor->time;
    } else {
        range->stage = RANGE_OPEN;
        range->anchor = range->cursor->time;
    }
}

static void toggle_filter(struct explorer *explorer, struct request request)
{
    if ((request.argument == ONLY_CPU ? filter_toggle_cpu
                                      : filter_toggle_thread)(&explorer->filter))
        panes_focus(&explorer->panes, SLOT_RECORDS);
}

static void open_prompt(struct explorer *explorer, struct request request)
{
    prompt_open(&explorer->prompt, (char)request.argument);
}

static void toggle_bytes(struct explorer *explorer)
{
    panes_find(&explorer->panes, &records_pane)->shows_bytes ^= true;
    panes_focus(&explorer->panes, SLOT_RECORDS);
}

static void search_again(struct explorer *explorer, struct request request)
{
    search_step(explorer->search, request.argument);
}

static void focus_slot(struct explorer *explorer, struct request request)
{
    panes_focus(&explorer->panes, (enum slot)request.argument);
}

static void focus_neighbour(struct explorer *explorer, struct request request)
{
    enum slot slot = explorer->panes.focus;
    do
        slot = (enum slot)(((int)slot + SLOT_COUNT + request.argument) % SLOT_COUNT);
    while (!panes_at(&explorer->panes, slot));
    panes_focus(&explorer->panes, slot);
}

static void toggle_maximised(struct explorer *explorer)
{
    explorer->panes.maximised = !explorer->panes.maximised;
}

static void open_selection(struct explorer *explorer)
{
    struct report_columns *report = &explorer->results.report_columns;
    struct pane *pane = panes_focused(&explorer->panes);
    const struct thread_ref *thread = cursor_thread(&explorer->cursor);
    if (pane->slot == SLOT_THREADS && explorer->results.mode == MODE_EXPLORE && thread &&
        report_columns_is_missing(report, thread->tid)) {
        if (report_columns_show_missing(report, &explorer->timeline, thread))
            panes_focus(&explorer->panes, SLOT_MARKERS);
        return;
    }
    if (pane->type->count)
        list_move(pane, (struct motion){ MOTION_BY, 0 });
    panes_focus(&explorer->panes, SLOT_RECORDS);
}

static void toggle_overlay(struct explorer *explorer, struct request request)
{
    const struct pane_type *type = request.argument == HELP ? &help_pane : &statistics_pane;
    bool is_shown = panes_focused(&explorer->panes)->type == type;
    panes_set_overlay(&explorer->panes, is_shown ? NULL : type);
}

static void cancel(struct explorer *explorer)
{
    if (explorer->panes.overlay) {
        panes_set_overlay(&explorer->panes, NULL);
    } else if (search_is_running(explorer->search)) {
        search_cancel(explorer->search);
    } else if (cursor_cancel_seek(&explorer->cursor)) {
        status_info(&explorer->status, "The jump is cancelled.");
    } else if (explorer->filter.is_set && explorer->filter.records.count == 0) {
        filter_set(&explorer->filter, "");
    } else {
        search_hide(explorer->search);
        explorer->timeline.range.stage = RANGE_NONE;
        explorer->panes.maximised = false;
        explorer->cursor.pending_jump = PENDING_NONE;
        status_clear(&explorer->status);
    }
}

static void close_or_quit(struct explorer *explorer, struct request request)
{
    explorer->quitting = !explorer->panes.overlay || request.argument;
    panes_set_overlay(&explorer->panes, NULL);
}

static void repaint(struct explorer *explorer)
{
    (void)explorer;
    terminal_forget_screen();
}

#define HINT(text) .hints = { text, text }
#define KEYS(action, defaults) .name = (action), .keys = (defaults)
#define RUN(function, value) .run = (function), .argument = (value)
#define PANE(digit, slot) KEYS("pane-" #digit, #digit), RUN(focus_slot, slot)

const struct action actions[] = {
    { .group = "General",
      KEYS("help", "? F1"),
      .help = "show or close this help",
      HINT("help"),
      RUN(toggle_overlay, HELP),
      .flags = ACTION_ON_OVERLAY },
    { KEYS("close", "q"), .help = "close the help or the statistics, or quit", HINT("quit"),
      .overlay_hint = "close", .run = close_or_quit, .flags = ACTION_ON_OVERLAY },
    { KEYS("quit", "Q F10"), .help = "quit", RUN(close_or_quit, true), .flags = ACTION_ON_OVERLAY },
    { KEYS("cancel", "Esc"),
      .help =
          "close, cancel a search or a jump, or clear what is highlighted and restore the panes",
      .call = cancel, .flags = ACTION_ON_OVERLAY },
    { KEYS("repaint", "^L"), .help = "repaint the screen", .call = repaint,
      .flags = ACTION_ON_OVERLAY },

    { .group = "Finding things",
      KEYS("next-violation", "v"),
      .help = "the first violation, then the next",
      .hints = { "violation" },
      RUN(step_violations, 1),
      .flags = ACTION_JUMPS },
    { KEYS("previous-violation", "V"), .help = "the previous violation", RUN(step_violations, -1),
      .flags = ACTION_JUMPS },
    { KEYS("search", "/ F3"),
      .help = "search the pane's rows, then the records, for a PCRE2 pattern, in any case unless "
              "it has a capital",
      HINT("search"), RUN(open_prompt, '/'), .flags = ACTION_ON_OVERLAY },
    { KEYS("next-match", "n"), .help = "the next match", RUN(search_again, 1),
      .flags = ACTION_JUMPS | ACTION_ON_OVERLAY },
    { KEYS("previous-match", "N"), .help = "the previous match", RUN(search_again, -1),
      .flags = ACTION_JUMPS | ACTION_ON_OVERLAY },
    { KEYS("filter", "& F4"), .help = "show only the rows or records that match; nothing shows all",
      RUN(open_prompt, '&') },
    { KEYS("command", ":"),
      .help = "go to a position such as T165:i1855 or +1.2s, or run a command; Tab completes, Up "
              "recalls",
      HINT("go to"), RUN(open_prompt, ':') },
    { KEYS("other-record", "o"), .help = "the other record that a finding names, and back",
      .on_cursor = jump_to_other_location, .flags = ACTION_JUMPS },
    { KEYS("waker", "W"), .help = "in a kernel capture, who woke the thread for this run",
      .hints = { "waker" }, .hint_needs = CAP_WAKEUPS, .on_cursor = jump_to_waker,
      .needs = CAP_TIMES, .flags = ACTION_JUMPS },
    { KEYS("next-change", "]"),
      .help = "the thread's next migration; in diff mode, the next divergence",
      .hints = { "migration", "next" }, RUN(step_changes, 1), .needs = CAP_TIMES,
      .flags = ACTION_TAKES_COUNT | ACTION_JUMPS },
    { KEYS("previous-change", "["), .help = "the previous one", .hints = { NULL, "previous" },
      RUN(step_changes, -1), .needs = CAP_TIMES, .flags = ACTION_TAKES_COUNT | ACTION_JUMPS },
    { KEYS("next-window", "}"), .help = "the next tracing window", RUN(step_windows, 1),
      .needs = CAP_TIMES, .flags = ACTION_JUMPS },
    { KEYS("previous-window", "{"), .help = "the previous one", RUN(step_windows, -1),
      .needs = CAP_TIMES, .flags = ACTION_JUMPS },
    { KEYS("diff", "D"), .help = "diff mode: the markers against cpu_schedule, or A against B",
      .hints = { "diff", "leave diff" }, .hint_needs = CAP_SECOND_SCHEDULE,
      .call = explorer_toggle_diff, .needs = CAP_TIMES },

    { .group = "Coming back",
      KEYS("mark", "m"),
      .help = "then a letter: set a mark, which is kept for this trace",
      RUN(open_prompt, 'm') },
    { KEYS("go-to-mark", "'"), .help = "then a letter: go to that mark", RUN(open_prompt, '\'') },
    { KEYS("marks", "M"), .help = "list the marks", .call = list_marks },
    { KEYS("back", "^O"), .help = "back to before the latest jump", RUN(step_jump_list, -1) },
    { KEYS("forward", "^N"), .help = "forward again", RUN(step_jump_list, 1) },
    { KEYS("copy", "y"), .help = "copy the command that reopens this position",
      .on_cursor = marks_copy_command },

    { .group = "Panes",
      KEYS("next-pane", "Tab"),
      .help = "the next pane",
      HINT("pane"),
      RUN(focus_neighbour, 1) },
    { KEYS("previous-pane", "S-Tab"), .help = "the previous pane", RUN(focus_neighbour, -1) },
    { PANE(1, SLOT_THREADS), .help = "Threads; in diff mode, Summary" },
    { PANE(2, SLOT_TIMELINE), .help = "the timeline" },
    { PANE(3, SLOT_GAPS), .help = "Gaps; in diff mode, Divergences" },
    { PANE(4, SLOT_MARKERS),
      .help = "the thread's markers or runs; in diff mode, both sides' runs" },
    { PANE(5, SLOT_RECORDS), .help = "Records" },
    { PANE(6, SLOT_FINDINGS), .help = "Findings; in diff mode, Accounts" },
    { KEYS("maximise", "z"), .help = "maximise the pane, or restore it", HINT("maximise"),
      .call = toggle_maximised },
    { KEYS("open", "Enter"),
      .help = "open the selection in Records; on a thread that --with lacks, show when it ran",
      .call = open_selection },
    { KEYS("sort-next", ">"), .help = "sort by the next column", RUN(step_columns, 1) },
    { KEYS("sort-previous", "<"), .help = "sort by the previous column", RUN(step_columns, -1) },
    { KEYS("sort-reverse", "I"), .help = "invert the order", .call = reverse_order },
    { KEYS("statistics", "S"), .help = "statistics of the range, or of the whole trace",
      HINT("statistics"), RUN(toggle_overlay, STATISTICS), .needs = CAP_TIMES,
      .flags = ACTION_ON_OVERLAY },

    { .group = "Records",
      KEYS("bytes", "r"),
      .help = "the record's raw bytes, file and offset",
      .call = toggle_bytes },
    { KEYS("only-cpu", "c"), .help = "all that ran on the cursor's cpu, interleaved; or back",
      RUN(toggle_filter, ONLY_CPU), .needs = CAP_TIMES },
    { KEYS("only-thread", "t"), .help = "only the cursor's thread, wherever it ran; or back",
      RUN(toggle_filter, ONLY_THREAD), .needs = CAP_TIMES },

    { .group = "Timeline, from any pane",
      KEYS("zoom-in", "+ ="),
      .help = "zoom in around the cursor",
      HINT("zoom"),
      RUN(zoom, 1),
      .needs = CAP_TIMES,
      .flags = ACTION_TAKES_COUNT },
    { KEYS("zoom-out", "- _"), .help = "zoom out", RUN(zoom, -1), .needs = CAP_TIMES,
      .flags = ACTION_TAKES_COUNT },
    { KEYS("zoom-all", "0"), .help = "the whole trace", HINT("all"),
      .on_timeline = timeline_zoom_to_whole, .needs = CAP_TIMES },
    { KEYS("pan-left", "h"), .help = "pan left; in a report, scroll left", RUN(pan, -1),
      .flags = ACTION_TAKES_COUNT },
    { KEYS("pan-right", "l"), .help = "pan right", RUN(pan, 1), .flags = ACTION_TAKES_COUNT },
    { KEYS("left", "Left"), .help = "the cursor one column left", RUN(move_columns, -1),
      .flags = ACTION_TAKES_COUNT },
    { KEYS("right", "Right"), .help = "the cursor one column right", RUN(move_columns, 1),
      .flags = ACTION_TAKES_COUNT },
    { KEYS("range", "x"), .help = "start a range at the cursor, or end it there",
      .call = toggle_range, .needs = CAP_TIMES },
    { KEYS("fit", "f"), .help = "zoom to the range", .on_timeline = timeline_zoom_to_range,
      .needs = CAP_TIMES },
    { KEYS("follow", "F"), .help = "follow the cursor's thread from lane to lane, or stop",
      .on_timeline = timeline_toggle_following, .needs = CAP_TIMES },
    { KEYS("lanes", "L"), .help = "lanes by cpu, by thread or by NUMA node", .call = cycle_lanes,
      .needs = CAP_TIMES },

    { .group = "Timeline, while it has the focus",
      KEYS("timeline-in", "w"),
      .help = "zoom in",
      RUN(zoom, 1),
      .flags = ACTION_IN_TIMELINE },
    { KEYS("timeline-out", "s"), .help = "zoom out", RUN(zoom, -1), .flags = ACTION_IN_TIMELINE },
    { KEYS("timeline-left", "a"), .help = "pan left", RUN(pan, -1), .flags = ACTION_IN_TIMELINE },
    { KEYS("timeline-right", "d"), .help = "pan right", RUN(pan, 1), .flags = ACTION_IN_TIMELINE },

    { .group = "Moving in a pane",
      KEYS("down", "j Down"),
      .help = "down a row",
      .overlay_hint = "down",
      RUN(move_rows, 1),
      .flags = ACTION_TAKES_COUNT | ACTION_ON_OVERLAY },
    { KEYS("up", "k Up"), .help = "up a row", .overlay_hint = "up", RUN(move_rows, -1),
      .flags = ACTION_TAKES_COUNT | ACTION_ON_OVERLAY },
    { KEYS("page-down", "Space ^F PgDn"), .help = "down a page", RUN(move_half_pages, 2),
      .flags = ACTION_TAKES_COUNT | ACTION_ON_OVERLAY },
    { KEYS("page-up", "b ^B PgUp"), .help = "up a page", RUN(move_half_pages, -2),
      .flags = ACTION_TAKES_COUNT | ACTION_ON_OVERLAY },
    { KEYS("half-page-down", "^D"), .help = "down half a page", RUN(move_half_pages, 1),
      .flags = ACTION_TAKES_COUNT | ACTION_ON_OVERLAY },
    { KEYS("half-page-up", "^U"), .help = "up half a page", RUN(move_half_pages, -1),
      .flags = ACTION_TAKES_COUNT | ACTION_ON_OVERLAY },
    { KEYS("first", "g Home"), .help = "the first row; after a count, that row",
      RUN(move_to_end, -1), .flags = ACTION_TAKES_COUNT | ACTION_JUMPS | ACTION_ON_OVERLAY },
    { KEYS("last", "G End"), .help = "the last row; after a count, that row", RUN(move_to_end, 1),
      .flags = ACTION_TAKES_COUNT | ACTION_JUMPS | ACTION_ON_OVERLAY },
    { KEYS("percent", "%"), .help = "after a count, that far through the rows",
      RUN(move_to_percent, 0), .flags = ACTION_TAKES_COUNT | ACTION_JUMPS },
};
const size_t action_count = LENGTH(actions);
_Static_assert(LENGTH(actions) <= MAX_ACTIONS, "the settings have keys for each action");

const struct action *action_named(const char *name)
{
    for (size_t i = 0; i < action_count; i++) {
        if (strcmp(actions[i].name, name) == 0)
            return &actions[i];
    }
    return NULL;
}

bool action_is_available(const struct explorer *explorer, const struct action *action)
{
    if (action->needs & ~explorer->results.trace->capabilities)
        return false;
    if (explorer->panes.overlay)
        return action->flags & ACTION_ON_OVERLAY;
    return !(action->flags & ACTION_IN_TIMELINE) || explorer->panes.focus == SLOT_TIMELINE;
}

void action_run(struct explorer *explorer, const struct action *action, uint64_t count)
{
    if ((action->flags & ACTION_JUMPS) && !explorer->panes.overlay)
        marks_add_jump(&explorer->marks);
    if (action->run)
        action->run(explorer, (struct request){ action->argument, count });
    else if (action->call)
        action->call(explorer);
    else if (action->on_cursor)
        action->on_cursor(&explorer->cursor);
    else
        action->on_timeline(&explorer->timeline);
}

const char *action_hint(const struct explorer *explorer, const struct action *action)
{
    if (!action_is_available(explorer, action) ||
        (action->hint_needs & ~explorer->results.trace->capabilities))
        return NULL;
    return explorer->panes.overlay && action->overlay_hint ? action->overlay_hint
                                                           : action->hints[explorer->results.mode];
}
