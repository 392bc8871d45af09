/* The Gaps pane. An analysis has only the longest gaps, so that it comes soon. Once the pane has
 * the focus, a job lists all of them; the longest keep their rows. */
#include "weft/analysis/gaps.h"
#include "site_pane.h"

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

/* Adds the selected gap's site to its description in the status line, once that is known. */
static void add_site_to_status(const struct pane *pane)
{
    struct str512 *message = &pane->cursor->status->text;
    if (!pane->results->sites || pane->scroll.selected >= table_count(gaps_of(pane)))
        return;
    struct gap gap = gap_at(gaps_of(pane), pane->scroll.selected);
    if (!cursor_is_at(pane->cursor, &gap.location) ||
        strcmp(message->text, gap_text(pane->results->snapshot, &gap).text) != 0)
        return;
    struct site site = sites_get(pane->results->sites, site_key_of_gap(&gap));
    struct str512 sentence = site_sentence(&site, &gap);
    if (*sentence.text)
        str512_append(message, " %s", sentence.text);
}

static void refresh(struct pane *pane)
{
    site_pane_refresh(pane);
    add_site_to_status(pane);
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

static struct view view(const struct pane *pane)
{
    return site_pane_view(pane, view_of_gaps(pane->results->snapshot, gaps_of(pane)));
}

static void add_columns(const struct pane *pane, struct pane_columns *columns)
{
    const struct trace *trace = pane->results->trace;
    bool has_ticks = clock_is_counter(&trace->clock);
    ADD_COLUMN(columns, has_ticks ? "ticks" : "duration_ns", has_ticks ? "ticks" : "gap", 1, 7,
               .order = DESCENDING, .sort_name = "gap", .sort_key = "span");
    add_thread_columns(pane, columns, 2);
    /* In a narrow pane the label stands for the tid, which leaves room for the function. */
    bool is_narrow = trace_has_sites(trace) && columns->room < 60;
    columns->count -= is_narrow;
    ADD_COLUMN(columns, "why", "reason", is_narrow ? 1 : 2, -15, .order = ASCENDING,
               .sort_key = "reason_text");
    ADD_COLUMN(columns, "time", trace_has(trace, CAP_WAKEUPS) ? "end time" : "time", 1,
               time_width(pane->results), 2, .order = ASCENDING, .sort_name = "time");
    if (trace_has_sites(trace))
        ADD_COLUMN(columns, is_narrow ? "code" : "site", "function", is_narrow ? 1 : 2,
                   is_narrow ? -8 : -20, 1, .order = ASCENDING);
    columns->room--;
}

static void select_row(struct pane *pane, uint64_t index)
{
    struct gap gap = gap_at(gaps_of(pane), index);
    cursor_go(pane->cursor, gap.location);
    status_show(pane->cursor->status, ROLE_TEXT, "", "%s",
                gap_text(pane->results->snapshot, &gap).text);
}

static const char *when_empty(const struct pane *pane)
{
    return pane->results->snapshot->complete ? pane->results->trace->texts.without_gaps
                                             : "None found so far.";
}

static struct str512 detail(const struct pane *pane)
{
    if (!pane->results->snapshot->complete || site_pane_is_partial(pane))
        return str512_printf("so far");
    if (has_only_longest(pane))
        return str512_printf("the longest %s so far", text_count(ANALYSIS_GAPS).text);
    return str512_printf("%s", trace_has(pane->results->trace, CAP_WAKEUPS) ? "worst delays" : "");
}

const struct pane_type gaps_pane = {
    TABLE_PANE("Gaps", add_columns),
    .draw_heading = table_pane_draw_heading,
    .location_of = table_pane_location,
    .detail = detail,
    .refresh = refresh,
    .close = close_pane,
};
