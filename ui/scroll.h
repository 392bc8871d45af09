/* Scrolling through rows, and moving among them. */
#pragma once

#include <stdint.h>

struct scroll {
    uint64_t top;
    uint64_t selected;
    uint64_t count; /* of all rows, as of the last frame; 0 for no scroll bar */
    int bar_y;      /* the row of the screen at which that bar's track starts */
    int left;       /* cells that are scrolled out of view sideways */
    int height;     /* in rows, as of the last frame */
    int first_y;    /* the first row below the heading, as of the last frame */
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

/* Returns the row that a motion leads to, out of `count`, which is not 0. */
uint64_t motion_target(struct motion motion, uint64_t from, uint64_t count);

/* Scrolls just enough to show a row, or centres the row after a jump. */
void scroll_reveal(struct scroll *scroll, uint64_t row, uint64_t count);
