#include "pending_jump.h"

#include <string.h>

#include "cursor.h"
#include "jumps.h"
#include "timeline.h"
#include "weft/base/path.h"
#include "weft/model/sched_log.h"

/* Beside a second schedule, a cpu at a time is what its lane shows. */
static bool grant_in_lane(struct explorer *explorer)
{
    const struct snapshot *snapshot = explorer->snapshot;
    struct error ignored;
    uint64_t time;
    return explorer->wished.scope == SCOPE_CPU && cursor_schedule(explorer) &&
           position_time(&explorer->wished, snapshot, &time, &ignored) &&
           time >= snapshot->start_time && time <= snapshot->end_time &&
           timeline_point_on_cpu(explorer, explorer->wished.id, time);
}

static bool grant_position(struct explorer *explorer, struct error *error)
{
    struct location location;
    enum pending_jump pending_jump = explorer->pending_jump;
    if (grant_in_lane(explorer)) {
        explorer->pending_jump = PENDING_NONE;
        return true;
    }
    bool awaits_lanes =
        explorer->wished.scope == SCOPE_CPU && explorer->options->driver && !explorer->diff_result;
    enum resolution resolution =
        awaits_lanes ? POSITION_NEEDS_SCAN
                     : position_resolve(&explorer->wished, explorer->snapshot, &location, error);
    if (resolution == POSITION_FOUND) {
        cursor_go(explorer, location);
        /* An ordinal is taken on trust at first, and looked at again once its stream is read. */
        if (!explorer->snapshot->streams[location.stream].summary.done)
            explorer->pending_jump = pending_jump;
    } else if (resolution == POSITION_NEEDS_SCAN) {
        status_note(explorer, "The cursor will go to the position once the trace is read.");
    } else if (pending_jump == PENDING_TYPED_POSITION) {
        explorer->pending_jump = PENDING_NONE;
        status_error(explorer, error);
        return true;
    }
    return resolution != POSITION_ABSENT;
}

bool pending_jump_for_position(struct explorer *explorer, const char *text, struct error *error)
{
    struct position position;
    uint32_t stream = explorer->cursor.location.stream;
    struct str64 window = { "" };
    text = position_split_window(text, &window);
    if (*window.text && strcmp(window.text, path_name(explorer->trace->path)) != 0)
        return error_set(error, "that position is in %s; } and { open the other windows",
                         window.text);
    if (!position_parse(text, &position, error))
        return false;
    /* A bare ordinal is within the cursor's stream. */
    if (position.scope == SCOPE_TRACE && position.unit <= AT_INSTRUCTION && stream != NO_STREAM)
        position_parse(str512_printf("%s:%s", trace_stream_name(explorer->trace, stream).text,
                                     text + strspn(text, " :@"))
                           .text,
                       &position, error);
    const struct trace *sched_log = explorer->trace->sched_log;
    if (sched_log &&
        !sched_log_translate(sched_log, table_pager(explorer->snapshot->entries), &position, error))
        return false;
    explorer->wished = position;
    explorer->pending_jump = PENDING_TYPED_POSITION;
    return grant_position(explorer, error);
}

bool pending_jump_try(struct explorer *explorer, struct error *error)
{
    if (explorer->pending_jump == PENDING_POSITION ||
        explorer->pending_jump == PENDING_TYPED_POSITION)
        return grant_position(explorer, error);
    if (explorer->pending_jump == PENDING_FIRST_VIOLATION) {
        explorer->pending_jump = PENDING_NONE;
        explorer->violation = SIZE_MAX;
        jump_by_violation(explorer, 1);
    } else if (explorer->pending_jump == PENDING_FIRST_MISSING_THREAD &&
               explorer->snapshot->complete) {
        const struct missing_threads *missing_threads = &explorer->report_columns.missing_threads;
        explorer->pending_jump = PENDING_NONE;
        if (missing_threads->count > 0)
            cursor_go_to_thread(
                explorer, snapshot_thread(explorer->snapshot, missing_threads->items[0]->tid), 0);
    } else if (explorer->pending_jump == PENDING_FIRST_DIVERGENCE && explorer->diff) {
        explorer->pending_jump = PENDING_NONE;
        if (explorer->diff->group_count == 0)
            jump_by_divergence(explorer, 1);
        else
            jump_to_divergence(explorer, 0);
    }
    return true;
}
