/*  Wide:  ┌ 1 ────┬ 2 ──────────┐     Narrow:  ┌ 2 ──────────┐
 *         ├ 3 ────┴─┬ 4 ─┬ 5 ───┤              ├ 1 3 4 5 6 ──┤
 *         ├ 6 ──────┴────┴──────┤              └─────────────┘
 *         └─────────────────────┘
 */
#include "layout.h"

#include "panes/draw.h"
#include "timeline.h"

enum {
    MIN_PANE = 10
};

static int clamp(int least, int wanted, int most)
{
    int fitted = wanted < most ? wanted : most;
    return fitted > least ? fitted : least;
}

static int rows_for(uint64_t count)
{
    return (int)min_u64(count, 1000);
}

/* Returns the size that the mouse has set, as far as there is room, or else the usual one. */
static int dragged_size(const struct panes *panes, enum border border, int usual, int least,
                        int most)
{
    return panes->sizes[border] > 0 ? clamp(least, panes->sizes[border], most) : usual;
}

static struct layout narrow(const struct panes *panes, int width, int height)
{
    struct layout layout = { .has_tabs = true };
    int inner = height - 3;
    int lanes =
        clamp(2, rows_for(timeline_row_count(panes->results)) + 2, (inner + 1) / 2 + (inner >= 14));
    lanes = dragged_size(panes, BORDER_TIMELINE, lanes, 2, inner - 2);
    layout.boxes[SLOT_TIMELINE] = (struct rectangle){ 0, 0, width, lanes + 2 };
    layout.boxes[panes->tab] = (struct rectangle){ 0, lanes + 1, width, height - lanes - 1 };
    return layout;
}

static struct layout without_timeline(const struct panes *panes, int width, int height)
{
    struct layout layout = { 0 };
    int findings = clamp(1, rows_for(panes->results->analysis->results.findings.count),
                         clamp(1, height / 4, 5));
    /* What a short table leaves goes to the details of a finding. */
    const struct pane *records = panes_at(panes, SLOT_RECORDS);
    if (records->type->count && panes->results->analysis->results.findings.count > 0)
        findings =
            clamp(findings, height - rows_for(records->type->count(records)) - 4, height / 2);
    findings = dragged_size(panes, BORDER_FINDINGS, findings, 1, height - 5);
    layout.boxes[SLOT_RECORDS] = (struct rectangle){ 0, 0, width, height - findings - 1 };
    layout.boxes[SLOT_FINDINGS] =
        (struct rectangle){ 0, height - findings - 2, width, findings + 2 };
    return layout;
}

static struct layout wide(const struct panes *panes, int width, int height)
{
    const struct results *results = panes->results;
    bool is_diff = results->mode == MODE_DIFF;
    int inner = height - 4;
    int findings = clamp(1, is_diff ? 6 : rows_for(results->analysis->results.findings.count),
                         clamp(1, inner / 5, is_diff ? 6 : 5));
    findings = dragged_size(panes, BORDER_FINDINGS, findings, 1, inner - 6);
    int wanted = rows_for(max_u64(timeline_row_count(results) + 1,
                                  min_u64(results->snapshot->threads.count, 24))) +
                 1;
    int top = clamp(3, wanted, (inner - findings) * (is_diff ? 3 : 2) / (is_diff ? 5 : 4));
    top = dragged_size(panes, BORDER_TIMELINE, top, 2, inner - findings - 2);
    int middle = inner - findings - top;

    int thread = thread_label_width(results) + tid_width(results);
    int threads = is_diff ? clamp(33, thread + 18, 60) : thread + 26;
    if (trace_has(results->trace, CAP_THREAD_NAMES))
        threads =
            clamp(thread + THREAD_NAME_WIDTH + 21, width * 2 / 5, thread + THREAD_NAME_WIDTH + 57);
    threads += is_diff ? 0 : report_columns_width(&results->report_columns);
    int gaps = clamp(thread + (is_diff ? 42 + clamp(3, 2 * cpu_width(results) - 3, 9) : 28),
                     width * (is_diff ? 30 : 24) / 100, thread + 60);
    int markers = clamp(time_width(results) + 2 * cpu_width(results) + 15, width / 5,
                        time_width(results) + 38);
    threads = dragged_size(panes, BORDER_THREADS, threads, MIN_PANE, width - 3 * MIN_PANE);
    gaps = dragged_size(panes, BORDER_GAPS, gaps, MIN_PANE, width - 3 * MIN_PANE);
    if (panes->sizes[BORDER_GAPS] > 0 || panes->sizes[BORDER_MARKERS] > 0)
        markers = clamp(MIN_PANE, dragged_size(panes, BORDER_MARKERS, markers, 1, width),
                        width - gaps - MIN_PANE);

    struct layout layout = { 0 };
    layout.boxes[SLOT_THREADS] = (struct rectangle){ 0, 0, threads + 1, top + 2 };
    layout.boxes[SLOT_TIMELINE] = (struct rectangle){ threads, 0, width - threads, top + 2 };
    layout.boxes[SLOT_GAPS] = (struct rectangle){ 0, top + 1, gaps + 1, middle + 2 };
    layout.boxes[SLOT_MARKERS] = (struct rectangle){ gaps, top + 1, markers + 1, middle + 2 };
    layout.boxes[SLOT_RECORDS] =
        (struct rectangle){ gaps + markers, top + 1, width - gaps - markers, middle + 2 };
    layout.boxes[SLOT_FINDINGS] = (struct rectangle){ 0, top + middle + 2, width, findings + 2 };
    return layout;
}

struct layout layout_panes(const struct panes *panes)
{
    int width = panes->area.width;
    int height = panes->area.height;
    if (panes->maximised) {
        struct layout layout = { 0 };
        layout.boxes[panes->focus] = (struct rectangle){ 0, 0, width, height };
        return layout;
    }
    if (!trace_has(panes->results->trace, CAP_TIMES))
        return without_timeline(panes, width, height);
    return width >= SIDE_BY_SIDE_WIDTH && height >= 14 ? wide(panes, width, height)
                                                       : narrow(panes, width, height);
}
