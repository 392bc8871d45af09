#include "actions.h"

#include <string.h>

#include "cursor.h"
#include "finder.h"
#include "jumps.h"
#include "overlay.h"
#include "panes/pane.h"
#include "prompt.h"
#include "terminal.h"
#include "timeline.h"
#include "weft/worker.h"

enum {
    COUNT_PAUSE_MS = 1000, /* after this long, a digit starts afresh */
    MOST_REPEATS = 10000,
};

static int64_t repeated(const struct request *request)
{
    return (int64_t)greater(request->count, 1) * request->argument;
}

static struct scroll *focused_scroll(struct explorer *explorer)
{
    return explorer->shows_help ? &explorer->help_scroll : scroll_of(explorer, explorer->focus);
}

static void move(struct explorer *explorer, struct motion motion)
{
    if (explorer->shows_help)
        explorer->help_scroll.top = motion_target(motion, explorer->help_scroll.top, UNKNOWN);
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
    if (trace_is_flat(explorer->trace))
        tables_scroll_sideways(&explorer->tables, repeated(request) * 20);
    else
        timeline_move_cursor(explorer, repeated(request) * (explorer->zoom.columns / 8 + 1), true);
}

static void move_columns(struct explorer *explorer, const struct request *request)
{
    if (trace_is_flat(explorer->trace))
        pan(explorer, request);
    else
        timeline_move_cursor(explorer, repeated(request), false);
}

static void zoom(struct explorer *explorer, const struct request *request)
{
    timeline_zoom(explorer, repeated(request));
}

static void zoom_to_whole(struct explorer *explorer, const struct request *request)
{
    (void)request;
    explorer->zoom.ticks_per_column = 0;
}

static void step_violations(struct explorer *explorer, const struct request *request)
{
    jump_by_violation(explorer, request->argument);
    if (explorer->focus != SLOT_VERDICTS && report_violations(&explorer->analysis->report) > 0)
        focus_on(explorer, SLOT_RECORDS);
}

static void step_changes(struct explorer *explorer, const struct request *request)
{
    for (uint64_t i = 0; i < lesser(greater(request->count, 1), MOST_REPEATS); i++) {
        if (explorer->mode == MODE_DIFF)
            jump_by_divergence(explorer, request->argument);
        else
            jump_by_migration(explorer, request->argument);
    }
}

static void show_other_place(struct explorer *explorer, const struct request *request)
{
    (void)request;
    jump_to_other_place(explorer);
}

static void show_waker(struct explorer *explorer, const struct request *request)
{
    (void)request;
    jump_to_waker(explorer);
}

static void begin_search(struct explorer *explorer, const struct request *request)
{
    (void)request;
    explorer->prompt = (struct prompt){ .lead = '/' };
}

static void search_again(struct explorer *explorer, const struct request *request)
{
    finder_step(explorer, request->argument);
}

static void focus_by_number(struct explorer *explorer, const struct request *request)
{
    focus_on(explorer, (enum slot)(request->key[0] - '1'));
}

static void focus_neighbour(struct explorer *explorer, const struct request *request)
{
    enum slot slot = explorer->focus;
    do
        slot = (enum slot)(((int)slot + SLOT_COUNT + request->argument) % SLOT_COUNT);
    while (!has_slot(explorer, slot));
    focus_on(explorer, slot);
}

static void toggle_maximised(struct explorer *explorer, const struct request *request)
{
    (void)request;
    explorer->maximised = !explorer->maximised;
}

static void open_selection(struct explorer *explorer, const struct request *request)
{
    (void)request;
    if (explorer->focus == SLOT_THREADS && overlay_show_absentee(explorer))
        return;
    if (pane_in(explorer, explorer->focus)->list)
        pane_move(explorer, explorer->focus, (struct motion){ MOTION_BY, 0 });
    focus_on(explorer, SLOT_RECORDS);
}

void actions_enter_diff_mode(struct explorer *explorer)
{
    struct error error;
    if (!explorer->pairing) {
        if (!explorer->options->pairing &&
            !pairing_within(&explorer->own_pairing, explorer->trace, &error)) {
            tell(explorer, ROLE_WARNING, "no diff", text_sentence("%.500s", error.message));
            return;
        }
        explorer->pairing =
            explorer->options->pairing ? explorer->options->pairing : &explorer->own_pairing;
        explorer->wish = WISH_FIRST_DIVERGENCE;
        session_compare(explorer->session, explorer->pairing);
    }
    explorer->mode = MODE_DIFF;
    focus_on(explorer, SLOT_EVENTS);
}

static void toggle_diff_mode(struct explorer *explorer, const struct request *request)
{
    (void)request;
    explorer->message = (struct message){ 0 };
    explorer->wish = WISH_NONE;
    if (explorer->mode == MODE_DIFF)
        explorer->mode = MODE_EXPLORE;
    else
        actions_enter_diff_mode(explorer);
    timeline_follow(explorer);
}

static void toggle_help(struct explorer *explorer, const struct request *request)
{
    (void)request;
    explorer->shows_help = !explorer->shows_help;
}

static void cancel(struct explorer *explorer, const struct request *request)
{
    (void)request;
    if (!explorer->shows_help && finder_call_off(explorer)) {
        tell(explorer, ROLE_NOTE, "", text_sentence("The search is called off."));
    } else if (!explorer->shows_help && cursor_call_off_jump(explorer)) {
        tell(explorer, ROLE_NOTE, "", text_sentence("The jump is called off."));
    } else if (!explorer->shows_help) {
        explorer->maximised = false;
        explorer->wish = WISH_NONE;
        explorer->message = (struct message){ 0 };
    }
    explorer->shows_help = false;
}

static void close_or_quit(struct explorer *explorer, const struct request *request)
{
    explorer->quitting = !explorer->shows_help || request->argument;
    explorer->shows_help = false;
}

static void repaint(struct explorer *explorer, const struct request *request)
{
    (void)explorer;
    (void)request;
    terminal_forget_screen();
}

#define HINT(text) .hints = { text, text }
#define MOTION(function, amount) .run = (function), .argument = (amount), .takes_count = true

const struct action actions[] = {
    { .group = "General",
      .keys = "? F1",
      .help = "show or close this help",
      HINT("help"),
      .run = toggle_help,
      .works_in_help = true },
    { .keys = "q",
      .help = "close the help, or quit",
      HINT("quit"),
      .run = close_or_quit,
      .works_in_help = true },
    { .keys = "Q F10",
      .help = "quit",
      .run = close_or_quit,
      .argument = true,
      .works_in_help = true },
    { .keys = "Esc",
      .help = "close, restore the panes, or call off a long jump",
      .run = cancel,
      .works_in_help = true },
    { .keys = "^L", .help = "repaint the screen", .run = repaint, .works_in_help = true },

    { .group = "Finding things",
      .keys = "v",
      .help = "the first violation, then the next",
      .hints = { "violation" },
      .run = step_violations,
      .argument = 1 },
    { .keys = "V", .help = "the previous violation", .run = step_violations, .argument = -1 },
    { .keys = "/ F3",
      .help = "search the records for a PCRE2 pattern, in any case unless it has a capital",
      HINT("search"),
      .run = begin_search },
    { .keys = "n", .help = "the next match", .run = search_again, .argument = 1 },
    { .keys = "N", .help = "the previous match", .run = search_again, .argument = -1 },
    { .keys = "o",
      .help = "the other record that a finding names, and back",
      .run = show_other_place },
    { .keys = "W",
      .help = "in a kernel capture, who woke the thread for this run",
      .hints = { "waker" },
      .run = show_waker,
      .needs_schedule = true },
    { .keys = "]",
      .help = "the thread's next migration; in diff mode, the next divergence",
      .hints = { "migration", "next" },
      MOTION(step_changes, 1),
      .needs_schedule = true },
    { .keys = "[",
      .help = "the previous one",
      .hints = { NULL, "previous" },
      MOTION(step_changes, -1),
      .needs_schedule = true },
    { .keys = "D",
      .help = "diff mode: the markers against cpu_schedule, or A against B",
      .hints = { "diff", "leave diff" },
      .run = toggle_diff_mode,
      .needs_schedule = true },

    { .group = "Panes",
      .keys = "Tab",
      .help = "the next pane",
      HINT("pane"),
      .run = focus_neighbour,
      .argument = 1 },
    { .keys = "S-Tab", .help = "the previous pane", .run = focus_neighbour, .argument = -1 },
    { .keys = "1 2 3 4 5 6", .help = "that pane", .run = focus_by_number },
    { .keys = "z",
      .help = "maximise the pane, or restore it",
      HINT("maximise"),
      .run = toggle_maximised },
    { .keys = "Enter",
      .help = "open the selection in Records; on a thread that --with lacks, show when it ran",
      .run = open_selection },

    { .group = "Timeline, from any pane",
      .keys = "+ =",
      .help = "zoom in around the cursor",
      HINT("zoom"),
      MOTION(zoom, 1),
      .needs_schedule = true },
    { .keys = "- _", .help = "zoom out", MOTION(zoom, -1), .needs_schedule = true },
    { .keys = "0",
      .help = "the whole trace",
      HINT("all"),
      .run = zoom_to_whole,
      .needs_schedule = true },
    { .keys = "h", .help = "pan left; in a report, scroll left", MOTION(pan, -1) },
    { .keys = "l", .help = "pan right", MOTION(pan, 1) },
    { .keys = "Left", .help = "the cursor one column left", MOTION(move_columns, -1) },
    { .keys = "Right", .help = "the cursor one column right", MOTION(move_columns, 1) },

    { .group = "Timeline, while it has the focus",
      .keys = "w",
      .help = "zoom in",
      MOTION(zoom, 1),
      .only_in_timeline = true },
    { .keys = "s", .help = "zoom out", MOTION(zoom, -1), .only_in_timeline = true },
    { .keys = "a", .help = "pan left", MOTION(pan, -1), .only_in_timeline = true },
    { .keys = "d", .help = "pan right", MOTION(pan, 1), .only_in_timeline = true },

    { .group = "Moving in a pane",
      .keys = "j Down",
      .help = "down a row",
      MOTION(move_rows, 1),
      .works_in_help = true },
    { .keys = "k Up", .help = "up a row", MOTION(move_rows, -1), .works_in_help = true },
    { .keys = "Space ^F PgDn",
      .help = "down a page",
      MOTION(move_half_pages, 2),
      .works_in_help = true },
    { .keys = "b ^B PgUp",
      .help = "up a page",
      MOTION(move_half_pages, -2),
      .works_in_help = true },
    { .keys = "^D", .help = "down half a page", MOTION(move_half_pages, 1), .works_in_help = true },
    { .keys = "^U", .help = "up half a page", MOTION(move_half_pages, -1), .works_in_help = true },
    { .keys = "g Home",
      .help = "the first row; after a count, that row",
      MOTION(move_to_end, -1),
      .works_in_help = true },
    { .keys = "G End",
      .help = "the last row; after a count, that row",
      MOTION(move_to_end, 1),
      .works_in_help = true },
    { .keys = "%", .help = "after a count, that far through the rows", MOTION(move_to_percent, 0) },
};
const size_t action_count = LENGTH(actions);

static bool is_available(const struct explorer *explorer, const struct action *action)
{
    if (explorer->shows_help)
        return action->works_in_help;
    if (action->needs_schedule && trace_is_flat(explorer->trace))
        return false;
    return !action->only_in_timeline || explorer->focus == SLOT_TIMELINE;
}

const char *action_hint(const struct explorer *explorer, const struct action *action)
{
    if (action->run == (trace_is_capture(explorer->trace) ? toggle_diff_mode : show_waker))
        return NULL;
    if (explorer->shows_help && action->run == close_or_quit)
        return action->hints[explorer->mode] ? "close" : NULL;
    if (explorer->shows_help && action->run == move_rows)
        return action->argument > 0 ? "down" : "up";
    return is_available(explorer, action) ? action->hints[explorer->mode] : NULL;
}

static const struct action *action_for(const struct explorer *explorer, const char *key)
{
    struct word wanted = text_word(" %s ", key);
    for (size_t i = 0; i < action_count; i++) {
        if (strstr(text_word(" %s ", actions[i].keys).text, wanted.text) &&
            is_available(explorer, &actions[i]))
            return &actions[i];
    }
    return NULL;
}

static void note_digit(struct explorer *explorer, unsigned digit)
{
    struct digits *digits = &explorer->digits;
    uint64_t now_ms = worker_monotonic_ms();
    if (digits->length == 0 || now_ms - digits->typed_ms > COUNT_PAUSE_MS)
        *digits = (struct digits){ .focus_before = explorer->focus,
                                   .tab_before = explorer->tab,
                                   .zoom_before = explorer->zoom };
    digits->value = lesser(digits->value * 10 + digit, UINT64_C(1) << 48);
    digits->length++;
    digits->typed_ms = now_ms;
}

/* A lone digit that is a key of its own, from 0 to 6, is that key. Anything longer is a count. */
static uint64_t take_count(struct explorer *explorer)
{
    const struct digits *digits = &explorer->digits;
    if (digits->length == 0 || (digits->length == 1 && digits->value <= SLOT_COUNT))
        return 0;
    explorer->focus = digits->focus_before;
    explorer->tab = digits->tab_before;
    explorer->zoom = digits->zoom_before;
    return digits->value;
}

void actions_press(struct explorer *explorer, const char *key)
{
    if (explorer->prompt.lead) {
        if (prompt_press(&explorer->prompt, key))
            finder_begin(explorer, explorer->prompt.text.text);
        return;
    }
    const struct action *action = action_for(explorer, key);
    struct request request = { .key = key, .argument = action ? action->argument : 0 };
    if (key[0] >= '0' && key[0] <= '9') {
        note_digit(explorer, (unsigned)(key[0] - '0'));
    } else {
        if (action && action->takes_count && !action->only_in_timeline)
            request.count = take_count(explorer);
        explorer->digits.length = 0;
    }
    if (action)
        action->run(explorer, &request);
}
