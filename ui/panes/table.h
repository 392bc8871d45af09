/* The table pane: a list that shows a view. The view has the values, their text and their styles.
 * The pane only says which columns it shows, and where. */
#pragma once

#include "pane.h"
#include "weft/view/views.h"

struct pane_column {
    const char *key;     /* in the view */
    const char *heading; /* or NULL */
    int gap;             /* blanks before it */
    int width;           /* the least, in cells; negative to align left, as in printf */
    unsigned priority;   /* a narrow pane drops the highest first, and never 0 */
    int x;               /* where it starts; 0 to follow the one before */
    enum {
        UNSORTED,
        ASCENDING,
        DESCENDING
    } order;                          /* in which it sorts at first */
    const char *sort_name, *sort_key; /* if they differ from the heading and the key */
    bool is_sorted_by_heading; /* as well as by `sort_name`; the heading must be a constant */
    const char *long_heading;  /* for a pane that has room to spare; or NULL */
};

struct pane_columns {
    int room; /* the cells that they may take; at first, the pane's width */
    struct pane_column items[MAX_PANE_COLUMNS];
    size_t count;
};

/* Adds a column, given the members of a struct pane_column. */
#define ADD_COLUMN(columns, ...) \
    ((columns)->items[(columns)->count++] = (struct pane_column){ .key = __VA_ARGS__ })

/* Adds the view's "label" and "tid". */
void add_thread_columns(const struct pane *pane, struct pane_columns *columns, int gap);

/* Returns the cells that a table fills if it may have `room`, with a blank after them. That is more
 * than `room` if the columns that it never drops need more. */
int table_pane_width(const struct pane *pane, int room);

/* These are members of the struct pane_type of a table. */
void table_pane_open(struct pane *pane);
uint64_t table_pane_count(const struct pane *pane);
void table_pane_draw_heading(const struct pane *pane, const struct canvas *row);
void table_pane_draw_row(const struct pane *pane, const struct canvas *row, uint64_t index);
struct location table_pane_location(const struct pane *pane, uint64_t index);

/* Begins the struct pane_type of a table, whose file defines `view` besides. */
#define TABLE_PANE(title, columns)                                                     \
    LIST_PANE(title), .view = view, .add_columns = (columns), .open = table_pane_open, \
                      .count = table_pane_count, .draw_row = table_pane_draw_row
