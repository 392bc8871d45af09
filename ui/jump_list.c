#include "jump_list.h"

#include <string.h>

void jump_list_add(struct jump_list *jump_list)
{
    jump_list->count = jump_list->at;
    if (jump_list->count > 0 &&
        cursor_is_at(jump_list->cursor, &jump_list->locations[jump_list->count - 1]))
        return;
    if (jump_list->count == JUMP_LIST_LOCATIONS)
        memmove(jump_list->locations, jump_list->locations + 1,
                --jump_list->count * sizeof *jump_list->locations);
    jump_list->locations[jump_list->count++] = jump_list->cursor->location;
    jump_list->at = jump_list->count;
}

void jump_list_step(struct jump_list *jump_list, int step)
{
    /* The way forward ends where going back began. */
    if (step < 0 && jump_list->at == jump_list->count) {
        jump_list_add(jump_list);
        jump_list->at--;
    }
    size_t next = jump_list->at + (size_t)step;
    if (next >= jump_list->count) {
        status_info(jump_list->cursor->status, "There is no %s jump.",
                    step < 0 ? "earlier" : "later");
        return;
    }
    jump_list->at = next;
    cursor_go(jump_list->cursor, jump_list->locations[next]);
}
