/* All that the explorer remembers between keys. It belongs to the main thread.
 *
 * Panes never call each other. They read this, and move the one cursor through cursor.h. */
#ifndef WEFT_UI_STATE_H
#define WEFT_UI_STATE_H

#include "canvas.h"
#include "weft/browser.h"
#include "weft/explain.h"
#include "weft/explorer.h"
#include "weft/session.h"

/* A place on the screen, numbered as its key is. The mode decides which pane is in it. */
enum slot {
    SLOT_THREADS, /* or a diff's summary */

    SLOT_TIMELINE,
    SLOT_EVENTS,  /* gaps, or divergences */
    SLOT_MARKERS, /* or both sides' runs */

    SLOT_RECORDS,
    SLOT_VERDICTS, /* findings, or accounts */
    SLOT_COUNT,
};

enum mode {
    MODE_EXPLORE,
    MODE_DIFF,
    MODE_COUNT,
};

struct cursor {
    struct place place;
    uint64_t slice; /* its row in the survey, or UNKNOWN */
    uint64_t time;  /* on the timeline; it may lie between two timestamps */
    int64_t lane;
    enum side side;
};

struct scroll {
    uint64_t top;
    uint64_t selected;
    int height; /* in rows, as of the last frame */
};

struct zoom {
    uint64_t start;
    uint64_t ticks_per_column; /* 0 shows the whole trace */
    int columns;               /* as of the last frame */
};

/* A jump that has to wait for the scan. Moving the cursor calls it off. */
enum wish {
    WISH_NONE,
    WISH_POSITION,
    WISH_FIRST_VIOLATION,
    WISH_FIRST_DIVERGENCE,
    WISH_FIRST_ABSENTEE,
};

struct message {
    enum role role;
    struct word lead; /* "▲ 1/3" */
    struct sentence text;
};

/* Digits name panes too, so they act at once, and are undone if they turn out to be a count. */
struct digits {
    uint64_t value;
    unsigned length;
    uint64_t typed_ms;
    enum slot focus_before;
    enum slot tab_before;
    struct zoom zoom_before;
};

/* A line that is being typed. */
struct prompt {
    char lead; /* 0 while there is none */
    struct sentence text;
};

struct finder {
    struct sentence expression;
    struct pattern *pattern; /* or NULL */
    bool is_under_way;       /* in the browser */
    int step;
};

/* A report's tables, for a report that is opened alone. */
struct tables {
    struct printout printout;
    size_t *lines;   /* of each record */
    uint64_t line;   /* that was chosen last, */
    uint64_t record; /* and the cursor's record then */
    size_t left;     /* columns that are scrolled out of view */
};

/* The report of --with, set against the threads of the latest analysis. */
struct overlay {
    const struct measurement *report; /* or NULL */
    uint64_t records;                 /* that the survey had by then */
    bool is_final;
    struct explanation explanation;
    struct absentees absentees;
    bool is_same_run;
    bool has_conclusions;
};

struct explorer {
    const struct explorer_options *options;
    const struct trace *trace;
    struct theme theme;
    struct session *session;
    const struct analysis *analysis;
    const struct survey *survey;

    const struct pairing *pairing; /* once a comparison is asked for */
    struct pairing own_pairing;
    const struct contrast *contrast;
    const struct diff *diff; /* once it is ready */

    struct browser *browser;
    struct excerpt *excerpt;
    struct place requested; /* the excerpt on its way; its stream is NO_STREAM if there is none */

    struct cursor cursor;
    struct place retreat; /* where it last was among records that had been read */
    enum wish wish;
    size_t violation; /* the one that `v` showed last, or SIZE_MAX */

    enum mode mode;
    enum slot focus;
    enum slot tab; /* shown under the timeline on a narrow screen */
    bool maximised;
    bool shows_help;
    struct scroll scrolls[MODE_COUNT][SLOT_COUNT];
    struct scroll help_scroll;
    struct zoom zoom;
    struct digits digits;
    struct message message;
    struct prompt prompt;
    struct finder finder;
    struct tables tables;
    struct overlay overlay;
    bool quitting;
};

static inline struct scroll *scroll_of(struct explorer *explorer, enum slot slot)
{
    return &explorer->scrolls[explorer->mode][slot];
}

/* Two different runs have no diff. */
static inline bool shows_pairs(const struct explorer *explorer)
{
    return explorer->mode == MODE_DIFF && explorer->contrast && !explorer->diff;
}

/* The schedule that the Cores pane shows in place of the trace's own, or NULL. */
static inline const struct schedule *driving_schedule(const struct explorer *explorer)
{
    return explorer->options->driver && explorer->diff ? explorer->diff->sides[SIDE_B] : NULL;
}

/* Without a schedule there are only records and findings. */
static inline bool has_slot(const struct explorer *explorer, enum slot slot)
{
    return slot >= SLOT_RECORDS || !trace_is_flat(explorer->trace);
}

static inline void focus_on(struct explorer *explorer, enum slot slot)
{
    if (!has_slot(explorer, slot))
        slot = SLOT_RECORDS;
    explorer->focus = slot;
    if (slot != SLOT_TIMELINE)
        explorer->tab = slot;
}

/* Shows a message until the cursor next moves. */
static inline void tell(struct explorer *explorer, enum role role, const char *lead,
                        struct sentence text)
{
    explorer->message = (struct message){ role, text_word("%s", lead), text };
}

static inline enum role severity_role(enum severity severity)
{
    static const enum role roles[] = { ROLE_ERROR, ROLE_WARNING, ROLE_NOTE };
    return roles[severity];
}

#endif
