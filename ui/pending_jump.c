#include "pending_jump.h"

#include <string.h>

#include "jumps.h"
#include "report_columns.h"
#include "weft/base/path.h"
#include "weft/formats/dynamorio/sched_log.h"

/* With a second schedule, a cpu at a time means what its lane shows. */
static bool try_position_in_lane(struct timeline *timeline)
{
    struct cursor *cursor = timeline->cursor;
    const struct snapshot *snapshot = cursor->results->snapshot;
    struct error ignored;
    uint64_t time;
    return cursor->pending_position.scope == SCOPE_CPU && cursor_schedule(cursor) &&
           position_time(&cursor->pending_position, snapshot, &time, &ignored) &&
           time >= snapshot->start_time && time <= snapshot->end_time &&
           timeline_point_on_cpu(timeline, cursor->pending_position.id, time);
}

static bool try_position(struct timeline *timeline, struct error *error)
{
    struct cursor *cursor = timeline->cursor;
    struct location location;
    enum pending_jump pending_jump = cursor->pending_jump;
    if (try_position_in_lane(timeline)) {
        cursor->pending_jump = PENDING_NONE;
        return true;
    }
    bool awaits_lanes = cursor->pending_position.scope == SCOPE_CPU &&
                        cursor->results->options->driver && !cursor->results->diff_result;
    enum resolution resolution =
        awaits_lanes ? POSITION_NEEDS_SCAN
                     : position_resolve(&cursor->pending_position, cursor->results->snapshot,
                                        &location, error);
    if (resolution == POSITION_FOUND) {
        cursor_go(cursor, location);
        /* An ordinal is taken on trust at first, and looked at again once its stream is read. */
        if (!cursor->results->snapshot->streams[location.stream].summary.done)
            cursor->pending_jump = pending_jump;
    } else if (resolution == POSITION_NEEDS_SCAN) {
        status_info(cursor->status, "The cursor will go to the position once the trace is read.");
    } else if (pending_jump == PENDING_TYPED_POSITION) {
        cursor->pending_jump = PENDING_NONE;
        status_error(cursor->status, error);
        return true;
    }
    return resolution != POSITION_ABSENT;
}

bool pending_jump_to_position(struct timeline *timeline, const char *text, struct error *error)
{
    struct cursor *cursor = timeline->cursor;
    struct position position;
    uint32_t stream = cursor->location.stream;
    struct str64 window = { "" };
    text = position_split_window(text, &window);
    if (*window.text && strcmp(window.text, path_name(cursor->results->trace->path)) != 0)
        return error_set(error, "that position is in %s; } and { open the other windows",
                         window.text);
    if (!position_parse(text, &position, error))
        return false;
    /* A bare ordinal is within the cursor's stream. */
    if (position.scope == SCOPE_TRACE && position.unit <= AT_INSTRUCTION && stream != NO_STREAM)
        position_parse(str512_printf("%s:%s",
                                     trace_stream_name(cursor->results->trace, stream).text,
                                     text + strspn(text, " :@"))
                           .text,
                       &position, error);
    if (!recording_translate_position(cursor->results->trace,
                                      table_pager(cursor->results->snapshot->entries), &position,
                                      error))
        return false;
    cursor->pending_position = position;
    cursor->pending_jump = PENDING_TYPED_POSITION;
    return try_position(timeline, error);
}

bool pending_jump_try(struct timeline *timeline, struct error *error)
{
    struct cursor *cursor = timeline->cursor;
    if (cursor->pending_jump == PENDING_POSITION || cursor->pending_jump == PENDING_TYPED_POSITION)
        return try_position(timeline, error);
    if (cursor->pending_jump == PENDING_FIRST_VIOLATION) {
        cursor->pending_jump = PENDING_NONE;
        cursor->violation = SIZE_MAX;
        jump_by_violation(cursor, 1);
    } else if (cursor->pending_jump == PENDING_FIRST_MISSING_THREAD &&
               cursor->results->snapshot->complete) {
        int64_t tid = report_columns_first_missing(cursor->results->report_columns);
        cursor->pending_jump = PENDING_NONE;
        if (tid != NO_ID)
            cursor_go_to_thread(cursor, snapshot_thread(cursor->results->snapshot, tid), 0);
    } else if (cursor->pending_jump == PENDING_FIRST_DIVERGENCE && cursor->results->diff) {
        cursor->pending_jump = PENDING_NONE;
        if (cursor->results->diff->group_count == 0)
            jump_by_divergence(cursor, 1);
        else
            jump_to_divergence(cursor, 0);
    }
    return true;
}
