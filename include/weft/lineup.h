/* The rows of two reports, lined up. Intervals are added up first.
 *
 * Threads are paired by tid in one run, and else by name and then in the order of their tids. */
#ifndef WEFT_LINEUP_H
#define WEFT_LINEUP_H

#include "weft/sheet.h"

struct lined_row {
    struct lined_side {
        const struct scope *scope; /* NULL if this side lacks the row */
        const struct series *series;
        struct reading reading;
    } sides[2];
};

struct lineup {
    VECTOR(struct lined_row) rows; /* in A's order, and then what only B has */
    bool pairs_by_name;
    bool is_equal;
};

/* It points into the measurements. The caller frees `rows.items`. */
struct lineup lineup_of(const struct measurement *a, const struct measurement *b);

bool lined_row_is_equal(const struct lined_row *row);

#endif
