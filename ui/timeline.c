#include "timeline.h"

#include "cursor.h"

static const struct diff_lanes *paired_lanes(const struct explorer *explorer)
{
    return explorer->mode == MODE_DIFF && explorer->diff ? explorer->diff_result->lanes : NULL;
}

/* What is drawn outside diff mode. */
static const struct lanes *timeline_lanes(const struct explorer *explorer)
{
    const struct diff_lanes *driven =
        driving_schedule(explorer) ? explorer->diff_result->lanes : NULL;
    if (explorer->chosen_lanes)
        return explorer->chosen_lanes;
    return driven ? driven->work[SIDE_B] : explorer->analysis->lanes;
}

enum lane_subject timeline_subject(const struct explorer *explorer)
{
    return timeline_lanes(explorer)->subject;
}

size_t timeline_row_count(const struct explorer *explorer)
{
    const struct diff_lanes *paired = paired_lanes(explorer);
    return paired ? paired->cpus.count * SIDE_COUNT : timeline_lanes(explorer)->list.count;
}

struct timeline_row timeline_row(const struct explorer *explorer, size_t index)
{
    const struct diff_lanes *paired = paired_lanes(explorer);
    const struct lanes *own = timeline_lanes(explorer);
    if (!paired)
        return (struct timeline_row){ own->list.items[index].id, SIDE_A, own, NULL };
    enum side side = (enum side)(index % SIDE_COUNT);
    return (struct timeline_row){ paired->cpus.items[index / SIDE_COUNT], side, paired->work[side],
                                  paired->marks[side] };
}

/* On the cursor's side. */
static size_t row_of_lane(const struct explorer *explorer, int64_t lane)
{
    for (size_t i = 0; i < timeline_row_count(explorer); i++) {
        struct timeline_row row = timeline_row(explorer, i);
        if (row.lane == lane && (!row.marks || row.side == explorer->cursor.side))
            return i;
    }
    return SIZE_MAX;
}

size_t timeline_cursor_row(const struct explorer *explorer)
{
    return row_of_lane(explorer, explorer->cursor.lane);
}

uint64_t timeline_origin(const struct explorer *explorer)
{
    uint64_t origin = explorer->snapshot->start_time;
    return origin == UNKNOWN ? 0 : origin;
}

/* In ticks, from the first timestamp through the last. */
static uint64_t duration(const struct explorer *explorer)
{
    uint64_t end = explorer->snapshot->end_time;
    end = max_u64(end == UNKNOWN ? 0 : end, explorer->analysis->lanes->end_time);
    return sat_sub(end, timeline_origin(explorer)) + 1;
}

static uint64_t columns_of(const struct explorer *explorer)
{
    return (uint64_t)(explorer->zoom.columns > 0 ? explorer->zoom.columns : 1);
}

static uint64_t widest_scale(const struct explorer *explorer)
{
    return (duration(explorer) - 1) / columns_of(explorer) + 1;
}

struct zoom timeline_whole(const struct explorer *explorer)
{
    return (struct zoom){ timeline_origin(explorer), widest_scale(explorer),
                          explorer->zoom.columns };
}

struct zoom timeline_window(const struct explorer *explorer)
{
    struct zoom window = explorer->zoom;
    uint64_t origin = timeline_origin(explorer);
    if (window.ticks_per_column == 0 || window.ticks_per_column > widest_scale(explorer))
        window.ticks_per_column = widest_scale(explorer);
    uint64_t slack =
        sat_sub(duration(explorer), sat_mul(window.ticks_per_column, columns_of(explorer)));
    window.start = origin + min_u64(sat_sub(window.start, origin), slack);
    return window;
}

void timeline_reveal_cursor(struct explorer *explorer)
{
    struct zoom window = timeline_window(explorer);
    uint64_t time = explorer->cursor.time;
    uint64_t span = sat_mul(window.ticks_per_column, columns_of(explorer));
    if (time != UNKNOWN && (time < window.start || time - window.start >= span))
        explorer->zoom.start = sat_sub(time, span / 2);
}

static int64_t lane_of_cursor(const struct explorer *explorer)
{
    const struct cursor *cursor = &explorer->cursor;
    struct index_entry entry = { .tid = cursor->location.tid,
                                 .cpu = cursor->location.cpu,
                                 .stream = cursor->location.stream };
    struct run run;
    if (paired_lanes(explorer) || driving_schedule(explorer)) {
        const struct schedule *side =
            explorer->diff->sides[paired_lanes(explorer) ? cursor->side : SIDE_B];
        bool found = side->source != SCHEDULE_FROM_MARKERS &&
                     schedule_find(side, entry.tid, cursor_own_instruction(explorer), &run);
        return found ? run.cpu : entry.cpu;
    }
    if (entry.stream == NO_STREAM && timeline_subject(explorer) == LANES_OF_CORES)
        return NO_ID;
    return lanes_lane_of(timeline_lanes(explorer), explorer->snapshot, &entry);
}

void timeline_follow(struct explorer *explorer)
{
    struct cursor *cursor = &explorer->cursor;
    if (cursor->location.time != UNKNOWN)
        cursor->time = cursor->location.time;
    cursor->is_beside_work = false;
    cursor->lane = lane_of_cursor(explorer);
    timeline_reveal_cursor(explorer);
}

void timeline_zoom(struct explorer *explorer, int64_t steps_in)
{
    struct zoom window = timeline_window(explorer);
    uint64_t time = explorer->cursor.time == UNKNOWN ? window.start : explorer->cursor.time;
    uint64_t column =
        min_u64(sat_sub(time, window.start) / window.ticks_per_column, columns_of(explorer) - 1);
    uint64_t scale = window.ticks_per_column;
    for (; steps_in > 0 && scale > 1; steps_in--)
        scale = (scale + 1) / 2;
    for (; steps_in < 0 && scale < widest_scale(explorer); steps_in++)
        scale = sat_mul(scale, 2);
    explorer->zoom.ticks_per_column = scale < widest_scale(explorer) ? scale : 0;
    explorer->zoom.start = sat_sub(time, sat_mul(column, scale));
}

void timeline_frame(struct explorer *explorer, uint64_t start, uint64_t end)
{
    uint64_t margin = max_u64((end - start) / 8, 1);
    explorer->zoom.start = sat_sub(start, margin);
    explorer->zoom.ticks_per_column = sat_add(end - start, 2 * margin) / columns_of(explorer) + 1;
}

/* Puts the cursor at a time in a row, and the other panes on what ran there within a column of so
 * many ticks, or nearest to it. */
static void point_within(struct explorer *explorer, size_t index, uint64_t time, uint64_t ticks)
{
    struct timeline_row row = timeline_row(explorer, index);
    struct zoom zoom = explorer->zoom;
    const struct lane *lane = lanes_find(row.work, row.lane);
    bool is_empty = true;
    if (lane) {
        uint64_t column = time - sat_sub(time, timeline_window(explorer).start) % ticks;
        struct span span;
        is_empty = !lanes_sample(row.work, lane, column, sat_add(column, ticks), &span);
        if (is_empty)
            span = lanes_nearest(row.work, lane, time);
        const struct thread *thread = snapshot_thread_at(explorer->snapshot, span.tid, span.start);
        if (span.entry != UNKNOWN)
            cursor_go_to_entry(explorer, span.entry);
        else if (thread)
            cursor_go_to_thread(explorer, thread, time);
    }
    explorer->zoom = zoom;
    explorer->cursor.time = time;
    explorer->cursor.is_beside_work = is_empty;
    explorer->cursor.lane = row.lane;
    explorer->cursor.side = row.side;
    timeline_reveal_cursor(explorer);
}

/* On what the column shows, so that the cursor picks what the eye does. */
static void point_at(struct explorer *explorer, size_t index, uint64_t time)
{
    point_within(explorer, index, time, timeline_window(explorer).ticks_per_column);
}

bool timeline_point_on_cpu(struct explorer *explorer, int64_t cpu, uint64_t time)
{
    bool has_cpus = paired_lanes(explorer) || timeline_subject(explorer) == LANES_OF_CPUS;
    size_t index = has_cpus ? row_of_lane(explorer, cpu) : SIZE_MAX;
    if (index != SIZE_MAX)
        point_within(explorer, index, time, 1);
    return index != SIZE_MAX;
}

static uint64_t shifted(uint64_t time, int64_t columns, uint64_t scale)
{
    uint64_t ticks = sat_mul((uint64_t)(columns < 0 ? -columns : columns), scale);
    return columns < 0 ? sat_sub(time, ticks) : sat_add(time, ticks);
}

static uint64_t within_trace(const struct explorer *explorer, uint64_t time)
{
    uint64_t origin = timeline_origin(explorer);
    return origin + min_u64(sat_sub(time, origin), duration(explorer) - 1);
}

void timeline_move_cursor(struct explorer *explorer, int64_t columns, bool pan)
{
    struct zoom window = timeline_window(explorer);
    size_t row = timeline_cursor_row(explorer);
    uint64_t time = explorer->cursor.time == UNKNOWN ? window.start : explorer->cursor.time;
    if (pan)
        explorer->zoom.start = shifted(window.start, columns, window.ticks_per_column);
    time = within_trace(explorer, shifted(time, columns, window.ticks_per_column));
    const struct thread *followed =
        snapshot_thread_at(explorer->snapshot, explorer->followed_tid, time);
    if (followed) {
        struct zoom zoom = explorer->zoom;
        cursor_go_to_thread(explorer, followed, time);
        explorer->zoom = zoom;
        explorer->cursor.time = time;
        timeline_reveal_cursor(explorer);
    } else if (timeline_row_count(explorer) > 0) {
        point_at(explorer, row == SIZE_MAX ? 0 : row, time);
    }
}

void timeline_point(struct explorer *explorer, size_t index, uint64_t time)
{
    point_at(explorer, index, within_trace(explorer, time));
}

void timeline_toggle_following(struct explorer *explorer)
{
    const struct thread *thread = cursor_thread(explorer);
    bool was_following = explorer->followed_tid != NO_ID;
    explorer->followed_tid = thread && !was_following ? thread->tid : NO_ID;
    if (!thread && !was_following)
        status_note(explorer, "The cursor is on no thread.");
}

void timeline_select_row(struct explorer *explorer, size_t index)
{
    point_at(explorer, index,
             within_trace(explorer, explorer->cursor.time == UNKNOWN ? 0 : explorer->cursor.time));
}
