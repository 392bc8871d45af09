/* The Gaps pane. An analysis has only the longest gaps, so that it comes soon. Once the pane has
 * the focus, a job lists all of them; the longest keep their rows. */
#include "weft/analysis/gaps.h"
#include "draw.h"
#include "weft/analysis/delays.h"

enum {
    DURATION_WIDTH = 7,
    REASON_WIDTH = 16,
};

struct gaps_job {
    struct job job;
    const struct snapshot *snapshot;
    struct table *gaps;
};

static void list_gaps(struct job *job, struct progress_cb progress)
{
    struct gaps_job *gaps_job = (struct gaps_job *)job;
    (void)progress;
    gaps_job->gaps = gaps_longest(gaps_job->snapshot, 0, UNKNOWN);
}

static void clear(struct job *job)
{
    table_free(((struct gaps_job *)job)->gaps);
}

static const struct table *gaps_of(const struct pane *pane)
{
    const struct gaps_job *done = pane->state;
    return done ? done->gaps : pane->results->analysis->gaps;
}

static bool has_only_longest(const struct pane *pane)
{
    return !pane->state && table_count(pane->results->analysis->gaps) == ANALYSIS_GAPS;
}

static void refresh(struct pane *pane)
{
    struct job_runner *runner = pane->results->runners[JOB_GAPS];
    if (job_runner_is_busy(runner)) {
        pane->state = job_runner_take(runner);
        if (pane->state)
            sort_filter_invalidate(&pane->sort_filter);
    } else if (pane->has_focus && pane->results->snapshot->complete && has_only_longest(pane)) {
        struct gaps_job *gaps_job = memory_zeroed(1, sizeof *gaps_job);
        *gaps_job = (struct gaps_job){ { list_gaps, clear }, pane->results->snapshot, NULL };
        job_runner_submit(runner, &gaps_job->job);
    }
}

static void close_pane(struct pane *pane)
{
    job_free(pane->state);
}

static uint64_t count(const struct pane *pane)
{
    return table_count(gaps_of(pane));
}

static struct location location_of(const struct pane *pane, uint64_t index)
{
    return gap_at(gaps_of(pane), index).location;
}

static int reason_column(const struct pane *pane)
{
    return DURATION_WIDTH + thread_label_width(pane->results) + tid_width(pane->results) + 6;
}

static bool has_room_for_time(const struct pane *pane, const struct canvas *row)
{
    return reason_column(pane) + REASON_WIDTH + time_width(pane->results) < row->area.width;
}

static void draw_heading(const struct pane *pane, const struct canvas *row)
{
    int x = canvas_text(row, 1, 0, ROLE_HEADING, "%*s %*s  %-*s", DURATION_WIDTH,
                        clock_is_counter(&pane->results->trace->clock) ? "ticks" : "gap",
                        thread_label_width(pane->results) + tid_width(pane->results) + 2, "tid",
                        REASON_WIDTH, "reason");
    if (has_room_for_time(pane, row))
        canvas_text(row, x, 0, ROLE_HEADING, "%*s", time_width(pane->results),
                    trace_has(pane->results->trace, CAP_WAKEUPS) ? "end time" : "time");
}

static void draw_row(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    struct gap gap = gap_at(gaps_of(pane), index);
    struct str64 reason = gap_reason_text(pane->results->trace, &gap);
    if (delay_is_doubtful(&gap))
        reason = str64_printf("%.40s (?)", reason.text);
    enum role role = gap.reason == GAP_UNKNOWN ? ROLE_FAINT : ROLE_TEXT;
    struct str64 length = clock_is_counter(&pane->results->trace->clock)
                              ? text_short_count(delay_ticks(&gap.delay), DURATION_WIDTH)
                              : text_duration(gap.duration_ns);
    int x = canvas_text(row, 1, 0, ROLE_TEXT, "%*s", DURATION_WIDTH, length.text);
    x = draw_thread_label(
        pane->results, row, x + 2,
        snapshot_thread_at(pane->results->snapshot, gap.location.tid, gap.location.time));
    canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(pane->results),
                text_id(gap.location.tid).text);
    x = reason_column(pane);
    if (!has_room_for_time(pane, row)) {
        canvas_text(row, x, 0, role, "%s", reason.text);
        return;
    }
    struct canvas field = canvas_part(row, (struct rectangle){ x, 0, REASON_WIDTH - 1, 1 });
    canvas_text(&field, 0, 0, role, "%s", reason.text);
    canvas_text(row, x + REASON_WIDTH, 0, ROLE_FAINT, "%*s", time_width(pane->results),
                snapshot_time_text(pane->results->snapshot, gap.location.time).text);
}

static void select_row(struct pane *pane, uint64_t index)
{
    struct gap gap = gap_at(gaps_of(pane), index);
    cursor_go(pane->cursor, gap.location);
    status_show(pane->cursor->status, ROLE_TEXT, "", gap_story(pane->results->snapshot, &gap));
}

static const char *when_empty(const struct pane *pane)
{
    return pane->results->snapshot->complete ? pane->results->trace->texts.without_gaps
                                             : "None found so far.";
}

static struct str512 detail(const struct pane *pane)
{
    if (!pane->results->snapshot->complete)
        return str512_printf("so far");
    if (has_only_longest(pane))
        return str512_printf("the longest %s so far", text_count(ANALYSIS_GAPS).text);
    return str512_printf("%s", trace_has(pane->results->trace, CAP_WAKEUPS) ? "worst delays" : "");
}

static const struct sort_column sortable[] = {
    { "gap", true }, { "tid", false }, { "reason", false }, { "time", false }, { 0 }
};

static struct sort_key key_of(const struct pane *pane, uint64_t index, size_t column)
{
    struct gap gap = gap_at(gaps_of(pane), index);
    const struct sort_key keys[] = { key_of_count(trace_has(pane->results->trace, CAP_WAKEUPS)
                                                      ? delay_ticks(&gap.delay)
                                                      : gap.duration_ns),
                                     key_of_count((uint64_t)gap.location.tid),
                                     key_of_text(gap_reason_text(pane->results->trace, &gap).text),
                                     key_of_count(gap.location.time) };
    return keys[column];
}

static const struct list list = {
    .columns = sortable,
    .key_of = key_of,
    .count = count,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .select = select_row,
    .when_empty = when_empty,
    .location_of = location_of,
};

const struct pane_type gaps_pane = {
    .name = "Gaps", .detail = detail, .list = &list, .refresh = refresh, .close = close_pane
};
