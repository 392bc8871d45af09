#include "cursor.h"

#include <inttypes.h>

#include "search.h"
#include "timeline.h"
#include "weft/model/format.h"

enum {
    MARGIN = RECORD_WINDOW_RECORDS / 8 /* this near an excerpt's edge, the next is read ahead */
};

const struct thread *cursor_thread(const struct explorer *explorer)
{
    return snapshot_thread_at(explorer->snapshot, explorer->cursor.location.tid,
                              explorer->cursor.location.time);
}

static bool is_answer_to(const struct record_window *record_window, const struct location *location)
{
    struct seek_target target = position_seek_target(location);
    return record_window && record_window->stream == location->stream &&
           record_window->target.unit == target.unit &&
           record_window->target.ordinal == target.ordinal;
}

size_t cursor_record_window_index(const struct explorer *explorer)
{
    const struct record_window *record_window = explorer->record_window;
    const struct location *location = &explorer->cursor.location;
    if (!record_window || record_window->stream != location->stream || record_window->count == 0)
        return SIZE_MAX;
    struct seek_target target = position_seek_target(location);
    size_t index = record_window_find(record_window, target);
    if (index == record_window->count)
        return record_window->reaches_end ? index - 1 : SIZE_MAX;
    /* The first record may be past the goal, unless it is the stream's first or the answer. */
    bool is_exact = record_window->decoded_records[0].record.number ==
                    (target.unit == SEEK_RECORD ? target.ordinal : 1);
    return index > 0 || is_exact || is_answer_to(record_window, location) ? index : SIZE_MAX;
}

static void read_ahead(struct explorer *explorer, size_t index)
{
    const struct record_window *record_window = explorer->record_window;
    const struct location *location = &explorer->cursor.location;
    struct seek_target target = position_seek_target(location);
    if (location->stream == NO_STREAM)
        return;
    bool has_room = record_window && index != SIZE_MAX &&
                    (index >= MARGIN || record_window->decoded_records[0].record.number == 1) &&
                    (index + MARGIN < record_window->count || record_window->reaches_end);
    struct seek_target coming = position_seek_target(&explorer->requested);
    bool is_coming =
        explorer->requested.stream == location->stream && coming.unit == target.unit &&
        max_u64(coming.ordinal, target.ordinal) - min_u64(coming.ordinal, target.ordinal) < MARGIN;
    if (is_answer_to(record_window, location) || has_room || is_coming)
        return;
    explorer->requested = *location;
    job_runner_submit(explorer->runners[JOB_RECORD_WINDOW],
                      record_window_job_new(explorer->trace, explorer->readers[JOB_RECORD_WINDOW],
                                            location->stream, target));
    session_prefer(explorer->session, location->stream);
}

static void learn_from_snapshot(struct explorer *explorer)
{
    struct cursor *cursor = &explorer->cursor;
    cursor->entry = snapshot_find_location(explorer->snapshot, &cursor->location);
    if (cursor->entry == UNKNOWN || explorer->traits.has_timed_records)
        return;
    struct index_entry entry = index_entry_at(explorer->snapshot->entries, cursor->entry);
    cursor->location.tid = entry.tid;
    cursor->location.cpu = entry.cpu;
    cursor->location.time = entry.time;
}

static void complete_location(struct explorer *explorer)
{
    size_t index = cursor_record_window_index(explorer);
    if (index != SIZE_MAX)
        record_window_complete_location(explorer->record_window, index, &explorer->cursor.location);
    learn_from_snapshot(explorer);
    read_ahead(explorer, index);
    if (index != SIZE_MAX)
        explorer->last_good_location = explorer->cursor.location;
}

bool cursor_call_off_jump(struct explorer *explorer)
{
    if (explorer->requested.stream == NO_STREAM || cursor_record_window_index(explorer) != SIZE_MAX)
        return false;
    job_runner_submit(explorer->runners[JOB_RECORD_WINDOW], NULL);
    explorer->requested = location_nowhere();
    cursor_go(explorer, explorer->last_good_location);
    return true;
}

void cursor_go(struct explorer *explorer, struct location location)
{
    search_cancel(explorer);
    explorer->pending_jump = PENDING_NONE;
    explorer->message = (struct message){ 0 };
    explorer->cursor.location = location;
    complete_location(explorer);
    timeline_follow(explorer);
}

void cursor_refresh(struct explorer *explorer)
{
    struct record_window *record_window = job_runner_take(explorer->runners[JOB_RECORD_WINDOW]);
    if (record_window) {
        job_free((struct job *)explorer->record_window);
        explorer->record_window = record_window;
        explorer->requested = location_nowhere();
        if (record_window->has_lost_file)
            status_error(explorer, &record_window->loss);
    }
    /* The scan's count replaces estimated ordinals. */
    if (explorer->record_window && explorer->record_window->is_estimated &&
        explorer->snapshot->streams[explorer->record_window->stream].summary.done) {
        job_free((struct job *)explorer->record_window);
        explorer->record_window = NULL;
    }
    const struct cursor before = explorer->cursor;
    complete_location(explorer);
    if (explorer->cursor.location.time != before.location.time ||
        (before.entry == UNKNOWN && explorer->cursor.entry != UNKNOWN))
        timeline_follow(explorer);
}

void cursor_go_to_entry(struct explorer *explorer, uint64_t row)
{
    struct index_entry entry = index_entry_at(explorer->snapshot->entries, row);
    cursor_go(explorer, index_entry_location(&entry));
}

struct location location_of_record(const struct decoded_record *decoded)
{
    struct location location = location_nowhere();
    location.stream = decoded->stream;
    location.tid = decoded->record.tid;
    location.record = decoded->record.number;
    location.instruction = decoded->record.instruction;
    return location;
}

void cursor_go_to_record(struct explorer *explorer, const struct decoded_record *decoded)
{
    cursor_go(explorer, location_of_record(decoded));
}

static struct str64 time_position(const struct explorer *explorer, uint64_t time)
{
    if (clock_is_counter(&explorer->trace->clock))
        return str64_printf("@%" PRIu64, time);
    return str64_printf("+%" PRIu64 "ns", snapshot_offset_ns(explorer->snapshot, time));
}

/* A switch is two threads', so its number alone would lead to the one that leaves. Empty if the
 * cursor is not at the start of a run, or if a coarse clock makes its time ambiguous. */
static struct str64 run_position(const struct explorer *explorer)
{
    const struct location *own = &explorer->cursor.location;
    struct str64 text = str64_printf("%.20s%s%.30s", text_thread(own->tid).text,
                                     clock_is_counter(&explorer->trace->clock) ? "" : "@",
                                     time_position(explorer, own->time).text);
    struct position position;
    struct location location;
    struct error ignored;
    bool leads_back =
        position_parse(text.text, &position, &ignored) &&
        position_resolve(&position, explorer->snapshot, &location, &ignored) == POSITION_FOUND &&
        cursor_is_at(explorer, &location);
    return leads_back ? text : (struct str64){ "" };
}

struct str64 cursor_position(const struct explorer *explorer)
{
    struct str64 run =
        explorer->traits.has_timed_records ? run_position(explorer) : (struct str64){ "" };
    if (*run.text)
        return run;
    const struct cursor *cursor = &explorer->cursor;
    if (cursor->location.stream == NO_STREAM && cursor->time != UNKNOWN)
        return time_position(explorer, cursor->time);
    return position_text(explorer->trace, &cursor->location);
}

void cursor_go_to_thread(struct explorer *explorer, const struct thread *thread, uint64_t time)
{
    uint64_t row = snapshot_find_time(explorer->snapshot, thread, time);
    if (row == UNKNOWN)
        cursor_go(explorer, snapshot_instruction_location(explorer->snapshot, thread, 0));
    else
        cursor_go_to_entry(explorer, row);
    /* Staying at the same time lets one step through the threads without drifting. */
    if (time >= thread->start_time && time <= thread->end_time) {
        explorer->cursor.time = time;
        timeline_reveal_cursor(explorer);
    }
}

uint64_t cursor_own_instruction(const struct explorer *explorer)
{
    const struct cursor *cursor = &explorer->cursor;
    if (cursor->entry == UNKNOWN)
        return UNKNOWN;
    struct index_entry entry = index_entry_at(explorer->snapshot->entries, cursor->entry);
    return entry.start + max_u64(sat_sub(cursor->location.instruction, entry.instruction), 1);
}

bool cursor_is_at(const struct explorer *explorer, const struct location *location)
{
    const struct location *own = &explorer->cursor.location;
    if (location->stream != own->stream)
        return false;
    if (location->stream == NO_STREAM)
        return location->tid == own->tid && location->time == own->time;
    return location->record != UNKNOWN ? location->record == own->record
                                       : location->instruction == own->instruction;
}
