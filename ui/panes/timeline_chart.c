#include "timeline_chart.h"

#include <string.h>

#include "draw.h"
#include "weft/session/match_map.h"

enum {
    AXIS_SPACING = 12 /* the fewest columns between two labels */
};

int chart_column(const struct chart *chart, uint64_t time)
{
    if (time == UNKNOWN || time < chart->window.start)
        return -1;
    uint64_t column = (time - chart->window.start) / chart->window.ticks_per_column;
    return column < (uint64_t)chart->window.columns ? (int)column : -1;
}

/* Returns 1, 2 or 5 times a power of ten, and the decimals that its multiples need in seconds. */
static uint64_t axis_step_ns(uint64_t min_ns, int *decimals)
{
    static const uint64_t multiples[] = { 1, 2, 5 };
    *decimals = 9;
    for (uint64_t power = 1; power < UINT64_MAX / 50; power *= 10) {
        for (size_t i = 0; i < LENGTH(multiples); i++) {
            if (power * multiples[i] >= min_ns)
                return power * multiples[i];
        }
        *decimals -= *decimals > 0;
    }
    return UINT64_MAX / 2;
}

uint64_t chart_time(const struct chart *chart, int column)
{
    return sat_add(chart->window.start, sat_mul((uint64_t)column, chart->window.ticks_per_column));
}

void chart_draw_matches(const struct chart *chart, const struct canvas *row,
                        const struct lanes *lanes, int64_t id)
{
    const struct lane *lane = lanes_find(lanes, id);
    struct span span;
    for (int column = 0; lane && column < chart->window.columns; column++) {
        if (lanes_sample(lanes, lane, chart_time(chart, column), chart_time(chart, column + 1),
                         &span))
            canvas_text(row, column, 0, ROLE_MATCH, "◆");
    }
}

static bool column_meets(const struct chart *chart, int column, struct interval times)
{
    return chart_time(chart, column) <= times.last && chart_time(chart, column + 1) > times.first;
}

static void draw_range(const struct chart *chart, const struct canvas *row)
{
    const struct timeline *timeline = chart->pane->state;
    struct interval times = range_times(&timeline->range);
    for (int column = 0; !interval_is_any(times) && column < chart->window.columns; column++) {
        if (column_meets(chart, column, times))
            canvas_restyle(row, column, 1, ROLE_RANGE);
    }
}

void chart_draw_axis(const struct chart *chart, const struct canvas *row)
{
    /* A counter's axis is laid out as if its ticks were nanoseconds, and is labelled in ticks. */
    bool is_counter = clock_is_counter(&chart->pane->results->trace->clock);
    const struct clock *clock =
        is_counter ? &(struct clock){ .ns_per_tick = 1 } : &chart->pane->results->trace->clock;
    uint64_t origin = timeline_origin(chart->pane->results);
    uint64_t column_ns = sat_mul(chart->window.ticks_per_column, clock->ns_per_tick);
    int decimals;
    uint64_t step_ns = axis_step_ns(sat_mul(column_ns, AXIS_SPACING), &decimals);
    uint64_t first = (clock_elapsed_ns(clock, origin, chart->window.start) + step_ns - 1) / step_ns;
    for (uint64_t i = first; i - first <= (uint64_t)chart->window.columns; i++) {
        uint64_t ns = sat_mul(i, step_ns);
        int column = chart_column(chart, sat_add(origin, ns / clock->ns_per_tick));
        struct str64 label = is_counter
                                 ? str64_printf("+%s", text_short_count(ns, AXIS_SPACING - 2).text)
                                 : text_offset(ns, decimals);
        int end = column + (int)strlen(label.text);
        bool hides_cursor = chart->cursor_column >= column && chart->cursor_column < end;
        if (column < 0)
            break;
        canvas_text(row, column, 0, ROLE_BORDER, "│");
        if (end <= chart->window.columns && (!hides_cursor || chart->cursor_column == column))
            canvas_text(row, column + 1, 0, ROLE_FAINT, "%s", label.text + 1);
    }
    draw_range(chart, row);
    if (chart->cursor_column >= 0)
        canvas_text(row, chart->cursor_column, 0, ROLE_CURSOR, "▼");
}

void chart_draw_findings(const struct chart *chart, const struct canvas *row,
                         const struct timeline_row *lane)
{
    const struct results *results = chart->pane->results;
    const struct findings *findings = &results->analysis->results.findings;
    /* Backwards, so that where two share a column the more severe is seen. */
    for (size_t i = (size_t)min_u64(findings->count, MAX_MARKED_FINDINGS); i-- > 0;) {
        const struct location *at = &findings->items[i].location;
        struct index_entry entry = { .tid = at->tid, .cpu = at->cpu, .stream = at->stream };
        int column = chart_column(chart, at->time);
        if (column >= 0 &&
            (!lane || (at->stream != NO_STREAM &&
                       lanes_lane_of(lane->work, results->snapshot, &entry) == lane->lane)))
            canvas_text(row, column, 0, severity_role(findings->items[i].severity), "▲");
    }
}

static void draw_divergences(const struct chart *whole, const struct canvas *row)
{
    const struct diff *diff = whole->pane->results->diff;
    for (int column = 0; column < whole->window.columns; column++) {
        uint64_t first = diff_first_group_from(diff, chart_time(whole, column));
        if (first < diff->group_count &&
            divergence_at(diff->groups, first).location.time < chart_time(whole, column + 1))
            canvas_text(row, column, 0, ROLE_ERROR, "▲");
    }
}

void chart_draw_overview(const struct chart *chart, const struct canvas *row)
{
    const struct pane *pane = chart->pane;
    struct chart whole = { .pane = pane, .window = timeline_whole(pane->state) };
    struct interval shown = { chart->window.start, chart_time(chart, chart->window.columns) - 1 };
    bool is_zoomed = chart->window.ticks_per_column < whole.window.ticks_per_column;
    for (int column = 0; column < whole.window.columns; column++) {
        bool is_shown = is_zoomed && column_meets(&whole, column, shown);
        canvas_text(row, column, 0, is_shown ? ROLE_CURSOR : ROLE_BORDER, "%s",
                    is_shown ? "━" : "─");
    }
    draw_range(&whole, row);
    if (pane->highlight->match_map)
        chart_draw_matches(&whole, row, pane->highlight->match_map->all, 0);
    if (shows_both_sides(pane->results))
        draw_divergences(&whole, row);
    else
        chart_draw_findings(&whole, row, NULL);
}
