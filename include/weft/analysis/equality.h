/* The result of comparing two inputs, and the names of the two sides. */
#ifndef WEFT_ANALYSIS_EQUALITY_H
#define WEFT_ANALYSIS_EQUALITY_H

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

#endif
