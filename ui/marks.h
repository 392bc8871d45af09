/* Locations to come back to: marks, which are named and saved for each trace, and the jump list,
 * which has where the cursor was before each jump. */
#pragma once

#include "timeline.h"

enum {
    MARK_COUNT = 52,
    JUMP_LIST_LOCATIONS = 100,
};

struct marks {
    struct timeline *timeline;
    struct cursor *cursor;
    struct str64 positions[MARK_COUNT]; /* empty if not set */
    struct location jumps[JUMP_LIST_LOCATIONS];
    size_t jump_count;
    size_t jump_at; /* below `jump_count` after going back */
};

/* A mark's name is one letter. */
void marks_set(struct marks *marks, const char *name);
void marks_go(struct marks *marks, const char *name);
void marks_list(struct marks *marks);

/* Copies the command that reopens the cursor's position. It is shown too, since a terminal may
 * silently ignore the request. */
void marks_copy_command(struct cursor *cursor);

/* Adds the cursor's location to the jump list. Call it before a jump. */
void marks_add_jump(struct marks *marks);
void marks_step_jumps(struct marks *marks, int step);
