#include "timeline.h"

static const struct diff_lanes *paired_lanes(const struct results *results)
{
    return shows_both_sides(results) ? results->diff_result->lanes : NULL;
}

size_t timeline_row_count(const struct results *results)
{
    const struct diff_lanes *paired = paired_lanes(results);
    return paired ? paired->cpus.count * SIDE_COUNT : shown_lanes(results)->list.count;
}

struct timeline_row timeline_row(const struct results *results, size_t index)
{
    const struct diff_lanes *paired = paired_lanes(results);
    const struct lanes *own = shown_lanes(results);
    if (!paired)
        return (struct timeline_row){ own->list.items[index].id, SIDE_A, own, NULL };
    enum side side = (enum side)(index % SIDE_COUNT);
    return (struct timeline_row){ paired->cpus.items[index / SIDE_COUNT], side, paired->work[side],
                                  paired->marks[side] };
}

/* Returns a lane's row on the cursor's side, or SIZE_MAX. */
static size_t row_of_lane(const struct cursor *cursor, int64_t lane)
{
    for (size_t i = 0; i < timeline_row_count(cursor->results); i++) {
        struct timeline_row row = timeline_row(cursor->results, i);
        if (row.lane == lane && (!row.marks || row.side == cursor->side))
            return i;
    }
    return SIZE_MAX;
}

size_t timeline_cursor_row(const struct cursor *cursor)
{
    return row_of_lane(cursor, cursor->lane);
}

uint64_t timeline_origin(const struct results *results)
{
    uint64_t origin = results->snapshot->start_time;
    return origin == UNKNOWN ? 0 : origin;
}

/* Returns the ticks from the first timestamp through the last. */
static uint64_t duration(const struct results *results)
{
    uint64_t end = results->snapshot->end_time;
    end = max_u64(end == UNKNOWN ? 0 : end, results->analysis->lanes->end_time);
    return sat_sub(end, timeline_origin(results)) + 1;
}

static uint64_t columns_of(const struct timeline *timeline)
{
    return (uint64_t)(timeline->zoom.columns > 0 ? timeline->zoom.columns : 1);
}

static uint64_t widest_scale(const struct timeline *timeline)
{
    return (duration(timeline->results) - 1) / columns_of(timeline) + 1;
}

struct zoom timeline_whole(const struct timeline *timeline)
{
    return (struct zoom){ timeline_origin(timeline->results), widest_scale(timeline),
                          timeline->zoom.columns };
}

struct zoom timeline_window(const struct timeline *timeline)
{
    struct zoom window = timeline->zoom;
    uint64_t origin = timeline_origin(timeline->results);
    if (window.ticks_per_column == 0 || window.ticks_per_column > widest_scale(timeline))
        window.ticks_per_column = widest_scale(timeline);
    uint64_t slack = sat_sub(duration(timeline->results),
                             sat_mul(window.ticks_per_column, columns_of(timeline)));
    window.start = origin + min_u64(sat_sub(window.start, origin), slack);
    return window;
}

static void reveal_cursor(struct timeline *timeline)
{
    struct zoom window = timeline_window(timeline);
    uint64_t time = timeline->cursor->time;
    uint64_t span = sat_mul(window.ticks_per_column, columns_of(timeline));
    if (time != UNKNOWN && (time < window.start || time - window.start >= span))
        timeline->zoom.start = sat_sub(time, span / 2);
}

void timeline_refresh(struct timeline *timeline)
{
    const struct cursor *cursor = timeline->cursor;
    if (cursor->moves != timeline->revealed_moves || cursor->time != timeline->revealed_time)
        reveal_cursor(timeline);
    timeline->revealed_moves = cursor->moves;
    timeline->revealed_time = cursor->time;
}

void timeline_resize(struct timeline *timeline, int columns)
{
    if (timeline->zoom.columns == columns)
        return;
    timeline->zoom.columns = columns;
    reveal_cursor(timeline);
}

void timeline_zoom(struct timeline *timeline, int64_t steps_in)
{
    struct zoom window = timeline_window(timeline);
    uint64_t time = timeline->cursor->time == UNKNOWN ? window.start : timeline->cursor->time;
    uint64_t column =
        min_u64(sat_sub(time, window.start) / window.ticks_per_column, columns_of(timeline) - 1);
    uint64_t scale = window.ticks_per_column;
    for (; steps_in > 0 && scale > 1; steps_in--)
        scale = (scale + 1) / 2;
    for (; steps_in < 0 && scale < widest_scale(timeline); steps_in++)
        scale = sat_mul(scale, 2);
    timeline->zoom.ticks_per_column = scale < widest_scale(timeline) ? scale : 0;
    timeline->zoom.start = sat_sub(time, sat_mul(column, scale));
}

void timeline_zoom_to(struct timeline *timeline, uint64_t start, uint64_t end)
{
    uint64_t margin = max_u64((end - start) / 8, 1);
    timeline->zoom.start = sat_sub(start, margin);
    timeline->zoom.ticks_per_column = sat_add(end - start, 2 * margin) / columns_of(timeline) + 1;
}

void timeline_mark_chain(struct timeline *timeline, struct interval wait)
{
    enum {
        NAME_COLUMNS = 10
    };
    /* The names of the chain's threads are about to take columns from the window. */
    if (!timeline->question.is_marked && timeline->zoom.columns > 2 * NAME_COLUMNS)
        timeline->zoom.columns -= NAME_COLUMNS;
    timeline->question.is_marked = true;
    timeline->revealed_moves = timeline->cursor->moves;
    timeline->revealed_time = timeline->cursor->time;
    timeline_zoom_to(timeline, wait.first, max_u64(wait.first, wait.last));
}

void timeline_zoom_to_range(struct timeline *timeline)
{
    struct interval times = range_times(&timeline->range);
    if (timeline->range.stage == RANGE_NONE)
        status_info(timeline->cursor->status, "No range is selected: x starts one.");
    else
        timeline_zoom_to(timeline, times.first, times.last);
}

void timeline_zoom_to_whole(struct timeline *timeline)
{
    timeline->zoom.ticks_per_column = 0;
}

/* Puts the cursor at a time in a row, and the other panes on what ran there within a column of so
 * many ticks, or nearest to it. */
static void point_within(struct timeline *timeline, size_t index, uint64_t time, uint64_t ticks)
{
    struct timeline_row row = timeline_row(timeline->results, index);
    const struct lane *lane = lanes_find(row.work, row.lane);
    bool is_empty = true;
    if (lane) {
        uint64_t column = time - sat_sub(time, timeline_window(timeline).start) % ticks;
        struct span span;
        is_empty = !lanes_sample(row.work, lane, column, sat_add(column, ticks), &span);
        if (is_empty)
            span = lanes_nearest(row.work, lane, time);
        const struct thread_ref *thread =
            snapshot_thread_at(timeline->results->snapshot, span.tid, span.start);
        if (span.entry != UNKNOWN)
            cursor_go_to_entry(timeline->cursor, span.entry);
        else if (thread)
            cursor_go_to_thread(timeline->cursor, thread, time);
    }
    timeline->cursor->time = time;
    timeline->cursor->is_beside_work = is_empty;
    timeline->cursor->lane = row.lane;
    timeline->cursor->side = row.side;
}

bool timeline_point_on_cpu(struct timeline *timeline, int64_t cpu, uint64_t time)
{
    bool has_cpus =
        paired_lanes(timeline->results) || shown_lanes(timeline->results)->subject == LANES_OF_CPUS;
    size_t index = has_cpus ? row_of_lane(timeline->cursor, cpu) : SIZE_MAX;
    if (index != SIZE_MAX)
        point_within(timeline, index, time, 1);
    return index != SIZE_MAX;
}

static uint64_t shifted(uint64_t time, int64_t columns, uint64_t scale)
{
    uint64_t ticks = sat_mul((uint64_t)(columns < 0 ? -columns : columns), scale);
    return columns < 0 ? sat_sub(time, ticks) : sat_add(time, ticks);
}

static uint64_t within_trace(const struct timeline *timeline, uint64_t time)
{
    uint64_t origin = timeline_origin(timeline->results);
    return origin + min_u64(sat_sub(time, origin), duration(timeline->results) - 1);
}

void timeline_point(struct timeline *timeline, size_t index, uint64_t time)
{
    point_within(timeline, index, within_trace(timeline, time),
                 timeline_window(timeline).ticks_per_column);
}

void timeline_move_cursor(struct timeline *timeline, int64_t columns, bool pan)
{
    struct zoom window = timeline_window(timeline);
    size_t row = timeline_cursor_row(timeline->cursor);
    uint64_t time = timeline->cursor->time == UNKNOWN ? window.start : timeline->cursor->time;
    if (pan)
        timeline->zoom.start = shifted(window.start, columns, window.ticks_per_column);
    time = within_trace(timeline, shifted(time, columns, window.ticks_per_column));
    const struct thread_ref *followed =
        snapshot_thread_at(timeline->results->snapshot, timeline->followed_tid, time);
    if (followed) {
        cursor_go_to_thread(timeline->cursor, followed, time);
        timeline->cursor->time = time;
    } else if (timeline_row_count(timeline->results) > 0) {
        timeline_point(timeline, row == SIZE_MAX ? 0 : row, time);
    }
}

void timeline_toggle_following(struct timeline *timeline)
{
    const struct thread_ref *thread = cursor_thread(timeline->cursor);
    bool was_following = timeline->followed_tid != NO_ID;
    timeline->followed_tid = thread && !was_following ? thread->tid : NO_ID;
    if (!thread && !was_following)
        status_info(timeline->cursor->status, "The cursor is on no thread.");
}

void timeline_select_row(struct timeline *timeline, size_t index)
{
    timeline_point(timeline, index, timeline->cursor->time == UNKNOWN ? 0 : timeline->cursor->time);
}

struct lanes_job {
    struct job job;
    const struct snapshot *snapshot;
    enum lane_subject subject;
    struct lanes *lanes;
};

static void lay_out(struct job *job, struct progress_cb progress)
{
    struct lanes_job *lanes_job = (struct lanes_job *)job;
    (void)progress;
    lanes_job->lanes = lanes_of_snapshot(lanes_job->snapshot, lanes_job->subject, NULL);
}

static void clear_lanes_job(struct job *job)
{
    lanes_free(((struct lanes_job *)job)->lanes);
}

static void use_lanes(struct results *results, struct cursor *cursor, struct lanes *lanes)
{
    uint64_t time = cursor->time;
    lanes_free(results->chosen_lanes);
    results->chosen_lanes = lanes;
    status_clear(cursor->status);
    cursor_update_lane(cursor);
    cursor->time = time;
}

void timeline_cycle_lanes(struct results *results, struct cursor *cursor)
{
    enum lane_subject usual = results->analysis->lanes->subject;
    enum lane_subject subject = shown_lanes(results)->subject;
    bool has_nodes = usual == LANES_OF_CPUS && trace_has(results->trace, CAP_NUMA_NODES);
    if (results->mode == MODE_DIFF || results->options->driver) {
        status_info(cursor->status, "With a second schedule, lanes are cpus.");
    } else if (!results->snapshot->complete) {
        status_info(cursor->status, "That needs the whole trace to be read; try again then.");
    } else if (usual == LANES_OF_THREADS) {
        status_info(cursor->status, "The trace names no cpu, so lanes can only be threads.");
    } else if (subject == usual || (subject == LANES_OF_THREADS && has_nodes)) {
        struct lanes_job *lanes_job = memory_zeroed(1, sizeof *lanes_job);
        *lanes_job = (struct lanes_job){ { lay_out, clear_lanes_job },
                                         results->snapshot,
                                         subject == usual ? LANES_OF_THREADS : LANES_OF_NODES,
                                         NULL };
        job_runner_submit(results->runners[JOB_LANES], &lanes_job->job);
        status_info(cursor->status, "Laying out the lanes…");
    } else {
        use_lanes(results, cursor, NULL);
    }
}

void timeline_take_lanes(struct results *results, struct cursor *cursor)
{
    struct lanes_job *lanes_job = job_runner_take(results->runners[JOB_LANES]);
    if (!lanes_job)
        return;
    use_lanes(results, cursor, lanes_job->lanes);
    lanes_job->lanes = NULL;
    job_free(&lanes_job->job);
}
