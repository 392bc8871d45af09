/* All that the explorer remembers between keys. It belongs to the main thread.
 *
 * Panes never call each other. They read this, and move the one cursor through cursor.h. */
#ifndef WEFT_UI_STATE_H
#define WEFT_UI_STATE_H

#include "canvas.h"
#include "settings.h"
#include "weft/analysis/explain.h"
#include "weft/base/path.h"
#include "weft/model/traits.h"
#include "weft/session/record_window.h"
#include "weft/session/session.h"
#include "weft/ui/explorer.h"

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
enum overlay {
    OVERLAY_NONE,
    OVERLAY_HELP,
    OVERLAY_STATISTICS,
};

/* Each has a runner, so that none waits for another. */
enum job_slot {
    JOB_RECORD_WINDOW,
    JOB_SEARCH,
    JOB_FILTER,
    READING_JOBS,
    JOB_MATCH_MAP = READING_JOBS,
    JOB_LANES,
    JOB_STATISTICS,
    JOB_SORT,
    JOB_GAPS,
    JOB_SLOT_COUNT,
};

struct cursor {
    struct location location;
    uint64_t entry; /* its row in the snapshot, or UNKNOWN */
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
enum pending_jump {
    PENDING_NONE,
    PENDING_POSITION, /* from the command line */
    PENDING_TYPED_POSITION,
    PENDING_FIRST_VIOLATION,
    PENDING_FIRST_DIVERGENCE,
    PENDING_FIRST_MISSING_THREAD,
};

struct message {
    enum role role;
    struct str64 lead; /* "▲ 1/3" */
    struct str512 text;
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
    struct str512 text;
    size_t after_caret;  /* bytes of it */
    struct str512 draft; /* what was typed before an older line was recalled */
    size_t recalled;     /* its place in the history, or the count of that */
};

struct search_state {
    struct str512 text;
    struct pattern *pattern; /* or NULL */
    enum slot slot;          /* whose rows are searched; SLOT_COUNT for the records */
    int step;
    bool is_shown;
    bool is_on_overlay; /* and not in the panes */
    bool is_in_rows;
    uint64_t rows_tried;
    bool is_whole; /* this search has started from an end of the trace */
    bool has_record;
    struct location missed_at;   /* where the latest search found nothing, */
    int missed_step;             /* and which way; or 0 */
    struct match_map *match_map; /* or NULL */
};

struct filter {
    bool is_set;
    struct str512 text;
    struct record_filter record_filter;
    struct decoded_records decoded_records; /* that follow each other */
    size_t next;                            /* the first that is not before the cursor */
    uint64_t first_row; /* a number for the first, so that scrolling outlasts a change of hits */
    bool has_first, has_last;
    struct location anchor;   /* from which the first hits are sought */
    struct location followed; /* the cursor, as of `next` */
    bool had_snapshot;
    bool takes_cursor; /* to the first hit that comes */
};

struct column {
    const char *name; /* as in the heading */
    bool is_amount;   /* so the greatest comes first */
};

/* A list's filter and order. panes/sort_filter.h works on it. */
struct sort_filter {
    const struct list *list;
    const struct column *column; /* or NULL */
    bool is_descending;
    struct pattern *pattern; /* or NULL */
    struct str64 expression;
    struct table *rows; /* NULL if it has neither, or they are out of date */
    enum {
        SORT_FILTER_GATHERING,
        SORT_FILTER_SORTING,
        SORT_FILTER_READY,
    } stage;
    uint64_t gathered;
    uint64_t generation;
    uint64_t results_generation; /* the explorer's, and the cursor's thread, that the rows are of */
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
    struct interval asked;                 /* of the statistics that are taken or on their way */
    struct statistics_job *statistics_job; /* or NULL */
};

enum {
    MARK_COUNT = 52,
    JUMP_LIST_LOCATIONS = 100,
};

/* Where the cursor was before each jump. */
struct jump_list {
    struct location locations[JUMP_LIST_LOCATIONS];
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
    struct text_block text_block;
    struct column *columns; /* of all of them */
    size_t *lines;          /* of each record */
    uint64_t line;          /* that was chosen last, */
    uint64_t record;        /* and the cursor's record then */
    size_t left;            /* columns that are scrolled out of view */
};

/* The report of --with, set against the threads of the latest analysis. */
struct report_columns {
    const struct measurement *report; /* or NULL */
    uint64_t records;                 /* that the snapshot had by then */
    bool is_final;
    struct explanation explanation;
    struct missing_threads missing_threads;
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
    const struct snapshot *snapshot;
    uint64_t generation; /* counts the analyses and comparisons that have come */

    const struct diff_inputs *inputs; /* once a comparison is asked for */
    struct diff_inputs own_diff_inputs;
    const struct diff_result *diff_result;
    const struct diff *diff; /* once it is ready */

    struct job_runner *runners[JOB_SLOT_COUNT];
    struct readers *readers[READING_JOBS];
    struct gap_listing *gap_listing; /* once all gaps are listed */
    struct record_window *record_window;
    struct location
        requested; /* the excerpt on its way; its stream is NO_STREAM if there is none */

    struct cursor cursor;
    struct location last_good_location; /* where it last was among records that had been read */
    enum pending_jump pending_jump;
    struct position wished; /* for PENDING_POSITION and PENDING_TYPED_POSITION */
    struct jump_list jump_list;
    struct str64 marks[MARK_COUNT]; /* positions; empty if not set */
    size_t violation;               /* the one that `v` showed last, or SIZE_MAX */

    enum mode mode;
    enum slot focus;
    enum slot tab; /* shown under the timeline on a narrow screen */
    bool maximised;
    enum overlay overlay;
    bool shows_bytes;
    struct rectangle body;   /* of the screen, as of the last frame */
    int sizes[BORDER_COUNT]; /* of the panes whose borders have been moved; else 0 */
    struct drag drag;
    struct sort_filter arrangements[MODE_COUNT][SLOT_COUNT];
    struct scroll scrolls[MODE_COUNT][SLOT_COUNT];
    struct scroll overlay_scroll;
    struct zoom zoom;
    struct range range;
    int64_t followed_tid;       /* or NO_ID */
    struct lanes *chosen_lanes; /* in the place of the usual ones, or NULL */
    struct digits digits;
    struct message message;
    struct prompt prompt;
    struct names history; /* of typed lines, each after its prompt's lead */
    struct search_state search;
    struct filter filter;
    struct tables tables;
    struct report_columns report_columns;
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
    return explorer->mode == MODE_DIFF && explorer->diff_result && !explorer->diff;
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
    return schedule && schedule->source != SCHEDULE_FROM_MARKERS &&
                   table_count(schedule->runs) > 0 && explorer->trace->sharding == BY_THREAD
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
void status_show(struct explorer *explorer, enum role role, const char *lead, struct str512 text);
void status_note(struct explorer *explorer, const char *format, ...) PRINTF_LIKE(2, 3);
void status_error(struct explorer *explorer, const struct error *error);

static inline enum role severity_role(enum severity severity)
{
    static const enum role roles[] = { ROLE_ERROR, ROLE_WARNING, ROLE_NOTE };
    return roles[severity];
}

#endif
