/* What a comparison of any two inputs has found. */
#ifndef WEFT_ANALYSIS_EQUALITY_H
#define WEFT_ANALYSIS_EQUALITY_H

enum equality {
    EQUALITY_UNKNOWN, /* no difference was found, but too little could be compared */
    EQUALITY_EQUAL,
    EQUALITY_DIFFERENT,
};

#endif
