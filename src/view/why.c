#include "weft/view/why.h"

#include <inttypes.h>

#include "weft/analysis/spans.h"

/* The cells of a row. */
struct why_cells {
    struct str512 what, detail, brief;
    struct str64 duration, state, position;
};

static void add_part(struct str512 *text, const char *part)
{
    if (*part)
        str512_append(text, "%s%s", *text->text ? " · " : "", part);
}

static void add_site(struct why_cells *cells, struct sites *sites, struct site_key key,
                     bool has_kernel_function)
{
    struct site site = sites_get(sites, key);
    site.kernel_function = has_kernel_function ? site.kernel_function : NULL;
    add_part(&cells->detail, site_text(&site).text);
    site.inlined = site.library = frame_at(UNKNOWN);
    site.code.line = 0;
    add_part(&cells->brief, site_text(&site).text);
}

static void add_text(struct why_cells *cells, const char *text)
{
    add_part(&cells->detail, text);
    add_part(&cells->brief, text);
}

static void describe_wait(const struct view *view, const struct wait *wait, struct why_cells *cells)
{
    const struct snapshot *snapshot = view->snapshot;
    const char *state = wait_state_letter(wait->state);
    cells->what =
        str512_printf("%s", snapshot_thread_name(snapshot, wait->tid, wait->start_time).text);
    cells->duration = why_duration_text(snapshot, wait);
    cells->state = str64_printf("%s", state ? state : "?");
    cells->position = wait_position(snapshot->trace, wait);
    add_site(cells, view->sites, why_site_key(wait), !(wait->flags & WAIT_PREEMPTED));
    if (!*cells->detail.text)
        add_text(cells, why_blocked_in(snapshot, wait).text);
    if (wait->flags & WAIT_IN_CALL && wait->call.address != 0 && wait->call.joined == 0)
        add_part(&cells->detail, str64_printf("on 0x%" PRIx64, wait->call.address).text);
}

static void describe_spans(const struct snapshot *snapshot, const struct hop *hop,
                           const struct location *location, struct why_cells *cells)
{
    struct spans_around spans = spans_around(
        snapshot, location->tid,
        location->tid == hop->wait.tid ? why_span_times(&hop->wait) : why_waker_span_times(hop));
    struct str512 names = { "" };
    for (size_t i = 0; i < spans.count; i++) {
        const struct named_span *span = &spans.items[i];
        str512_append(&names, "%s%s", i > 0 ? " > " : "", span_name(snapshot, span).text);
        cells->duration = clock_duration_text(
            &snapshot->trace->clock, span->end == UNKNOWN ? UNKNOWN : span->end - span->start);
    }
    cells->what = str512_printf("%s  in span", location->tid == hop->wait.tid ? "" : "  ");
    add_text(cells, names.text);
}

static void describe_waker(const struct view *view, const struct hop *hop, bool is_busy,
                           struct why_cells *cells)
{
    const struct snapshot *snapshot = view->snapshot;
    const struct wait *wait = &hop->wait;
    const char *interrupt = wait_interrupt(snapshot, wait);
    if (wait_is_woken_by_thread(wait))
        cells->what = str512_printf(
            "  woken by %s", snapshot_thread_name(snapshot, wait->waker, wait->ready_time).text);
    else if (wait_is_woken_by_interrupt(wait))
        cells->what = str512_printf("  woken by %s", interrupt ? interrupt : "an interrupt");
    else
        cells->what = str512_printf("  woken");
    if (is_busy) {
        cells->duration = clock_duration_text(&snapshot->trace->clock, hop->waker_ran);
        cells->state = str64_printf("busy");
    }
    if (wait_is_woken_by_interrupt(wait) && wait->waker_cpu != NO_ID)
        add_text(cells, str64_printf("interrupt on cpu %s", text_id(wait->waker_cpu).text).text);
    if (wait->waker_kind == WAKER_ONE_OF_SEVERAL)
        add_text(cells, str64_printf("the likeliest of %u", wait->wakers).text);
    if (wait_is_ended_by_exit(wait))
        add_text(cells, "its exit");
    else
        add_site(cells, view->sites, why_waker_site_key(wait), false);
}

static void describe_delay(const struct snapshot *snapshot, const struct wait *wait,
                           const struct contention *contention, struct why_cells *cells)
{
    const struct clock *clock = &snapshot->trace->clock;
    struct str64 idle = contention_idle_text(contention);
    cells->what = str512_printf("  runnable on cpu %s", text_id(contention->cpu).text);
    cells->duration = clock_duration_text(clock, wait_runnable_ticks(wait));
    cells->position = wait_position(snapshot->trace, wait);
    add_text(cells, prio_text(wait->prio).text);
    if (contention->has_idle_cpus)
        add_text(cells, str64_printf("%s idle", *idle.text ? idle.text : "no other cpu").text);
    if (contention->interrupt_ticks != UNKNOWN && contention->interrupt_ticks > 0)
        add_text(cells, str64_printf("%s in interrupts",
                                     clock_duration_text(clock, contention->interrupt_ticks).text)
                            .text);
}

static void describe_holder(const struct view *view, const struct wait *wait,
                            const struct holder *holder, const struct location *location,
                            struct why_cells *cells)
{
    const struct snapshot *snapshot = view->snapshot;
    uint64_t percent = (scale_u64(200, holder->ticks, wait_runnable_ticks(wait)) + 1) / 2;
    struct str64 name = snapshot_thread_name(snapshot, holder->tid, holder->time);
    cells->what = str512_printf("    %s%s", holder->tid == IDLE_TID ? "" : "behind ",
                                holder->tid == IDLE_TID ? "the cpu idle" : name.text);
    cells->duration = clock_duration_text(&snapshot->trace->clock, holder->ticks);
    cells->state =
        str64_printf("%s%s%%", percent == 0 ? "<" : "", text_count(max_u64(percent, 1)).text);
    add_text(cells, prio_text(holder_prio(snapshot, holder)).text);
    if (location->record != UNKNOWN)
        add_site(cells, view->sites, (struct site_key){ SITE_OF_STACK, *location, 0 }, false);
}

static struct why_cells describe(const struct view *view, const struct why_row *row)
{
    const struct why *why = view->context;
    struct hop hop = hop_at(why->hops, row->hop);
    const struct contention *contention = why_contention(why, row->hop);
    struct why_cells cells = { .position = why_position_text(view->snapshot, &row->location) };
    bool is_busy = why->end == CHAIN_BUSY_WAKER && row->hop + 1 == table_count(why->hops);
    if (row->kind == WHY_ROW_WAIT)
        describe_wait(view, &hop.wait, &cells);
    else if (row->kind == WHY_ROW_SPANS)
        describe_spans(view->snapshot, &hop, &row->location, &cells);
    else if (row->kind == WHY_ROW_WAKER)
        describe_waker(view, &hop, is_busy, &cells);
    else if (row->kind == WHY_ROW_DELAY)
        describe_delay(view->snapshot, &hop.wait, contention, &cells);
    else
        describe_holder(view, &hop.wait, &contention->holders.items[row->holder], &row->location,
                        &cells);
    return cells;
}

static void why_columns(struct view_row *row)
{
    const struct why_row *own = row->item;
    struct why_cells cells = { 0 };
    if (view_selects_next(row, 6))
        cells = describe(row->view, own);
    row->location = own->location;
    row->style = own->kind == WHY_ROW_WAIT ? CELL_STYLE_TITLE : CELL_STYLE_PLAIN;
    COLUMN_TEXT(row, "what", cells.what.text);
    COLUMN_WORD(row, "duration", cells.duration.text);
    COLUMN_WORD(row, "state", cells.state.text);
    row->style = CELL_STYLE_PLAIN;
    COLUMN_TEXT(row, "detail", cells.detail.text);
    COLUMN_TEXT(row, "brief", cells.brief.text);
    row->style = CELL_STYLE_FAINT;
    COLUMN_WORD(row, "position", cells.position.text);
}

struct view view_of_why(const struct why *why)
{
    return (struct view){ "rows", why_columns, VIEW_TABLE(why->rows), .snapshot = why->snapshot,
                          .context = why };
}
