/* The timeline's rows and its window on time, and moving in both. panes/cores.c draws it. */
#ifndef WEFT_UI_TIMELINE_H
#define WEFT_UI_TIMELINE_H

#include "state.h"

/* In diff mode each cpu has two rows. */
struct timeline_row {
    int64_t lane;
    enum side side;
    const struct lanes *work;
    const struct lanes *marks; /* or NULL */
};

size_t timeline_row_count(const struct explorer *explorer);
struct timeline_row timeline_row(const struct explorer *explorer, size_t index);

/* Of the lanes outside diff mode. */
enum lane_subject timeline_subject(const struct explorer *explorer);

/* SIZE_MAX if the cursor is in no lane. */
size_t timeline_cursor_row(const struct explorer *explorer);

/* The zoom with its start and scale worked out, and kept within the trace. */
struct zoom timeline_window(const struct explorer *explorer);
struct zoom timeline_whole(const struct explorer *explorer);
uint64_t timeline_origin(const struct explorer *explorer);

/* Brings the cursor's time and lane to its place, and into view. */
void timeline_follow(struct explorer *explorer);
void timeline_reveal_cursor(struct explorer *explorer);

/* Each step halves or doubles the time that a column covers. */
void timeline_zoom(struct explorer *explorer, int64_t steps_in);

/* Zooms so that a stretch of time fills most of the window. */
void timeline_frame(struct explorer *explorer, uint64_t start, uint64_t end);

/* Moves the cursor by columns; to pan, the window moves with it. */
void timeline_move_cursor(struct explorer *explorer, int64_t columns, bool pan);
void timeline_select_row(struct explorer *explorer, size_t index);
void timeline_point(struct explorer *explorer, size_t index, uint64_t time);

/* At that very time, on the cursor's side. False if there is no such lane. */
bool timeline_point_on_cpu(struct explorer *explorer, int64_t cpu, uint64_t time);

/* While a thread is followed, the cursor changes lanes with it and the others fade. */
void timeline_toggle_following(struct explorer *explorer);

#endif
