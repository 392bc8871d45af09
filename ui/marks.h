/* Named positions to come back to. They are saved for each trace. */
#ifndef WEFT_UI_MARKS_H
#define WEFT_UI_MARKS_H

#include "jump_list.h"
#include "timeline.h"

enum {
    MARK_COUNT = 52
};

struct marks {
    struct timeline *timeline;
    struct cursor *cursor;
    struct jump_list *jump_list;
    struct str64 positions[MARK_COUNT]; /* empty if not set */
};

/* A mark's name is one letter. */
void marks_set(struct marks *marks, const char *name);
void marks_go(struct marks *marks, const char *name);
void marks_list(struct marks *marks);

#endif
