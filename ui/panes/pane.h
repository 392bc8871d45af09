/* A pane draws the rows that fit and moves the cursor. Adding one means a file and a row in pane.c.
 */
#ifndef WEFT_UI_PANES_PANE_H
#define WEFT_UI_PANES_PANE_H

#include "../state.h"

enum {
    TASK_NAME_WIDTH = 15,
    MOMENT_MS = 5, /* for work that the main thread does between frames */
};

/* A move by rows, or to a row, which may be past the last. */
struct motion {
    enum {
        MOTION_BY,
        MOTION_TO,
        MOTION_TO_PERCENT,
    } kind;
    int64_t amount;
};

/* The row that a motion leads to, out of `count`, which is not 0. */
uint64_t motion_target(struct motion motion, uint64_t from, uint64_t count);

/* Where the mouse is within a pane, and how large that is. */
struct pointer {
    int x, y;
    int width, height;
    bool is_dragged;
};

/* Keys compare as bytes. */
struct sort_key {
    unsigned char bytes[24];
};

struct sort_key key_of_count(uint64_t count);
struct sort_key key_of_text(const char *text);

/* Most panes are a table of rows, and leave scrolling and selection to list.c. */
struct list {
    uint64_t (*count)(const struct explorer *explorer);
    void (*draw_heading)(const struct explorer *explorer, const struct canvas *row); /* or NULL */
    void (*draw_row)(const struct explorer *explorer, const struct canvas *row, uint64_t index);

    /* More on the selected row, beneath the rows if there is room. May be NULL. */
    void (*draw_details)(const struct explorer *explorer, const struct canvas *canvas,
                         uint64_t index);
    void (*select)(struct explorer *explorer, uint64_t index);
    const char *(*when_empty)(const struct explorer *explorer);

    /* One of the two: a list either always has a row for the cursor (or UNKNOWN), and scrolls to
     * it, or keeps its own selection, and lights it up while the cursor is there. */
    uint64_t (*cursor_row)(const struct explorer *explorer);
    struct location (*location_of)(const struct explorer *explorer, uint64_t index);

    /* If it can be sorted. The columns end with a null name. */
    const struct column *columns;
    struct sort_key (*key_of)(const struct explorer *explorer, uint64_t index, size_t column);
    bool is_of_cursor_thread;

    /* In the place of those and of `draw_heading`, if its columns come from the trace and its
     * headings are among its rows. It then sorts itself. */
    const struct column *(*own_columns)(const struct explorer *explorer);
    void (*sort)(struct explorer *explorer, const struct column *column, bool is_descending);
    bool (*is_heading)(const struct explorer *explorer, uint64_t index);
};

/* Those by which a pane can be sorted, up to a null name. */
const struct column *pane_columns(const struct explorer *explorer, enum slot slot);

struct pane {
    const char *name;
    const char *tab_name; /* if the name is too long for a tab; else NULL */
    struct str512 (*detail)(const struct explorer *explorer); /* follows the name; or NULL */

    /* Either a list, or prose (prose.h), or the other functions, of which the last may be NULL. */
    const struct list *list;
    int (*write)(struct explorer *explorer, const struct canvas *canvas, int y);
    void (*draw)(struct explorer *explorer, const struct canvas *canvas);
    void (*move)(struct explorer *explorer, struct motion motion);
    void (*point)(struct explorer *explorer, struct pointer pointer);
};

extern const struct pane pane_threads, pane_cores, pane_gaps, pane_markers, pane_records,
    pane_findings, pane_divergences, pane_accounts, pane_summary, pane_diff_runs, pane_thread_pairs,
    pane_tasks, pane_tables, pane_runs;

/* For a report; for any other trace they do nothing. */
void tables_lay_out(struct explorer *explorer);
void tables_scroll_sideways(struct tables *tables, int64_t columns);
void tables_clear(struct tables *tables);

/* What both lists of threads have in common. */
uint64_t threads_count(const struct explorer *explorer);
uint64_t threads_cursor_row(const struct explorer *explorer);
void threads_select(struct explorer *explorer, uint64_t index);
const char *threads_when_empty(const struct explorer *explorer);

const struct pane *pane_in(const struct explorer *explorer, enum slot slot);
void pane_draw(struct explorer *explorer, enum slot slot, const struct canvas *canvas);
void pane_move(struct explorer *explorer, enum slot slot, struct motion motion);
void pane_point(struct explorer *explorer, enum slot slot, struct pointer pointer);

void list_draw(struct explorer *explorer, enum slot slot, const struct canvas *canvas);
void list_move(struct explorer *explorer, enum slot slot, struct motion motion);
void list_point(struct explorer *explorer, enum slot slot, struct pointer pointer);

bool list_is_heading(const struct explorer *explorer, enum slot slot, uint64_t index);

/* Against what a wide pane would show of a row. */
bool list_row_matches(const struct explorer *explorer, enum slot slot, uint64_t index,
                      struct pattern *pattern);

/* Scrolls as little as shows a row, or centres it after a jump. */
void scroll_reveal(struct scroll *scroll, uint64_t row, uint64_t count);

#endif
