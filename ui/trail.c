#include "trail.h"

#include <string.h>

#include "cursor.h"

void trail_note(struct explorer *explorer)
{
    struct trail *trail = &explorer->trail;
    trail->count = trail->at;
    if (trail->count > 0 && cursor_is_at(explorer, &trail->places[trail->count - 1]))
        return;
    if (trail->count == TRAIL_PLACES)
        memmove(trail->places, trail->places + 1, --trail->count * sizeof *trail->places);
    trail->places[trail->count++] = explorer->cursor.place;
    trail->at = trail->count;
}

void trail_step(struct explorer *explorer, int step)
{
    struct trail *trail = &explorer->trail;
    /* The way forward ends where going back began. */
    if (step < 0 && trail->at == trail->count) {
        trail_note(explorer);
        trail->at--;
    }
    size_t next = trail->at + (size_t)step;
    if (next >= trail->count) {
        tell_note(explorer, "There is no %s jump.", step < 0 ? "earlier" : "later");
        return;
    }
    trail->at = next;
    cursor_go(explorer, trail->places[next]);
}
