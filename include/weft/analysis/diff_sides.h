/* The result of comparing two inputs, and the names of the two sides. */
#pragma once

enum side {
    SIDE_A,
    SIDE_B,
    SIDE_COUNT,
};

enum equality {
    EQUALITY_UNKNOWN, /* no difference was found, but too little could be compared */
    EQUALITY_EQUAL,
    EQUALITY_DIFFERENT,
};
