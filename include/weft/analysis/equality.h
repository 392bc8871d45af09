/* What a comparison of any two inputs has found. */
#ifndef WEFT_ANALYSIS_EQUALITY_H
#define WEFT_ANALYSIS_EQUALITY_H

/* The two inputs of a comparison. */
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
