#include "mouse.h"

#include "frame.h"

enum {
    WHEEL_ROWS = 3
};

static bool is_inside(const struct rectangle *box, int x, int y)
{
    return x > box->x && x < box->x + box->width - 1 && y > box->y && y < box->y + box->height - 1;
}

static enum slot slot_at(const struct layout *layout, int x, int y)
{
    enum slot slot = 0;
    while (slot < SLOT_COUNT && !is_inside(&layout->boxes[slot], x, y))
        slot++;
    return slot;
}

/* Returns the border at a cell, by the pane that is right of it or below it. */
static enum border border_at(const struct layout *layout, int x, int y)
{
    enum slot right = slot_at(layout, x + 1, y);
    enum slot below = slot_at(layout, x, y + 1);
    if (right != SLOT_COUNT)
        return layout->beside[right];
    return below != SLOT_COUNT ? layout->above[below] : NO_BORDER;
}

static void point(struct pane *pane, const struct rectangle *box, struct mouse_event event)
{
    if (box->width > 0 && pane->type->point)
        pane->type->point(pane, (struct pointer){ event.x - box->x - 1, event.y - box->y - 1,
                                                  box->width - 2, box->height - 2,
                                                  event.kind == MOUSE_DRAG });
}

static void press(struct mouse *mouse, const struct layout *layout, struct mouse_event event)
{
    mouse->border = border_at(layout, event.x, event.y);
    mouse->slot = slot_at(layout, event.x, event.y);
    if (mouse->slot != SLOT_COUNT) {
        mouse->drag = DRAG_IN_PANE;
        panes_focus(mouse->panes, mouse->slot);
        point(panes_at(mouse->panes, mouse->slot), &layout->boxes[mouse->slot], event);
        return;
    }
    mouse->drag = mouse->border == NO_BORDER ? DRAG_NONE : DRAG_BORDER;
    enum slot titled = slot_at(layout, event.x, event.y + 1);
    if (titled != SLOT_COUNT)
        panes_focus(mouse->panes, titled == layout->tabbed
                                      ? frame_tab_at(mouse->panes, layout, event.x)
                                      : titled);
}

static void handle_wheel(struct mouse *mouse, enum slot slot, struct mouse_event event)
{
    int64_t step = event.kind == MOUSE_WHEEL_UP ? -1 : 1;
    struct motion motion = { MOTION_BY, step * (slot == SLOT_TIMELINE ? 1 : WHEEL_ROWS) };
    struct pane *pane = mouse->panes->overlay;
    if (!pane && slot != SLOT_COUNT)
        pane = panes_at(mouse->panes, slot);
    if (pane && pane->slot == SLOT_TIMELINE && event.has_control)
        timeline_zoom(mouse->timeline, -step);
    else if (pane)
        pane->type->move(pane, motion);
}

void mouse_handle(struct mouse *mouse, struct mouse_event event)
{
    const struct rectangle *area = &mouse->panes->area;
    if (area->width == 0)
        return;
    struct layout layout = layout_panes(mouse->panes);
    struct rectangle whole = { 0, 0, area->width, area->height };
    event.y -= area->y;
    if (event.kind == MOUSE_WHEEL_UP || event.kind == MOUSE_WHEEL_DOWN)
        handle_wheel(mouse, slot_at(&layout, event.x, event.y), event);
    else if (event.kind == MOUSE_PRESS && mouse->panes->overlay &&
             is_inside(&whole, event.x, event.y))
        point(mouse->panes->overlay, &whole, event);
    else if (event.kind == MOUSE_RELEASE || mouse->panes->overlay)
        mouse->drag = DRAG_NONE;
    else if (event.kind == MOUSE_PRESS)
        press(mouse, &layout, event);
    else if (mouse->drag == DRAG_BORDER)
        layout_move_border(mouse->panes, mouse->border, event.x, event.y);
    else if (mouse->drag == DRAG_IN_PANE)
        point(panes_at(mouse->panes, mouse->slot), &layout.boxes[mouse->slot], event);
}
