/* The view of a call stack's frames. Its cells are scalars, so another view can nest it. */
#include "weft/view/views.h"

static void frame_columns(struct view_row *row)
{
    static const char *const boundaries[] = {
        [FRAME_CALLS] = NULL, [FRAME_TAKES_SIGNAL] = "signal", [FRAME_ENTERS_KERNEL] = "kernel"
    };
    const struct stack_frame *stack_frame = row->item;
    const struct frame *frame = &stack_frame->frame;
    row->location = stack_frame->location;
    COLUMN_TEXT(row, "function", frame->function);
    COLUMN_TEXT(row, "module", frame->module ? module_name(frame->module) : NULL);
    COLUMN_ADDRESS(row, "offset", frame->offset);
    COLUMN_ADDRESS(row, "address", frame->address);
    COLUMN_TEXT(row, "file", frame->file);
    COLUMN_COUNT(row, "line", frame->line > 0 ? frame->line : UNKNOWN);
    COLUMN_BOOL(row, "inlined", frame->is_inlined);
    COLUMN_WORD(row, "boundary", boundaries[stack_frame->exit]);
    COLUMN_WORD(row, "position", position_text(row->view->snapshot->trace, &row->location).text);
}

struct view view_of_frames(const struct snapshot *snapshot, const struct call_stack *stack)
{
    return (struct view){ "frames", frame_columns,
                          VIEW_ARRAY(stack->frames.items, stack->frames.count),
                          .snapshot = snapshot };
}
