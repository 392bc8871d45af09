/* The one cursor that all panes follow.
 *
 * It may be sent to a place that is known only in part. The survey and the excerpt fill in the rest
 * as they get there, and until then the panes show what they have. */
#ifndef WEFT_UI_CURSOR_H
#define WEFT_UI_CURSOR_H

#include "state.h"

/* A place with no stream moves only the timeline. */
void cursor_go(struct explorer *explorer, struct place place);
void cursor_go_to_slice(struct explorer *explorer, uint64_t row);
void cursor_go_to_hit(struct explorer *explorer, const struct hit *hit);
struct place place_of_hit(const struct hit *hit);

/* The text that leads back to it; empty if there is none. */
struct word cursor_position(const struct explorer *explorer);

/* To where a thread is at a time, or comes closest to it. */
void cursor_go_to_thread(struct explorer *explorer, const struct thread *thread, uint64_t time);

/* Before each frame. */
void cursor_refresh(struct explorer *explorer);

const struct thread *cursor_thread(const struct explorer *explorer);

/* The cursor's index in the excerpt, or SIZE_MAX while its records are on their way. */
size_t cursor_excerpt_index(const struct explorer *explorer);

/* The thread's own ordinal of the instruction that the cursor is at, or that follows its marker.
 * UNKNOWN until the scan has been there. */
uint64_t cursor_own_instruction(const struct explorer *explorer);

bool cursor_is_at(const struct explorer *explorer, const struct place *place);

/* Goes back, if the records at the cursor are still being sought. False if they are not. */
bool cursor_call_off_jump(struct explorer *explorer);

#endif
