#include "overlay.h"

#include "range.h"

void overlay_set(struct explorer *explorer, enum overlay overlay)
{
    if (explorer->search.is_on_overlay) {
        explorer->search.is_on_overlay = explorer->search.is_shown = false;
        explorer->message = (struct message){ 0 };
    }
    explorer->overlay = overlay;
    explorer->overlay_scroll.top = 0;
}

static int write_statistics(struct explorer *explorer, const struct canvas *canvas, int y)
{
    const struct text_block *text_block = range_statistics(explorer);
    if (!text_block)
        return canvas_paragraph(canvas, 1, y, ROLE_FAINT,
                                explorer->snapshot->complete
                                    ? "Counting…"
                                    : "They will be here once the trace is read.");
    for (size_t i = 0; i < text_block->lines.count; i++) {
        const struct text_line *line = &text_block->lines.items[i];
        canvas_text(canvas, 1, y++, line->is_heading ? ROLE_HEADING : ROLE_TEXT, "%s", line->text);
    }
    return y;
}

struct prose overlay_prose(struct explorer *explorer)
{
    return (struct prose){ explorer->overlay == OVERLAY_HELP ? key_help_write : write_statistics,
                           &explorer->overlay_scroll };
}

void overlay_draw_title(const struct explorer *explorer, const struct canvas *row)
{
    int x = canvas_text(row, 0, 0, ROLE_TITLE_FOCUSED, " %s ",
                        explorer->overlay == OVERLAY_HELP ? "Help" : "Statistics");
    if (explorer->overlay != OVERLAY_STATISTICS)
        return;
    if (explorer->mode == MODE_DIFF || explorer->options->driver)
        x = canvas_text(row, x, 0, ROLE_NOTE, " of %s alone", path_name(explorer->trace->path));
    canvas_text(row, x, 0, ROLE_FAINT, " · %s ",
                explorer->range.stage == RANGE_NONE ? "the whole trace"
                                                    : range_text(explorer).text);
}
