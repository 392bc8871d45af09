/* All that the explorer remembers between keys. It belongs to the main thread.
 *
 * Panes never call each other. They read this, and move the one cursor through cursor.h. */
#ifndef WEFT_UI_STATE_H
#define WEFT_UI_STATE_H

#include "canvas.h"
#include "settings.h"
#include "weft/excerpt.h"
#include "weft/explain.h"
#include "weft/explorer.h"
#include "weft/path.h"
#include "weft/session.h"
#include "weft/traits.h"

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

/* What covers the panes. */
enum cover {
    COVER_NONE,
    COVER_HELP,
    COVER_STATISTICS,
};

/* Each has a runner, so that none waits for another. */
enum job {
    JOB_EXCERPT,
    JOB_SEARCH,
    JOB_FILTER,
    READING_JOBS,
    JOB_SIGHTINGS = READING_JOBS,
    JOB_LANES,
    JOB_STATISTICS,
    JOB_SORT,
    JOB_GAPS,
    JOB_COUNT,
};

struct cursor {
    struct place place;
    uint64_t slice; /* its row in the survey, or UNKNOWN */
    uint64_t time;  /* on the timeline; it may lie between two timestamps */
    int64_t lane;
    enum side side;
    bool is_beside_work; /* the lane is empty at that time, and the place is only the nearest */
};

struct scroll {
    uint64_t top;
    uint64_t selected;
    int height;  /* in rows, as of the last frame */
    int first_y; /* likewise, beneath the heading */
};

struct zoom {
    uint64_t start;
    uint64_t ticks_per_column; /* 0 shows the whole trace */
    int columns;               /* as of the last frame */
};

/* A jump that has to wait for the scan. Moving the cursor calls it off. */
enum wish {
    WISH_NONE,
    WISH_POSITION, /* from the command line */
    WISH_TYPED_POSITION,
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
    char lead; /* the default key that opens it; 0 while there is none */
    struct sentence text;
    size_t after_caret;    /* bytes of it */
    struct sentence draft; /* what was typed before an older line was recalled */
    size_t recalled;       /* its place in the history, or the count of that */
};

struct finder {
    struct sentence text;
    struct pattern *pattern; /* or NULL */
    enum slot slot;          /* whose rows are searched; SLOT_COUNT for the records */
    int step;
    bool is_shown;
    bool is_on_cover; /* and not in the panes */
    bool is_in_rows;
    uint64_t rows_tried;
    bool is_whole; /* this search has started from an end of the trace */
    bool has_hit;
    struct place missed_at;      /* where the latest search found nothing, */
    int missed_step;             /* and which way; or 0 */
    struct sightings *sightings; /* or NULL */
};

struct filter {
    bool is_set;
    struct sentence text;
    struct sieve sieve;
    struct hits hits;   /* that follow each other */
    size_t next;        /* the first that is not before the cursor */
    uint64_t first_row; /* a number for the first, so that scrolling outlasts a change of hits */
    bool has_first, has_last;
    struct place anchor;   /* from which the first hits are sought */
    struct place followed; /* the cursor, as of `next` */
    bool had_survey;
    bool takes_cursor; /* to the first hit that comes */
};

struct column {
    const char *name; /* as in the heading */
    bool is_amount;   /* so the greatest comes first */
};

/* A list's filter and order. panes/arrangement.h works on it. */
struct arrangement {
    const struct list *list;
    const struct column *column; /* or NULL */
    bool is_descending;
    struct pattern *pattern; /* or NULL */
    struct word expression;
    struct table *rows; /* NULL if it has neither, or they are out of date */
    enum {
        ARRANGEMENT_GATHERING,
        ARRANGEMENT_SORTING,
        ARRANGEMENT_READY,
    } stage;
    uint64_t gathered;
    uint64_t edition;
    uint64_t news; /* the explorer's, and the cursor's thread, that the rows are of */
    int64_t tid;
};

/* A selected stretch of time. */
struct range {
    enum {
        RANGE_NONE,
        RANGE_OPEN, /* its end follows the cursor */
        RANGE_FIXED,
    } stage;
    uint64_t anchor, end;
    struct interval asked;       /* of the statistics that are taken or on their way */
    struct reckoning *reckoning; /* or NULL */
};

enum {
    MARK_COUNT = 52,
    TRAIL_PLACES = 100,
};

/* Where the cursor was before each jump. */
struct trail {
    struct place places[TRAIL_PLACES];
    size_t count;
    size_t at; /* below `count` after going back */
};

/* A border that the mouse can move. */
enum border {
    BORDER_THREADS, /* these three are right of their panes */
    BORDER_EVENTS,
    BORDER_MARKERS,
    BORDER_TIMELINE, /* beneath it */
    BORDER_VERDICTS, /* above them */
    BORDER_COUNT,
};

struct drag {
    enum {
        DRAG_NONE,
        DRAG_BORDER,
        DRAG_IN_PANE,
    } kind;
    enum border border;
    enum slot slot;
};

/* A report's tables, for a report that is opened alone. */
struct tables {
    struct printout printout;
    struct column *columns; /* of all of them */
    size_t *lines;          /* of each record */
    uint64_t line;          /* that was chosen last, */
    uint64_t record;        /* and the cursor's record then */
    size_t left;            /* columns that are scrolled out of view */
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
    struct traits traits;
    struct settings settings;
    struct theme theme;
    struct session *session;
    const struct analysis *analysis;
    const struct survey *survey;
    uint64_t news; /* counts the analyses and comparisons that have come */

    const struct pairing *pairing; /* once a comparison is asked for */
    struct pairing own_pairing;
    const struct contrast *contrast;
    const struct diff *diff; /* once it is ready */

    struct runner *runners[JOB_COUNT];
    struct readers *readers[READING_JOBS];
    struct gap_listing *gap_listing; /* once all gaps are listed */
    struct excerpt *excerpt;
    struct place requested; /* the excerpt on its way; its stream is NO_STREAM if there is none */

    struct cursor cursor;
    struct place retreat; /* where it last was among records that had been read */
    enum wish wish;
    struct position wished; /* for WISH_POSITION and WISH_TYPED_POSITION */
    struct trail trail;
    struct word marks[MARK_COUNT]; /* positions; empty if not set */
    size_t violation;              /* the one that `v` showed last, or SIZE_MAX */

    enum mode mode;
    enum slot focus;
    enum slot tab; /* shown under the timeline on a narrow screen */
    bool maximised;
    enum cover cover;
    bool shows_bytes;
    struct rectangle body;   /* of the screen, as of the last frame */
    int sizes[BORDER_COUNT]; /* of the panes whose borders have been moved; else 0 */
    struct drag drag;
    struct arrangement arrangements[MODE_COUNT][SLOT_COUNT];
    struct scroll scrolls[MODE_COUNT][SLOT_COUNT];
    struct scroll cover_scroll;
    struct zoom zoom;
    struct range range;
    int64_t followed_tid;       /* or NO_ID */
    struct lanes *chosen_lanes; /* in the place of the usual ones, or NULL */
    struct digits digits;
    struct message message;
    struct prompt prompt;
    struct names history; /* of typed lines, each after its prompt's lead */
    struct finder finder;
    struct filter filter;
    struct tables tables;
    struct overlay overlay;
    bool quitting;
    const char *next_path; /* to open after quitting, or NULL */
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

/* The schedule of the cursor's lane, if it is not the trace's own and places any work; or NULL. */
static inline const struct schedule *cursor_schedule(const struct explorer *explorer)
{
    const struct schedule *schedule = explorer->mode == MODE_DIFF && explorer->diff
                                          ? explorer->diff->sides[explorer->cursor.side]
                                          : driving_schedule(explorer);
    return schedule && schedule->account != ACCOUNT_MARKERS && table_count(schedule->runs) > 0 &&
                   explorer->trace->sharding == BY_THREAD
               ? schedule
               : NULL;
}

/* Without a schedule there are only records and findings. */
static inline bool has_slot(const struct explorer *explorer, enum slot slot)
{
    return slot >= SLOT_RECORDS || explorer->traits.has_schedule;
}

static inline void focus_on(struct explorer *explorer, enum slot slot)
{
    if (!has_slot(explorer, slot))
        slot = SLOT_RECORDS;
    explorer->focus = slot;
    if (slot != SLOT_TIMELINE)
        explorer->tab = slot;
}

/* These show a message until the cursor next moves. */
void tell(struct explorer *explorer, enum role role, const char *lead, struct sentence text);
void tell_note(struct explorer *explorer, const char *format, ...) PRINTF_LIKE(2, 3);
void tell_error(struct explorer *explorer, const struct error *error);

static inline enum role severity_role(enum severity severity)
{
    static const enum role roles[] = { ROLE_ERROR, ROLE_WARNING, ROLE_NOTE };
    return roles[severity];
}

#endif
