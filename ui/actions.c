#include "actions.h"

#include <string.h>

#include "clipboard.h"
#include "cursor.h"
#include "diff_mode.h"
#include "filter.h"
#include "grouping.h"
#include "jump_list.h"
#include "jumps.h"
#include "marks.h"
#include "overlay.h"
#include "panes/sort_filter.h"
#include "prompt.h"
#include "range.h"
#include "report_columns.h"
#include "search.h"
#include "terminal.h"
#include "timeline.h"
#include "windows.h"

enum {
    MAX_REPEATS = 10000
};

static int64_t repeated(const struct request *request)
{
    return (int64_t)max_u64(request->count, 1) * request->argument;
}

static struct scroll *focused_scroll(struct explorer *explorer)
{
    return explorer->overlay != OVERLAY_NONE ? &explorer->overlay_scroll
                                             : scroll_of(explorer, explorer->focus);
}

static void move(struct explorer *explorer, struct motion motion)
{
    if (explorer->overlay != OVERLAY_NONE)
        explorer->overlay_scroll.top = motion_target(motion, explorer->overlay_scroll.top, UNKNOWN);
    else
        pane_move(explorer, explorer->focus, motion);
}

static void move_rows(struct explorer *explorer, const struct request *request)
{
    move(explorer, (struct motion){ MOTION_BY, repeated(request) });
}

static void move_half_pages(struct explorer *explorer, const struct request *request)
{
    int64_t rows = repeated(request) * focused_scroll(explorer)->height / 2;
    move(explorer, (struct motion){ MOTION_BY, rows != 0 ? rows : request->argument });
}

static void move_to_end(struct explorer *explorer, const struct request *request)
{
    int64_t end = request->argument < 0 ? 0 : INT64_MAX;
    move(explorer,
         (struct motion){ MOTION_TO, request->count > 0 ? (int64_t)request->count - 1 : end });
}

static void move_to_percent(struct explorer *explorer, const struct request *request)
{
    move(explorer, (struct motion){ MOTION_TO_PERCENT, (int64_t)request->count });
}

static void pan(struct explorer *explorer, const struct request *request)
{
    if (!explorer->traits.has_schedule)
        tables_scroll_sideways(&explorer->tables, repeated(request) * 20);
    else
        timeline_move_cursor(explorer, repeated(request) * (explorer->zoom.columns / 8 + 1), true);
}

static void move_columns(struct explorer *explorer, const struct request *request)
{
    if (!explorer->traits.has_schedule)
        pan(explorer, request);
    else
        timeline_move_cursor(explorer, repeated(request), false);
}

static void zoom(struct explorer *explorer, const struct request *request)
{
    timeline_zoom(explorer, repeated(request));
}

static void zoom_to_whole(struct explorer *explorer)
{
    explorer->zoom.ticks_per_column = 0;
}

static void step_violations(struct explorer *explorer, const struct request *request)
{
    jump_by_violation(explorer, request->argument);
    if (explorer->focus != SLOT_VERDICTS && report_violations(&explorer->analysis->results) > 0)
        focus_on(explorer, SLOT_RECORDS);
}

static void step_changes(struct explorer *explorer, const struct request *request)
{
    for (uint64_t i = 0; i < min_u64(max_u64(request->count, 1), MAX_REPEATS); i++) {
        if (explorer->mode == MODE_DIFF)
            jump_by_divergence(explorer, request->argument);
        else
            jump_by_migration(explorer, request->argument);
    }
}

static void step_windows(struct explorer *explorer, const struct request *request)
{
    windows_step(explorer, request->argument);
}

static void step_jump_list(struct explorer *explorer, const struct request *request)
{
    jump_list_step(explorer, request->argument);
}

static void step_columns(struct explorer *explorer, const struct request *request)
{
    sort_filter_sort_by_neighbour(explorer, request->argument);
}

static void open_prompt(struct explorer *explorer, const struct request *request)
{
    prompt_open(explorer, (char)request->argument);
}

static void toggle_bytes(struct explorer *explorer)
{
    explorer->shows_bytes = !explorer->shows_bytes;
    focus_on(explorer, SLOT_RECORDS);
}

static void search_again(struct explorer *explorer, const struct request *request)
{
    search_step(explorer, request->argument);
}

static void focus_slot(struct explorer *explorer, const struct request *request)
{
    focus_on(explorer, (enum slot)request->argument);
}

static void focus_neighbour(struct explorer *explorer, const struct request *request)
{
    enum slot slot = explorer->focus;
    do
        slot = (enum slot)(((int)slot + SLOT_COUNT + request->argument) % SLOT_COUNT);
    while (!has_slot(explorer, slot));
    focus_on(explorer, slot);
}

static void toggle_maximised(struct explorer *explorer)
{
    explorer->maximised = !explorer->maximised;
}

static void open_selection(struct explorer *explorer)
{
    if (explorer->focus == SLOT_THREADS && report_columns_show_missing_thread(explorer))
        return;
    if (pane_in(explorer, explorer->focus)->list)
        pane_move(explorer, explorer->focus, (struct motion){ MOTION_BY, 0 });
    focus_on(explorer, SLOT_RECORDS);
}

static void toggle_overlay(struct explorer *explorer, const struct request *request)
{
    enum overlay overlay = (enum overlay)request->argument;
    overlay_set(explorer, explorer->overlay == overlay ? OVERLAY_NONE : overlay);
}

static void cancel(struct explorer *explorer)
{
    if (explorer->overlay != OVERLAY_NONE) {
        overlay_set(explorer, OVERLAY_NONE);
    } else if (search_is_running(explorer)) {
        search_cancel(explorer);
    } else if (cursor_call_off_jump(explorer)) {
        status_note(explorer, "The jump is called off.");
    } else if (explorer->filter.is_set && explorer->filter.decoded_records.count == 0) {
        filter_set(explorer, "");
    } else {
        search_hide(explorer);
        explorer->range.stage = RANGE_NONE;
        explorer->maximised = false;
        explorer->pending_jump = PENDING_NONE;
        explorer->message = (struct message){ 0 };
    }
}

static void close_or_quit(struct explorer *explorer, const struct request *request)
{
    explorer->quitting = explorer->overlay == OVERLAY_NONE || request->argument;
    overlay_set(explorer, OVERLAY_NONE);
}

static void repaint(struct explorer *explorer)
{
    (void)explorer;
    terminal_forget_screen();
}

static bool has_wakers(const struct traits *traits)
{
    return traits->has_delays;
}

static bool has_second_schedule(const struct traits *traits)
{
    return traits->has_second_schedule;
}

#define HINT(text) .hints = { text, text }
#define MOTION(function, amount) .run = (function), .argument = (amount), .takes_count = true
#define PANE(digit, slot) \
    .name = "pane-" #digit, .keys = #digit, .run = focus_slot, .argument = (slot)

const struct action actions[] = {
    { .group = "General",
      .name = "help",
      .keys = "? F1",
      .help = "show or close this help",
      HINT("help"),
      .run = toggle_overlay,
      .argument = OVERLAY_HELP,
      .works_on_overlay = true },
    { .name = "close",
      .keys = "q",
      .help = "close the help or the statistics, or quit",
      HINT("quit"),
      .overlay_hint = "close",
      .run = close_or_quit,
      .works_on_overlay = true },
    { .name = "quit",
      .keys = "Q F10",
      .help = "quit",
      .run = close_or_quit,
      .argument = true,
      .works_on_overlay = true },
    { .name = "cancel",
      .keys = "Esc",
      .help =
          "close, call off a search or a jump, or clear what is highlighted and restore the panes",
      .call = cancel,
      .works_on_overlay = true },
    { .name = "repaint",
      .keys = "^L",
      .help = "repaint the screen",
      .call = repaint,
      .works_on_overlay = true },

    { .group = "Finding things",
      .name = "next-violation",
      .keys = "v",
      .help = "the first violation, then the next",
      .hints = { "violation" },
      .run = step_violations,
      .argument = 1,
      .is_jump = true },
    { .name = "previous-violation",
      .keys = "V",
      .help = "the previous violation",
      .run = step_violations,
      .argument = -1,
      .is_jump = true },
    { .name = "search",
      .keys = "/ F3",
      .help = "search the pane's rows, then the records, for a PCRE2 pattern, in any case unless "
              "it has a capital",
      HINT("search"),
      .run = open_prompt,
      .argument = '/',
      .works_on_overlay = true },
    { .name = "next-match",
      .keys = "n",
      .help = "the next match",
      .run = search_again,
      .argument = 1,
      .is_jump = true,
      .works_on_overlay = true },
    { .name = "previous-match",
      .keys = "N",
      .help = "the previous match",
      .run = search_again,
      .argument = -1,
      .is_jump = true,
      .works_on_overlay = true },
    { .name = "filter",
      .keys = "& F4",
      .help = "show only the rows or records that match; nothing shows all",
      .run = open_prompt,
      .argument = '&' },
    { .name = "command",
      .keys = ":",
      .help = "go to a position such as T165:i1855 or +1.2s, or run a command; Tab completes, Up "
              "recalls",
      HINT("go to"),
      .run = open_prompt,
      .argument = ':' },
    { .name = "other-record",
      .keys = "o",
      .help = "the other record that a finding names, and back",
      .call = jump_to_other_location,
      .is_jump = true },
    { .name = "waker",
      .keys = "W",
      .help = "in a kernel capture, who woke the thread for this run",
      .hints = { "waker" },
      .is_of_use = has_wakers,
      .call = jump_to_waker,
      .is_jump = true,
      .needs_schedule = true },
    { .name = "next-change",
      .keys = "]",
      .help = "the thread's next migration; in diff mode, the next divergence",
      .hints = { "migration", "next" },
      MOTION(step_changes, 1),
      .is_jump = true,
      .needs_schedule = true },
    { .name = "previous-change",
      .keys = "[",
      .help = "the previous one",
      .hints = { NULL, "previous" },
      MOTION(step_changes, -1),
      .is_jump = true,
      .needs_schedule = true },
    { .name = "next-window",
      .keys = "}",
      .help = "the next tracing window",
      .run = step_windows,
      .argument = 1,
      .is_jump = true,
      .needs_schedule = true },
    { .name = "previous-window",
      .keys = "{",
      .help = "the previous one",
      .run = step_windows,
      .argument = -1,
      .is_jump = true,
      .needs_schedule = true },
    { .name = "diff",
      .keys = "D",
      .help = "diff mode: the markers against cpu_schedule, or A against B",
      .hints = { "diff", "leave diff" },
      .is_of_use = has_second_schedule,
      .call = diff_mode_toggle,
      .needs_schedule = true },

    { .group = "Coming back",
      .name = "mark",
      .keys = "m",
      .help = "then a letter: set a mark, which is kept for this trace",
      .run = open_prompt,
      .argument = 'm' },
    { .name = "go-to-mark",
      .keys = "'",
      .help = "then a letter: go to that mark",
      .run = open_prompt,
      .argument = '\'' },
    { .name = "marks", .keys = "M", .help = "list the marks", .call = marks_list },
    { .name = "back",
      .keys = "^O",
      .help = "back to before the latest jump",
      .run = step_jump_list,
      .argument = -1 },
    { .name = "forward",
      .keys = "^N",
      .help = "forward again",
      .run = step_jump_list,
      .argument = 1 },
    { .name = "copy",
      .keys = "y",
      .help = "copy the command that reopens this position",
      .call = clipboard_copy_command },

    { .group = "Panes",
      .name = "next-pane",
      .keys = "Tab",
      .help = "the next pane",
      HINT("pane"),
      .run = focus_neighbour,
      .argument = 1 },
    { .name = "previous-pane",
      .keys = "S-Tab",
      .help = "the previous pane",
      .run = focus_neighbour,
      .argument = -1 },
    { PANE(1, SLOT_THREADS), .help = "Threads; in diff mode, Summary" },
    { PANE(2, SLOT_TIMELINE), .help = "the timeline" },
    { PANE(3, SLOT_EVENTS), .help = "Gaps; in diff mode, Divergences" },
    { PANE(4, SLOT_MARKERS),
      .help = "the thread's markers or runs; in diff mode, both sides' runs" },
    { PANE(5, SLOT_RECORDS), .help = "Records" },
    { PANE(6, SLOT_VERDICTS), .help = "Findings; in diff mode, Accounts" },
    { .name = "maximise",
      .keys = "z",
      .help = "maximise the pane, or restore it",
      HINT("maximise"),
      .call = toggle_maximised },
    { .name = "open",
      .keys = "Enter",
      .help = "open the selection in Records; on a thread that --with lacks, show when it ran",
      .call = open_selection },
    { .name = "sort-next",
      .keys = ">",
      .help = "sort by the next column",
      .run = step_columns,
      .argument = 1 },
    { .name = "sort-previous",
      .keys = "<",
      .help = "sort by the previous column",
      .run = step_columns,
      .argument = -1 },
    { .name = "sort-reverse",
      .keys = "I",
      .help = "invert the order",
      .call = sort_filter_reverse },
    { .name = "statistics",
      .keys = "S",
      .help = "statistics of the range, or of the whole trace",
      HINT("statistics"),
      .run = toggle_overlay,
      .argument = OVERLAY_STATISTICS,
      .needs_schedule = true,
      .works_on_overlay = true },

    { .group = "Records",
      .name = "bytes",
      .keys = "r",
      .help = "the record's raw bytes, file and offset",
      .call = toggle_bytes },
    { .name = "only-cpu",
      .keys = "c",
      .help = "all that ran on the cursor's cpu, interleaved; or back",
      .call = filter_toggle_cpu,
      .needs_schedule = true },
    { .name = "only-thread",
      .keys = "t",
      .help = "only the cursor's thread, wherever it ran; or back",
      .call = filter_toggle_thread,
      .needs_schedule = true },

    { .group = "Timeline, from any pane",
      .name = "zoom-in",
      .keys = "+ =",
      .help = "zoom in around the cursor",
      HINT("zoom"),
      MOTION(zoom, 1),
      .needs_schedule = true },
    { .name = "zoom-out",
      .keys = "- _",
      .help = "zoom out",
      MOTION(zoom, -1),
      .needs_schedule = true },
    { .name = "zoom-all",
      .keys = "0",
      .help = "the whole trace",
      HINT("all"),
      .call = zoom_to_whole,
      .needs_schedule = true },
    { .name = "pan-left",
      .keys = "h",
      .help = "pan left; in a report, scroll left",
      MOTION(pan, -1) },
    { .name = "pan-right", .keys = "l", .help = "pan right", MOTION(pan, 1) },
    { .name = "left",
      .keys = "Left",
      .help = "the cursor one column left",
      MOTION(move_columns, -1) },
    { .name = "right",
      .keys = "Right",
      .help = "the cursor one column right",
      MOTION(move_columns, 1) },
    { .name = "range",
      .keys = "x",
      .help = "start a range at the cursor, or end it there",
      .call = range_toggle,
      .needs_schedule = true },
    { .name = "fit",
      .keys = "f",
      .help = "zoom to the range",
      .call = range_fit,
      .needs_schedule = true },
    { .name = "follow",
      .keys = "F",
      .help = "follow the cursor's thread from lane to lane, or stop",
      .call = timeline_toggle_following,
      .needs_schedule = true },
    { .name = "lanes",
      .keys = "L",
      .help = "lanes by cpu, by thread or by NUMA node",
      .call = grouping_cycle,
      .needs_schedule = true },

    { .group = "Timeline, while it has the focus",
      .name = "timeline-in",
      .keys = "w",
      .help = "zoom in",
      .run = zoom,
      .argument = 1,
      .only_in_timeline = true },
    { .name = "timeline-out",
      .keys = "s",
      .help = "zoom out",
      .run = zoom,
      .argument = -1,
      .only_in_timeline = true },
    { .name = "timeline-left",
      .keys = "a",
      .help = "pan left",
      .run = pan,
      .argument = -1,
      .only_in_timeline = true },
    { .name = "timeline-right",
      .keys = "d",
      .help = "pan right",
      .run = pan,
      .argument = 1,
      .only_in_timeline = true },

    { .group = "Moving in a pane",
      .name = "down",
      .keys = "j Down",
      .help = "down a row",
      .overlay_hint = "down",
      MOTION(move_rows, 1),
      .works_on_overlay = true },
    { .name = "up",
      .keys = "k Up",
      .help = "up a row",
      .overlay_hint = "up",
      MOTION(move_rows, -1),
      .works_on_overlay = true },
    { .name = "page-down",
      .keys = "Space ^F PgDn",
      .help = "down a page",
      MOTION(move_half_pages, 2),
      .works_on_overlay = true },
    { .name = "page-up",
      .keys = "b ^B PgUp",
      .help = "up a page",
      MOTION(move_half_pages, -2),
      .works_on_overlay = true },
    { .name = "half-page-down",
      .keys = "^D",
      .help = "down half a page",
      MOTION(move_half_pages, 1),
      .works_on_overlay = true },
    { .name = "half-page-up",
      .keys = "^U",
      .help = "up half a page",
      MOTION(move_half_pages, -1),
      .works_on_overlay = true },
    { .name = "first",
      .keys = "g Home",
      .help = "the first row; after a count, that row",
      MOTION(move_to_end, -1),
      .is_jump = true,
      .works_on_overlay = true },
    { .name = "last",
      .keys = "G End",
      .help = "the last row; after a count, that row",
      MOTION(move_to_end, 1),
      .is_jump = true,
      .works_on_overlay = true },
    { .name = "percent",
      .keys = "%",
      .help = "after a count, that far through the rows",
      MOTION(move_to_percent, 0),
      .is_jump = true },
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
    if (action->needs_schedule && !explorer->traits.has_schedule)
        return false;
    if (explorer->overlay != OVERLAY_NONE)
        return action->works_on_overlay;
    return !action->only_in_timeline || explorer->focus == SLOT_TIMELINE;
}

void action_run(struct explorer *explorer, const struct action *action, struct request request)
{
    request.argument = action->argument;
    if (action->is_jump && explorer->overlay == OVERLAY_NONE)
        jump_list_note(explorer);
    if (action->call)
        action->call(explorer);
    else
        action->run(explorer, &request);
}

const char *action_hint(const struct explorer *explorer, const struct action *action)
{
    if (!action_is_available(explorer, action) ||
        (action->is_of_use && !action->is_of_use(&explorer->traits)))
        return NULL;
    return explorer->overlay != OVERLAY_NONE && action->overlay_hint
               ? action->overlay_hint
               : action->hints[explorer->mode];
}
