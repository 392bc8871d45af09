/* The result of comparing two inputs, and the names of the two sides. */
#pragma once

#include "weft/base/number.h"
#include "weft/base/text.h"

enum side {
    SIDE_A,
    SIDE_B,
    SIDE_COUNT,
};

/* What people read for the sides. JSON has "a" and "b". */
struct side_names {
    struct str64 of[SIDE_COUNT];
};

/* Returns the cells that the longer name takes. */
static inline int side_names_width(const struct side_names *names)
{
    return (int)max_u64(text_cells(names->of[SIDE_A].text), text_cells(names->of[SIDE_B].text));
}

enum equality {
    EQUALITY_UNKNOWN, /* no difference was found, but too little could be compared */
    EQUALITY_EQUAL,
    EQUALITY_DIFFERENT,
};
