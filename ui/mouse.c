#include "mouse.h"

#include "frame.h"
#include "layout.h"
#include "panes/pane.h"
#include "timeline.h"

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

/* From the panes on its two sides. BORDER_COUNT if it cannot move. */
static enum border border_at(const struct layout *layout, int x, int y)
{
    static const enum border on_the_right[SLOT_COUNT + 1] = { BORDER_THREADS, BORDER_COUNT,
                                                              BORDER_EVENTS,  BORDER_MARKERS,
                                                              BORDER_COUNT,   BORDER_COUNT,
                                                              BORDER_COUNT };
    enum slot below = slot_at(layout, x, y + 1);
    if (slot_at(layout, x + 1, y) != SLOT_COUNT)
        return on_the_right[slot_at(layout, x - 1, y)];
    if (below == SLOT_COUNT || slot_at(layout, x, y - 1) == SLOT_COUNT)
        return BORDER_COUNT;
    return below == SLOT_VERDICTS && !layout->has_tabs ? BORDER_VERDICTS : BORDER_TIMELINE;
}

static void move_border(struct explorer *explorer, const struct layout *layout, int x, int y)
{
    const int sizes[BORDER_COUNT] = {
        [BORDER_THREADS] = x,
        [BORDER_EVENTS] = x,
        [BORDER_MARKERS] = x - layout->boxes[SLOT_MARKERS].x,
        [BORDER_TIMELINE] = y - 1,
        [BORDER_VERDICTS] = explorer->body.height - y - 2,
    };
    enum border border = explorer->drag.border;
    explorer->sizes[border] = sizes[border] > 1 ? sizes[border] : 1;
}

static void point(struct explorer *explorer, const struct layout *layout, struct mouse_event event)
{
    const struct rectangle *box = &layout->boxes[explorer->drag.slot];
    if (box->width > 0)
        pane_point(explorer, explorer->drag.slot,
                   (struct pointer){ event.x - box->x - 1, event.y - box->y - 1, box->width - 2,
                                     box->height - 2, event.kind == MOUSE_DRAG });
}

static void press(struct explorer *explorer, const struct layout *layout, struct mouse_event event)
{
    struct drag *drag = &explorer->drag;
    *drag = (struct drag){ DRAG_NONE, border_at(layout, event.x, event.y),
                           slot_at(layout, event.x, event.y) };
    if (drag->slot != SLOT_COUNT) {
        drag->kind = DRAG_IN_PANE;
        focus_on(explorer, drag->slot);
        point(explorer, layout, event);
        return;
    }
    drag->kind = drag->border == BORDER_COUNT ? DRAG_NONE : DRAG_BORDER;
    enum slot titled = slot_at(layout, event.x, event.y + 1);
    if (titled != SLOT_COUNT)
        focus_on(explorer, layout->has_tabs && titled != SLOT_TIMELINE
                               ? frame_tab_at(explorer, event.x)
                               : titled);
}

static void turn_wheel(struct explorer *explorer, enum slot slot, struct mouse_event event)
{
    int64_t step = event.kind == MOUSE_WHEEL_UP ? -1 : 1;
    struct motion motion = { MOTION_BY, step * (slot == SLOT_TIMELINE ? 1 : WHEEL_ROWS) };
    if (explorer->overlay != OVERLAY_NONE)
        explorer->overlay_scroll.top = motion_target(motion, explorer->overlay_scroll.top, UNKNOWN);
    else if (slot == SLOT_TIMELINE && event.has_control)
        timeline_zoom(explorer, -step);
    else if (slot != SLOT_COUNT)
        pane_move(explorer, slot, motion);
}

void mouse_take(struct explorer *explorer, struct mouse_event event)
{
    if (explorer->body.width == 0)
        return;
    struct layout layout = layout_panes(explorer, explorer->body.width, explorer->body.height);
    event.y -= explorer->body.y;
    if (event.kind == MOUSE_WHEEL_UP || event.kind == MOUSE_WHEEL_DOWN)
        turn_wheel(explorer, slot_at(&layout, event.x, event.y), event);
    else if (event.kind == MOUSE_RELEASE || explorer->overlay != OVERLAY_NONE)
        explorer->drag.kind = DRAG_NONE;
    else if (event.kind == MOUSE_PRESS)
        press(explorer, &layout, event);
    else if (explorer->drag.kind == DRAG_BORDER)
        move_border(explorer, &layout, event.x, event.y);
    else if (explorer->drag.kind == DRAG_IN_PANE)
        point(explorer, &layout, event);
}
