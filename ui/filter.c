#include "filter.h"

#include <string.h>

#include "cursor.h"
#include "search.h"
#include "weft/session/search_job.h"

enum {
    BATCH = 256, /* with fewer than half as many on one side, it looks for more */
    MAX_RECORDS = 8 * BATCH,
};

static bool is_at(const struct decoded_record *decoded, const struct location *location)
{
    return decoded->stream == location->stream && decoded->record.number == location->record;
}

bool filter_has_cursor(const struct explorer *explorer)
{
    const struct filter *filter = &explorer->filter;
    return filter->next < filter->decoded_records.count &&
           is_at(&filter->decoded_records.items[filter->next], &explorer->cursor.location);
}

/* From nowhere, a step of 1 finds the very first hits, and -1 the very last. */
static void start_over(struct explorer *explorer, struct location anchor, int step)
{
    struct filter *filter = &explorer->filter;
    job_runner_submit(explorer->runners[JOB_FILTER], NULL);
    filter->anchor = anchor;
    filter->followed = explorer->cursor.location;
    filter->decoded_records.count = filter->next = 0;
    filter->first_row = UINT32_MAX;
    filter->has_first = anchor.stream == NO_STREAM && step >= 0;
    filter->has_last = anchor.stream == NO_STREAM && step < 0;
    filter->had_snapshot = explorer->snapshot->complete;
    filter->takes_cursor = step != 0;
}

void filter_set(struct explorer *explorer, const char *text)
{
    struct filter *filter = &explorer->filter;
    struct record_filter record_filter = record_filter_of_all();
    if (!search_parse(explorer, text, &record_filter))
        return;
    filter->is_set = *text != '\0';
    filter->text = str512_printf("%s", text);
    filter->record_filter = record_filter;
    search_clear_match_map(explorer);
    start_over(explorer,
               explorer->cursor.location.record == UNKNOWN ? location_nowhere()
                                                           : explorer->cursor.location,
               1);
    if (filter->is_set)
        focus_on(explorer, SLOT_RECORDS);
}

static void toggle(struct explorer *explorer, const char *term, int64_t id)
{
    struct str64 text = str64_printf("%s:%.20s", term, text_id(id).text);
    if (explorer->filter.is_set &&
        strncmp(explorer->filter.text.text, text.text, strlen(term) + strlen(":")) == 0)
        filter_set(explorer, "");
    else if (id == NO_ID)
        status_note(explorer, "The cursor is on no known %s.", term);
    else
        filter_set(explorer, text.text);
}

void filter_toggle_cpu(struct explorer *explorer)
{
    const struct location *location = &explorer->cursor.location;
    struct index_entry entry = { .cpu = location->cpu, .stream = location->stream };
    int64_t cpu =
        location->stream == NO_STREAM ? location->cpu : snapshot_cpu_of(explorer->snapshot, &entry);
    const struct schedule *schedule = cursor_schedule(explorer);
    struct run run;
    if (schedule)
        cpu = schedule_find(schedule, location->tid, cursor_own_instruction(explorer), &run)
                  ? run.cpu
                  : NO_ID;
    toggle(explorer, "cpu", cpu);
}

void filter_toggle_thread(struct explorer *explorer)
{
    toggle(explorer, "thread", explorer->cursor.location.tid);
}

static void drop_records(struct filter *filter, size_t first, size_t count)
{
    struct decoded_record *decoded_records = filter->decoded_records.items;
    memmove(decoded_records + first, decoded_records + first + count,
            (filter->decoded_records.count - first - count) * sizeof *decoded_records);
    filter->decoded_records.count -= count;
}

static void take_records(struct filter *filter, const struct search_job *search_job)
{
    size_t count = search_job->decoded_records.count;
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&filter->decoded_records, search_job->decoded_records.items[i]);
    size_t excess = (size_t)sat_sub(filter->decoded_records.count, MAX_RECORDS);
    if (search_job->search.step >= 0) {
        excess = (size_t)min_u64(excess, filter->next);
        if (excess > 0)
            drop_records(filter, 0, excess);
        filter->next -= excess;
        filter->first_row += excess;
        filter->has_first &= excess == 0;
        filter->has_last = search_job->end == SEARCH_EXHAUSTED;
        return;
    }
    if (count > 0)
        memmove(filter->decoded_records.items + count, filter->decoded_records.items,
                (filter->decoded_records.count - count) * sizeof(struct decoded_record));
    for (size_t i = 0; i < count; i++)
        filter->decoded_records.items[i] = search_job->decoded_records.items[count - 1 - i];
    filter->next += count;
    filter->first_row -= count;
    excess = (size_t)min_u64(excess, sat_sub(filter->decoded_records.count, filter->next + 1));
    filter->decoded_records.count -= excess;
    filter->has_last &= excess == 0;
    filter->has_first = search_job->end == SEARCH_EXHAUSTED;
}

static void go_to(struct explorer *explorer, size_t index)
{
    struct filter *filter = &explorer->filter;
    cursor_go_to_record(explorer, &filter->decoded_records.items[index]);
    filter->next = index;
    filter->followed = explorer->cursor.location;
    filter->takes_cursor = false;
}

static void follow_cursor(struct explorer *explorer)
{
    struct filter *filter = &explorer->filter;
    const struct location *location = &explorer->cursor.location;
    bool has_moved =
        location->stream != filter->followed.stream || location->record != filter->followed.record;
    /* Only a snapshot lets it go back into other streams. */
    bool is_outdated = explorer->snapshot->complete && !filter->had_snapshot;
    if ((!has_moved && !is_outdated) || location->stream == NO_STREAM ||
        location->record == UNKNOWN)
        return;
    size_t index = 0;
    while (index < filter->decoded_records.count &&
           !is_at(&filter->decoded_records.items[index], location))
        index++;
    if (index == filter->decoded_records.count || is_outdated) {
        start_over(explorer, *location, filter->takes_cursor && !has_moved);
        return;
    }
    filter->next = index;
    filter->followed = *location;
}

static void ask_for_more(struct explorer *explorer)
{
    struct filter *filter = &explorer->filter;
    size_t after = filter->has_last ? BATCH : filter->decoded_records.count - filter->next;
    size_t before = filter->has_first ? BATCH : filter->next;
    int step = after <= before ? 1 : -1;
    if (min_u64(before, after) >= BATCH / 2 || job_runner_is_busy(explorer->runners[JOB_FILTER]))
        return;
    struct location from = filter->anchor;
    if (filter->decoded_records.count > 0) {
        const struct decoded_record *decoded =
            &filter->decoded_records.items[step > 0 ? filter->decoded_records.count - 1 : 0];
        from.stream = decoded->stream;
        from.record = decoded->record.number;
    } else if (step > 0) {
        step = 0; /* the anchor itself may pass */
    }
    job_runner_submit(explorer->runners[JOB_FILTER],
                      search_job_new(explorer->snapshot, &filter->record_filter,
                                     explorer->readers[JOB_FILTER], from, step, BATCH));
}

void filter_refresh(struct explorer *explorer)
{
    struct filter *filter = &explorer->filter;
    if (!filter->is_set)
        return;
    follow_cursor(explorer);
    struct search_job *search_job = job_runner_take(explorer->runners[JOB_FILTER]);
    bool has_run_away = search_job && search_job->end == SEARCH_RUNAWAY;
    if (search_job)
        take_records(filter, search_job);
    job_free((struct job *)search_job);
    if (has_run_away) {
        filter_set(explorer, "");
        search_report_match_limit(explorer);
        return;
    }
    if (filter->takes_cursor && filter->decoded_records.count > 0)
        go_to(explorer, (size_t)min_u64(filter->next, filter->decoded_records.count - 1));
    ask_for_more(explorer);
}

void filter_move(struct explorer *explorer, struct motion motion)
{
    struct filter *filter = &explorer->filter;
    bool is_to_end = motion.kind == MOTION_TO && (motion.amount == 0 || motion.amount == INT64_MAX);
    if (motion.kind == MOTION_BY && filter->decoded_records.count > 0) {
        /* Between two hits, one step down is to the next. */
        motion.amount -= motion.amount > 0 && !filter_has_cursor(explorer);
        go_to(explorer, (size_t)motion_target(motion, filter->next, filter->decoded_records.count));
    } else if (is_to_end && (motion.amount == 0 || explorer->snapshot->complete)) {
        start_over(explorer, location_nowhere(), motion.amount == 0 ? 1 : -1);
    } else if (motion.kind != MOTION_BY) {
        status_note(explorer, "How many records pass the filter is not known.");
    }
}
