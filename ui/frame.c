#include "frame.h"

#include "layout.h"
#include "weft/base/path.h"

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
    x = canvas_text(row, x, 0, slot == panes->focus ? ROLE_TITLE_FOCUSED : ROLE_TITLE, " %d %s ",
                    (int)slot + 1, is_tight && type->tab_name ? type->tab_name : type->name);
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
    const struct pane_type *type = panes_at(panes, slot)->type;
    if (slot == SLOT_TIMELINE)
        return x;
    if (slot == panes->tab)
        return draw_title(panes, row, x, slot, true) + 1;
    if (row->area.width < 76)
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
        if (layout.has_tabs && slot != SLOT_TIMELINE)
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
