/* The one cursor that all panes follow.
 *
 * It may be sent to a place that is known only in part. The snapshot and the excerpt fill in the
 * rest as they get there, and until then the panes show what they have. */
#ifndef WEFT_UI_CURSOR_H
#define WEFT_UI_CURSOR_H

#include "state.h"

/* A place with no stream moves only the timeline. */
void cursor_go(struct explorer *explorer, struct location location);
void cursor_go_to_entry(struct explorer *explorer, uint64_t row);
void cursor_go_to_record(struct explorer *explorer, const struct decoded_record *decoded);
struct location location_of_record(const struct decoded_record *decoded);

/* The text that leads back to it; empty if there is none. */
struct str64 cursor_position(const struct explorer *explorer);

/* To where a thread is at a time, or comes closest to it. */
void cursor_go_to_thread(struct explorer *explorer, const struct thread *thread, uint64_t time);

/* Before each frame. */
void cursor_refresh(struct explorer *explorer);

const struct thread *cursor_thread(const struct explorer *explorer);

/* The cursor's index in the excerpt, or SIZE_MAX while its records are on their way. */
size_t cursor_record_window_index(const struct explorer *explorer);

/* The thread's own ordinal of the instruction that the cursor is at, or that follows its marker.
 * UNKNOWN until the scan has been there. */
uint64_t cursor_own_instruction(const struct explorer *explorer);

bool cursor_is_at(const struct explorer *explorer, const struct location *location);

/* Goes back, if the records at the cursor are still being sought. False if they are not. */
bool cursor_call_off_jump(struct explorer *explorer);

#endif
