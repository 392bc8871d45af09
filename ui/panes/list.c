/* Scrolling and selection for the panes that are tables. */
#include "../cursor.h"
#include "pane.h"

void scroll_reveal(struct scroll *scroll, uint64_t row, uint64_t count)
{
    uint64_t height = (uint64_t)(scroll->height > 0 ? scroll->height : 1);
    uint64_t margin = lesser((height - 1) / 2, 2);
    if (row + 1 < scroll->top || row > scroll->top + height)
        scroll->top = capped_difference(row, height / 2);
    else if (row < scroll->top + margin)
        scroll->top = capped_difference(row, margin);
    else if (row + margin >= scroll->top + height)
        scroll->top = row + margin + 1 - height;
    scroll->top = lesser(scroll->top, capped_difference(count, height));
}

static bool cursor_is_on_row(const struct explorer *explorer, const struct list *list,
                             uint64_t index)
{
    if (list->cursor_row)
        return list->cursor_row(explorer) == index;
    struct place place = list->place_of(explorer, index);
    return cursor_is_at(explorer, &place);
}

static void update_selection(const struct explorer *explorer, const struct list *list,
                             struct scroll *scroll, uint64_t count)
{
    uint64_t row = list->cursor_row ? list->cursor_row(explorer) : UNKNOWN;
    scroll->selected = lesser(row != UNKNOWN ? row : scroll->selected, count - 1);
}

void list_draw(struct explorer *explorer, enum slot slot, const struct list *list,
               const struct canvas *canvas)
{
    struct scroll *scroll = scroll_of(explorer, slot);
    uint64_t count = list->count(explorer);
    int first_y = list->draw_heading && canvas->area.height > 1 ? 1 : 0;
    scroll->height = canvas->area.height - first_y;
    bool has_details = list->draw_details && scroll->height >= 6;
    if (has_details)
        scroll->height = (int)lesser(count, (uint64_t)scroll->height / 2);
    if (count == 0) {
        canvas_paragraph(canvas, 1, 0, ROLE_FAINT, list->when_empty(explorer));
        return;
    }
    if (first_y > 0) {
        struct canvas heading = canvas_row(canvas, 0, ROLE_TEXT);
        list->draw_heading(explorer, &heading);
    }
    update_selection(explorer, list, scroll, count);
    scroll_reveal(scroll, scroll->selected, count);
    if (has_details) {
        struct canvas details =
            canvas_part(canvas, (struct rectangle){ 0, first_y + scroll->height + 1,
                                                    canvas->area.width, canvas->area.height });
        list->draw_details(explorer, &details, scroll->selected);
    }
    for (int y = 0; y < scroll->height && scroll->top + (uint64_t)y < count; y++) {
        uint64_t index = scroll->top + (uint64_t)y;
        bool is_selected = index == scroll->selected;
        enum role role =
            cursor_is_on_row(explorer, list, index) ? ROLE_SELECTION_LINKED : ROLE_TEXT;
        struct canvas row = canvas_row(
            canvas, first_y + y, is_selected && explorer->focus == slot ? ROLE_SELECTION : role);
        list->draw_row(explorer, &row, index);
    }
}

void list_move(struct explorer *explorer, enum slot slot, const struct list *list,
               struct motion motion)
{
    struct scroll *scroll = scroll_of(explorer, slot);
    uint64_t count = list->count(explorer);
    if (count == 0)
        return;
    update_selection(explorer, list, scroll, count);
    scroll->selected = motion_target(motion, scroll->selected, count);
    list->select(explorer, scroll->selected);
}
