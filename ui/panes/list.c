/* Scrolling and selection for the panes that are tables. */
#include <string.h>

#include "../cursor.h"
#include "cells.h"
#include "sort_filter.h"

void scroll_reveal(struct scroll *scroll, uint64_t row, uint64_t count)
{
    uint64_t height = (uint64_t)(scroll->height > 0 ? scroll->height : 1);
    uint64_t margin = min_u64((height - 1) / 2, 2);
    if (row + 1 < scroll->top || row > scroll->top + height)
        scroll->top = sat_sub(row, height / 2);
    else if (row < scroll->top + margin)
        scroll->top = sat_sub(row, margin);
    else if (row + margin >= scroll->top + height)
        scroll->top = row + margin + 1 - height;
    scroll->top = min_u64(scroll->top, sat_sub(count, height));
}

static bool cursor_is_on_row(const struct explorer *explorer, const struct list *list,
                             uint64_t index)
{
    if (list->cursor_row)
        return list->cursor_row(explorer) == index;
    struct location location = list->location_of(explorer, index);
    return cursor_is_at(explorer, &location);
}

static struct str512 row_text(const struct explorer *explorer, enum slot slot, uint64_t index)
{
    enum {
        WIDTH = 200 /* enough for all columns */
    };
    struct row_text row_text = { 0 };
    struct canvas row = canvas_for_row_text(&row_text, WIDTH);
    pane_in(explorer, slot)->list->draw_row(explorer, &row, index);
    return str512_printf("%s", row_text.text.text + strspn(row_text.text.text, " "));
}

static int heading_rows(const struct list *list, int height)
{
    return list->draw_heading && height > 1 ? 1 : 0;
}

static void draw_row(struct explorer *explorer, enum slot slot, const struct canvas *canvas, int y,
                     uint64_t index)
{
    const struct list *list = pane_in(explorer, slot)->list;
    bool is_selected = index == scroll_of(explorer, slot)->selected && explorer->focus == slot;
    enum role role = cursor_is_on_row(explorer, list, index) ? ROLE_SELECTION_LINKED : ROLE_TEXT;
    struct row_text row_text = { 0 };
    struct canvas row = canvas_row(canvas, y, is_selected ? ROLE_SELECTION : role);
    row.row_text = &row_text;
    list->draw_row(explorer, &row, index);
    int indent = (int)strspn(row_text.text.text, " ");
    if (explorer->search.slot == slot || slot == SLOT_RECORDS)
        draw_matches(explorer, &row, indent, row_text.text.text + indent);
}

void list_draw(struct explorer *explorer, enum slot slot, const struct canvas *canvas)
{
    const struct list *list = pane_in(explorer, slot)->list;
    struct scroll *scroll = scroll_of(explorer, slot);
    bool is_ready = sort_filter_refresh(explorer, slot);
    uint64_t count = is_ready ? sort_filter_count(explorer, slot) : 0;
    int first_y = heading_rows(list, canvas->area.height);
    scroll->height = canvas->area.height - first_y;
    bool has_details = list->draw_details && scroll->height >= 6;
    if (has_details)
        scroll->height = (int)min_u64(count, (uint64_t)scroll->height / 2);
    if (count == 0) {
        const char *reason =
            is_ready ? "No row matches the filter. & and Enter remove it." : "Arranging the rows…";
        canvas_paragraph(canvas, 1, 0, ROLE_FAINT,
                         list->count(explorer) == 0 ? list->when_empty(explorer) : reason);
        return;
    }
    if (first_y > 0) {
        struct canvas heading = canvas_row(canvas, 0, ROLE_TEXT);
        list->draw_heading(explorer, &heading);
    }
    scroll_reveal(scroll, sort_filter_selection(explorer, slot), count);
    if (has_details) {
        struct canvas details =
            canvas_part(canvas, (struct rectangle){ 0, first_y + scroll->height + 1,
                                                    canvas->area.width, canvas->area.height });
        list->draw_details(explorer, &details, scroll->selected);
    }
    for (int y = 0; y < scroll->height && scroll->top + (uint64_t)y < count; y++)
        draw_row(explorer, slot, canvas, first_y + y,
                 sort_filter_index(explorer, slot, scroll->top + (uint64_t)y));
}

void list_move(struct explorer *explorer, enum slot slot, struct motion motion)
{
    struct scroll *scroll = scroll_of(explorer, slot);
    uint64_t count = sort_filter_refresh(explorer, slot) ? sort_filter_count(explorer, slot) : 0;
    if (count == 0)
        return;
    uint64_t row = sort_filter_selection(explorer, slot);
    /* If the filter hides the selection, one step down is to the row after it. */
    if (motion.kind == MOTION_BY && motion.amount > 0 &&
        sort_filter_index(explorer, slot, row) != scroll->selected)
        motion.amount--;
    scroll->selected = sort_filter_index(explorer, slot, motion_target(motion, row, count));
    pane_in(explorer, slot)->list->select(explorer, scroll->selected);
}

/* Of the names that cover a cell of a heading, the longest, since one may be a part of another. */
static void sort_by_heading(struct explorer *explorer, enum slot slot, const char *heading, int x)
{
    const struct column *chosen = NULL;
    for (const struct column *column = pane_columns(explorer, slot); column->name; column++) {
        for (const char *at = heading; (at = strstr(at, column->name)); at++) {
            int left = canvas_measure(heading) - canvas_measure(at);
            if (x >= left && x < left + canvas_measure(column->name) &&
                (!chosen || strlen(column->name) > strlen(chosen->name)))
                chosen = column;
        }
    }
    if (chosen)
        sort_filter_sort(explorer, slot, chosen);
}

void list_point(struct explorer *explorer, enum slot slot, struct pointer pointer)
{
    const struct list *list = pane_in(explorer, slot)->list;
    const struct scroll *scroll = scroll_of(explorer, slot);
    struct row_text row_text = { 0 };
    struct canvas heading = canvas_for_row_text(&row_text, pointer.width);
    int y = pointer.y - heading_rows(list, pointer.height);
    uint64_t row = scroll->top + (uint64_t)y;
    if (pointer.is_dragged || !sort_filter_refresh(explorer, slot) ||
        (y >= 0 && (y >= scroll->height || row >= sort_filter_count(explorer, slot))))
        return;
    if (y < 0)
        list->draw_heading(explorer, &heading);
    else if (list_is_heading(explorer, slot, sort_filter_index(explorer, slot, row)))
        list->draw_row(explorer, &heading, sort_filter_index(explorer, slot, row));
    else
        list_move(explorer, slot, (struct motion){ MOTION_TO, (int64_t)row });
    sort_by_heading(explorer, slot, row_text.text.text, pointer.x);
}

bool list_is_heading(const struct explorer *explorer, enum slot slot, uint64_t index)
{
    const struct list *list = pane_in(explorer, slot)->list;
    return list->is_heading && list->is_heading(explorer, index);
}

bool list_row_matches(const struct explorer *explorer, enum slot slot, uint64_t index,
                      struct pattern *pattern)
{
    struct str512 shown = row_text(explorer, slot, index);
    return matches_shown_text(pattern, &shown);
}
