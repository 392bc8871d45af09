#include "frame.h"

#include "layout.h"
#include "overlay.h"
#include "panes/sort_filter.h"

enum arm {
    ARM_LEFT = 1,
    ARM_RIGHT = 2,
    ARM_UP = 4,
    ARM_DOWN = 8,
};

/* The arms of a box's border in one cell. Boxes that share the cell add theirs up. */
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

static struct canvas title_row(const struct canvas *canvas, const struct rectangle *box)
{
    return canvas_part(canvas, (struct rectangle){ box->x + 1, box->y, box->width - 2, 1 });
}

static int draw_title(const struct explorer *explorer, const struct canvas *row, int x,
                      enum slot slot, bool as_tab)
{
    const struct pane *pane = pane_in(explorer, slot);
    struct str512 detail = pane->detail ? pane->detail(explorer) : str512_printf("%s", "");
    struct str512 arranged = sort_filter_detail(explorer, slot);
    if (*arranged.text)
        detail =
            str512_printf("%.100s%s%.400s", arranged.text, *detail.text ? " · " : "", detail.text);
    bool is_tight =
        as_tab || canvas_measure(pane->name) + canvas_measure(detail.text) + 8 > row->area.width;
    x = canvas_text(row, x, 0, slot == explorer->focus ? ROLE_TITLE_FOCUSED : ROLE_TITLE, " %d %s ",
                    (int)slot + 1, is_tight && pane->tab_name ? pane->tab_name : pane->name);
    /* Among tabs, only a filter, an order or a short name has room. */
    if (*detail.text &&
        (!as_tab || *arranged.text || *detail.text == '&' || canvas_measure(detail.text) <= 10))
        x = canvas_text(row, x, 0, ROLE_FAINT, "%s· %s ", slot == explorer->focus ? " " : "",
                        detail.text);
    return x;
}

/* Returns the column of the next. */
static int draw_tab(const struct explorer *explorer, const struct canvas *row, int x,
                    enum slot slot)
{
    const struct pane *pane = pane_in(explorer, slot);
    if (slot == SLOT_TIMELINE)
        return x;
    if (slot == explorer->tab)
        return draw_title(explorer, row, x, slot, true) + 1;
    if (row->area.width < 76)
        return canvas_text(row, x, 0, ROLE_FAINT, " %d ", (int)slot + 1) + 1;
    return canvas_text(row, x, 0, ROLE_FAINT, " %d %s ", (int)slot + 1,
                       pane->tab_name ? pane->tab_name : pane->name) +
           1;
}

static void draw_tabs(const struct explorer *explorer, const struct canvas *row)
{
    int x = 0;
    for (enum slot slot = 0; slot < SLOT_COUNT; slot++)
        x = draw_tab(explorer, row, x, slot);
}

enum slot frame_tab_at(const struct explorer *explorer, int column)
{
    struct canvas row = canvas_for_row_text(NULL, explorer->body.width - 2);
    int x = 0;
    for (enum slot slot = 0; slot < SLOT_COUNT; slot++) {
        x = draw_tab(explorer, &row, x, slot);
        if (column <= x)
            return slot;
    }
    return explorer->tab;
}

static void draw_panes(struct explorer *explorer, const struct canvas *canvas)
{
    struct layout layout = layout_panes(explorer, canvas->area.width, canvas->area.height);
    draw_borders(canvas, layout.boxes, SLOT_COUNT);
    for (enum slot slot = 0; slot < SLOT_COUNT; slot++) {
        if (layout.boxes[slot].width == 0)
            continue;
        struct canvas content = inside(canvas, &layout.boxes[slot]);
        struct canvas title = title_row(canvas, &layout.boxes[slot]);
        /* Else it would queue behind the scan for each of thousands of rows. */
        pager_lock(table_pager(explorer->snapshot->entries));
        pane_draw(explorer, slot, &content);
        pager_unlock(table_pager(explorer->snapshot->entries));
        if (layout.has_tabs && slot != SLOT_TIMELINE)
            draw_tabs(explorer, &title);
        else
            draw_title(explorer, &title, 0, slot, false);
    }
}

static void draw_overlay(struct explorer *explorer, const struct canvas *canvas)
{
    struct rectangle box = { 0, 0, canvas->area.width, canvas->area.height };
    struct canvas content = inside(canvas, &box);
    struct canvas title = title_row(canvas, &box);
    draw_borders(canvas, &box, 1);
    overlay_draw_title(explorer, &title);
    prose_draw(explorer, overlay_prose(explorer), &content);
}

void frame_draw(struct explorer *explorer)
{
    struct canvas screen = canvas_begin(&explorer->theme);
    int width = screen.area.width;
    int height = screen.area.height;
    if (width < MIN_WIDTH || height < MIN_HEIGHT) {
        canvas_paragraph(&screen, 0, 0, ROLE_TEXT,
                         str512_printf("The window is too small: weft needs %dx%d. q quits.",
                                       MIN_WIDTH, MIN_HEIGHT)
                             .text);
        explorer->body = (struct rectangle){ 0 };
        canvas_end();
        return;
    }
    bool has_status = explorer->overlay == OVERLAY_NONE ||
                      (explorer->search.is_on_overlay && *explorer->message.text.text);
    int status_rows = has_status ? status_height(explorer, &screen) : 0;
    struct canvas header = canvas_row(&screen, 0, ROLE_TEXT);
    struct canvas body =
        canvas_part(&screen, (struct rectangle){ 0, 1, width, height - 2 - status_rows });
    struct canvas status =
        canvas_part(&screen, (struct rectangle){ 0, height - 1 - status_rows, width, status_rows });
    struct canvas keys = canvas_row(&screen, height - 1, ROLE_TEXT);
    header_draw(explorer, &header);
    explorer->body = body.area;
    if (explorer->overlay != OVERLAY_NONE)
        draw_overlay(explorer, &body);
    else
        draw_panes(explorer, &body);
    status_draw(explorer, &status);
    key_bar_draw(explorer, &keys);
    canvas_end();
}
