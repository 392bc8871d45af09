/* The result of comparing two inputs, and the names of the two sides. */
#pragma once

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

enum equality {
    EQUALITY_UNKNOWN, /* no difference was found, but too little could be compared */
    EQUALITY_EQUAL,
    EQUALITY_DIFFERENT,
};
