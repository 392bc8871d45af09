/* Draws records as rows: instructions as a disassembly listing, and a capture's events as in
 * `perf sched timehist`. */
#pragma once

#include "pane.h"

/* The columns, from left to right. */
enum record_column {
    RECORD_COLUMN_NUMBER,
    RECORD_COLUMN_INSTRUCTION,
    RECORD_COLUMN_TIME,
    RECORD_COLUMN_CPU,
    RECORD_COLUMN_THREAD, /* its label and tid */
    RECORD_COLUMN_NAME,
    RECORD_COLUMN_WAIT, /* these three are of the run that a switch ends */
    RECORD_COLUMN_DELAY,
    RECORD_COLUMN_RUN,
    RECORD_COLUMN_ADDRESS,
    RECORD_COLUMN_FUNCTION,
    RECORD_COLUMN_TEXT,
    RECORD_COLUMNS,
};

struct record_rows {
    /* What to draw. */
    const struct pane *pane;
    const struct decoded_record *items; /* all that are loaded, so that columns keep their widths */
    size_t count;
    bool mixes_threads;
    bool is_by_time;
    int left; /* cells of the text that are scrolled out of view */

    /* Set by record_rows_fit. A column that is left out has a width of 0. */
    int x[RECORD_COLUMNS], width[RECORD_COLUMNS];
};

/* Chooses the columns for so many cells. */
void record_rows_fit(struct record_rows *rows, int width);

void record_rows_draw_heading(const struct record_rows *rows, const struct canvas *row);

/* Draws an item. The one above it is in view unless `is_top`. */
void record_rows_draw(const struct record_rows *rows, const struct canvas *row, size_t index,
                      bool is_top);

/* Returns the `left` at which the end of an item's text is in view. */
int record_rows_overflow(const struct record_rows *rows, size_t index, bool is_top);
