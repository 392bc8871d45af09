/* The locations that the cursor has jumped from, to go back and forth along. */
#ifndef WEFT_UI_JUMP_LIST_H
#define WEFT_UI_JUMP_LIST_H

#include "cursor.h"

enum {
    JUMP_LIST_LOCATIONS = 100
};

struct jump_list {
    struct cursor *cursor;
    struct location locations[JUMP_LIST_LOCATIONS];
    size_t count;
    size_t at; /* below `count` after going back */
};

/* Adds the cursor's location. Call it before a jump. */
void jump_list_add(struct jump_list *jump_list);
void jump_list_step(struct jump_list *jump_list, int step);

#endif
