/* The main loop: take the news, draw, sleep, take the keys. */
#include <stdlib.h>

#include "actions.h"
#include "cursor.h"
#include "finder.h"
#include "frame.h"
#include "jumps.h"
#include "overlay.h"
#include "panes/pane.h"
#include "terminal.h"
#include "timeline.h"

static bool load_theme(struct explorer *explorer, struct error *error)
{
    const struct explorer_options *options = explorer->options;
    const char *refusal = getenv("NO_COLOR");
    bool is_refused = options->color == COLOR_NEVER ||
                      (options->color == COLOR_AUTO && !options->theme && refusal && *refusal);
    const char *name = options->theme ? options->theme : theme_default_name();
    if (!theme_load(&explorer->theme, is_refused || terminal_colours() < 8 ? "mono" : name,
                    terminal_colours(), error))
        return false;
    canvas_use_theme(&explorer->theme);
    return true;
}

static void go_to_start(struct explorer *explorer)
{
    const struct trace *trace = explorer->trace;
    struct place start = place_nowhere();
    for (uint32_t i = 0; i < trace->streams.count; i++) {
        const struct stream *stream = &trace->streams.items[i];
        if (i == 0 || stream->time < start.time)
            start = (struct place){ i, stream->tid, stream->cpu, 1, UNKNOWN, stream->time };
    }
    explorer->retreat = start;
    cursor_go(explorer, start);
}

static void begin(struct explorer *explorer, const struct workspace *workspace)
{
    const struct explorer_options *options = explorer->options;
    pager_favour_this_thread(workspace->means.pager);
    explorer->session = session_start(explorer->trace, workspace, terminal_wake_fd());
    explorer->browser = browser_new(explorer->trace, workspace->reader_bytes, terminal_wake_fd());
    explorer->analysis = session_analysis(explorer->session);
    explorer->survey = explorer->analysis->survey;
    tables_lay_out(explorer);
    go_to_start(explorer);
    focus_on(explorer, options->at || options->first_violation ? SLOT_RECORDS : SLOT_THREADS);
    if (options->driver) {
        explorer->pairing = options->driver;
        session_compare(explorer->session, options->driver);
    }
    if (options->pairing)
        actions_enter_diff_mode(explorer);
    if (options->report)
        explorer->wish = WISH_FIRST_ABSENTEE;
    if (options->at || options->first_violation)
        explorer->wish = options->at ? WISH_POSITION : WISH_FIRST_VIOLATION;
}

/* False if the comparison that the command line asked for cannot be made. */
static bool take_contrast(struct explorer *explorer, const struct contrast *contrast,
                          struct error *error)
{
    if (contrast->comparison && !explorer->contrast) {
        explorer->contrast = contrast;
        explorer->diff = contrast->comparison->diff;
        timeline_follow(explorer);
        if (shows_pairs(explorer)) {
            focus_on(explorer, SLOT_VERDICTS);
            explorer->maximised = true;
        }
    } else if (!contrast->comparison &&
               (explorer->mode == MODE_DIFF || explorer->options->driver)) {
        *error = contrast->error;
        explorer->mode = MODE_EXPLORE;
        tell(explorer, ROLE_WARNING, "no diff", text_sentence("%.500s", error->message));
        return !explorer->options->pairing && !explorer->options->driver;
    }
    return true;
}

static bool take_news(struct explorer *explorer, struct error *error)
{
    const struct contrast *contrast = session_contrast(explorer->session);
    explorer->analysis = session_analysis(explorer->session);
    explorer->survey = explorer->analysis->survey;
    struct excerpt *excerpt = browser_take(explorer->browser);
    if (excerpt) {
        free(explorer->excerpt);
        explorer->excerpt = excerpt;
        explorer->requested = place_nowhere();
        finder_take_answer(explorer);
    }
    overlay_refresh(explorer);
    cursor_refresh(explorer);
    return (!contrast || take_contrast(explorer, contrast, error)) &&
           jump_grant_wish(explorer, error);
}

static bool loop(struct explorer *explorer, struct error *error)
{
    while (!explorer->quitting) {
        if (!take_news(explorer, error))
            return false;
        frame_draw(explorer);
        if (!terminal_wait())
            break;
        /* All waiting keys make one frame, which absorbs key repeat over a slow link. */
        for (struct word key; !explorer->quitting && terminal_read_key(&key);)
            actions_press(explorer, key.text);
    }
    return true;
}

struct explorer_result explorer_run(const struct explorer_options *options,
                                    const struct workspace *workspace, struct error *error)
{
    struct explorer explorer = {
        .options = options,
        .trace = options->trace,
        .requested = place_nowhere(),
        .cursor.time = UNKNOWN,
        .violation = SIZE_MAX,
    };
    if (!terminal_open(error))
        return (struct explorer_result){ .failed = true };
    if (!load_theme(&explorer, error)) {
        terminal_close();
        return (struct explorer_result){ .failed = true };
    }
    begin(&explorer, workspace);
    bool succeeded = loop(&explorer, error);
    terminal_close();

    browser_free(explorer.browser);
    free(explorer.excerpt);
    pattern_free(explorer.finder.pattern);
    tables_clear(&explorer.tables);
    overlay_clear(&explorer.overlay);
    return (struct explorer_result){ .failed = !succeeded,
                                     .abandoned = !session_stop(explorer.session) };
}
