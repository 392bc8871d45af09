/*  Wide:  ┌ 1 ────┬ 2 ──────────┐     Narrow:  ┌ 2 ──────────┐
 *         ├ 3 ────┴─┬ 4 ─┬ 5 ───┤              ├ 1 3 4 5 6 ──┤
 *         ├ C ──────┴────┤      │              ├ C ──────────┤
 *         ├ 6 ───────────┴──────┤              └─────────────┘
 *         └─────────────────────┘
 *
 * While W is the tab, it takes the place of 3 to 5, with C beside it.
 */
#include "frame.h"

#include "panes/chain_lanes.h"
#include "weft/analysis/sites.h"
#include "weft/base/path.h"

enum {
    MIN_PANE = 10,
    MIN_WHY_ROWS = 8,    /* that the Why pane keeps from a Stack pane under it */
    MIN_SPLIT_ROWS = 10, /* fewer under the timeline get no Stack pane unless the user asks */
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

/* Returns the rows that the timeline would like for its lanes and a chain's marks. */
static int lane_rows(const struct panes *panes)
{
    return rows_for(timeline_row_count(panes->results)) +
           chain_lane_count(panes_find(panes, &timeline_pane)->state);
}

/* Returns the size that the mouse has set, as far as there is room, or else the usual one. */
static int dragged_size(const struct panes *panes, enum border border, int usual, int least,
                        int most)
{
    return panes->sizes[border] > 0 ? clamp(least, panes->sizes[border], most) : usual;
}

/* Cuts the Stack pane's box from the foot of another, of whose rows it gets a share. */
static struct rectangle cut_stack(const struct panes *panes, struct rectangle *box, int percent)
{
    int inner = box->height - 3;
    int rows = dragged_size(panes, BORDER_STACK, inner * percent / 100, 1, inner - 1);
    box->height -= rows + 1;
    return (struct rectangle){ box->x, box->y + box->height - 1, box->width, rows + 2 };
}

static struct layout narrow(const struct panes *panes, int width, int height)
{
    struct layout layout = { .has_tabs = true };
    int inner = height - 3;
    int lanes = clamp(2, lane_rows(panes) + 2, (inner + 1) / 2 + (inner >= 14));
    bool is_asked = panes->stack_choice == STACK_SHOWN || panes->focus == SLOT_STACK;
    bool shows_why = panes->tab == SLOT_WHY;
    bool has_stack = panes_want_stack(panes) &&
                     (is_asked || inner - lanes >= (shows_why ? MIN_WHY_ROWS + 5 : MIN_SPLIT_ROWS));
    if (has_stack)
        lanes = clamp(2, lanes, inner - MIN_SPLIT_ROWS);
    lanes = dragged_size(panes, BORDER_TIMELINE, lanes, 2, inner - (has_stack ? 3 : 2));
    layout.boxes[SLOT_TIMELINE] = (struct rectangle){ 0, 0, width, lanes + 2 };
    layout.boxes[panes->tab] = (struct rectangle){ 0, lanes + 1, width, height - lanes - 1 };
    if (has_stack)
        layout.boxes[SLOT_STACK] = cut_stack(panes, &layout.boxes[panes->tab], shows_why ? 35 : 56);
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
    int wanted = rows_for(max_u64((uint64_t)lane_rows(panes) + 1,
                                  min_u64(results->snapshot->threads.count, 24))) +
                 1;
    int top = clamp(3, wanted, (inner - findings) * (is_diff ? 3 : 2) / (is_diff ? 5 : 4));
    bool has_stack = panes_want_stack(panes);
    if (has_stack)
        top = clamp(3, top, (inner - findings) * 2 / 5);
    top = dragged_size(panes, BORDER_TIMELINE, top, 2, inner - findings - (has_stack ? 3 : 2));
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
    /* Gaps then has a column of functions, if Records can spare the room. */
    if (!is_diff && trace_has_sites(results->trace))
        gaps += clamp(0, (width - 140) / 2, 10);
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
    if (has_stack) {
        layout.boxes[SLOT_STACK] = cut_stack(panes, &layout.boxes[SLOT_GAPS], 70);
        layout.boxes[SLOT_STACK].width += markers;
        layout.boxes[SLOT_MARKERS].height = layout.boxes[SLOT_GAPS].height;
    }
    return layout;
}

/* Puts the Why pane in the place of a wide layout's middle row. */
static struct layout with_why(const struct panes *panes, struct layout layout)
{
    struct rectangle row = layout.boxes[SLOT_RECORDS];
    int stack = layout.boxes[SLOT_STACK].width > 0 ? panes->area.width * 3 / 8 : 0;
    layout.boxes[SLOT_GAPS] = layout.boxes[SLOT_MARKERS] = layout.boxes[SLOT_RECORDS] =
        (struct rectangle){ 0 };
    layout.boxes[SLOT_WHY] = (struct rectangle){ 0, row.y, panes->area.width - stack, row.height };
    if (stack > 0)
        layout.boxes[SLOT_STACK] =
            (struct rectangle){ panes->area.width - stack - 1, row.y, stack + 1, row.height };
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
    if (width < SIDE_BY_SIDE_WIDTH || height < 14)
        return narrow(panes, width, height);
    struct layout layout = wide(panes, width, height);
    return panes->tab == SLOT_WHY ? with_why(panes, layout) : layout;
}

enum arm {
    ARM_LEFT = 1,
    ARM_RIGHT = 2,
    ARM_UP = 4,
    ARM_DOWN = 8,
};

/* Returns the arms of a box's border in one cell. Boxes that share the cell add theirs up. */
static unsigned arms_at(const struct rectangle *box, int x, int y)
{
    int right = box->x + box->width - 1;
    int bottom = box->y + box->height - 1;
    unsigned arms = 0;
    if (x < box->x || x > right || y < box->y || y > bottom)
        return 0;
    if (y == box->y || y == bottom)
        arms |= (x > box->x ? ARM_LEFT : 0U) | (x < right ? ARM_RIGHT : 0U);
    if (x == box->x || x == right)
        arms |= (y > box->y ? ARM_UP : 0U) | (y < bottom ? ARM_DOWN : 0U);
    return arms;
}

static void draw_borders(const struct canvas *canvas, const struct rectangle *boxes, size_t count)
{
    static const char *const glyphs[] = { "",  "─", "─", "─", "│", "┘", "└", "┴",
                                          "│", "┐", "┌", "┬", "│", "┤", "├", "┼" };
    for (int y = 0; y < canvas->area.height; y++) {
        for (int x = 0; x < canvas->area.width; x++) {
            unsigned arms = 0;
            for (size_t i = 0; i < count; i++)
                arms |= arms_at(&boxes[i], x, y);
            if (arms)
                canvas_text(canvas, x, y, ROLE_BORDER, "%s", glyphs[arms]);
        }
    }
}

static struct canvas inside(const struct canvas *canvas, const struct rectangle *box)
{
    return canvas_part(
        canvas, (struct rectangle){ box->x + 1, box->y + 1, box->width - 2, box->height - 2 });
}

static int draw_title(const struct panes *panes, const struct canvas *row, int x, enum slot slot,
                      bool as_tab)
{
    const struct pane *pane = panes_at(panes, slot);
    const struct pane_type *type = pane->type;
    struct str512 detail = type->detail ? type->detail(pane) : str512_printf("%s", "");
    struct str512 order = sort_filter_detail(&pane->sort_filter);
    if (*order.text)
        detail = str512_printf("%s%s%s", order.text, *detail.text ? " · " : "", detail.text);
    bool is_tight =
        as_tab || canvas_measure(type->name) + canvas_measure(detail.text) + 8 > row->area.width;
    x = canvas_text(row, x, 0, slot == panes->focus ? ROLE_TITLE_FOCUSED : ROLE_TITLE, " %c %s ",
                    "123456WC"[slot], is_tight && type->tab_name ? type->tab_name : type->name);
    /* Among tabs, only a filter, an order or a short name has room. */
    if (*detail.text &&
        (!as_tab || *order.text || *detail.text == '&' || canvas_measure(detail.text) <= 10))
        x = canvas_text(row, x, 0, ROLE_FAINT, "%s· %s ", slot == panes->focus ? " " : "",
                        detail.text);
    return x;
}

/* Draws a tab, and returns the column of the next. */
static int draw_tab(const struct panes *panes, const struct canvas *row, int x, enum slot slot)
{
    if (!slot_is_tab(slot) || (slot == SLOT_WHY && panes->tab != SLOT_WHY))
        return x;
    const struct pane_type *type = panes_at(panes, slot)->type;
    if (slot == panes->tab)
        return draw_title(panes, row, x, slot, slot != SLOT_WHY) + 1;
    if (row->area.width < 76 || panes->tab == SLOT_WHY)
        return canvas_text(row, x, 0, ROLE_FAINT, " %d ", (int)slot + 1) + 1;
    return canvas_text(row, x, 0, ROLE_FAINT, " %d %s ", (int)slot + 1,
                       type->tab_name ? type->tab_name : type->name) +
           1;
}

static void draw_tabs(const struct panes *panes, const struct canvas *row)
{
    int x = 0;
    for (enum slot slot = 0; slot < SLOT_COUNT; slot++)
        x = draw_tab(panes, row, x, slot);
}

enum slot frame_tab_at(const struct panes *panes, int column)
{
    struct canvas row = canvas_for_row_text(NULL, panes->area.width - 2);
    int x = 0;
    for (enum slot slot = 0; slot < SLOT_COUNT; slot++) {
        x = draw_tab(panes, &row, x, slot);
        if (column <= x)
            return slot;
    }
    return panes->tab;
}

static void draw_panes(struct panes *panes, const struct canvas *canvas)
{
    struct layout layout = layout_panes(panes);
    draw_borders(canvas, layout.boxes, SLOT_COUNT);
    for (enum slot slot = 0; slot < SLOT_COUNT; slot++) {
        const struct rectangle *box = &layout.boxes[slot];
        if (box->width == 0)
            continue;
        struct pane *pane = panes_at(panes, slot);
        struct canvas content = inside(canvas, box);
        struct canvas title = canvas_cells(canvas, box->x + 1, box->y, box->width - 2);
        /* Else it would queue behind the scan for each of thousands of rows. */
        pager_lock(table_pager(panes->results->snapshot->entries));
        pane->type->draw(pane, &content);
        pager_unlock(table_pager(panes->results->snapshot->entries));
        if (layout.has_tabs && slot_is_tab(slot))
            draw_tabs(panes, &title);
        else
            draw_title(panes, &title, 0, slot, false);
    }
}

static void draw_overlay(struct pane *pane, const struct canvas *canvas)
{
    const struct results *results = pane->results;
    struct rectangle box = { 0, 0, canvas->area.width, canvas->area.height };
    struct canvas content = inside(canvas, &box);
    struct canvas title = canvas_cells(canvas, 1, 0, box.width - 2);
    draw_borders(canvas, &box, 1);
    int x = canvas_text(&title, 0, 0, ROLE_TITLE_FOCUSED, " %s ", pane->type->name);
    if (pane->type == &statistics_pane && (results->mode == MODE_DIFF || results->options->driver))
        x = canvas_text(&title, x, 0, ROLE_NOTE, " of %s alone", path_name(results->trace->path));
    if (pane->type->detail)
        canvas_text(&title, x, 0, ROLE_FAINT, " · %s ", pane->type->detail(pane).text);
    pane->type->draw(pane, &content);
}

void frame_draw(struct panes *panes, const struct canvas *canvas)
{
    panes->area = canvas->area;
    if (panes->overlay)
        draw_overlay(panes->overlay, canvas);
    else
        draw_panes(panes, canvas);
}
