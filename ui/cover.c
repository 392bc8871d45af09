#include "cover.h"

#include "range.h"

void cover_set(struct explorer *explorer, enum cover cover)
{
    if (explorer->finder.is_on_cover) {
        explorer->finder.is_on_cover = explorer->finder.is_shown = false;
        explorer->message = (struct message){ 0 };
    }
    explorer->cover = cover;
    explorer->cover_scroll.top = 0;
}

static int write_statistics(struct explorer *explorer, const struct canvas *canvas, int y)
{
    const struct printout *printout = range_statistics(explorer);
    if (!printout)
        return canvas_paragraph(
            canvas, 1, y, ROLE_FAINT,
            explorer->survey->complete ? "Counting…" : "They will be here once the trace is read.");
    for (size_t i = 0; i < printout->lines.count; i++) {
        const struct printed_line *line = &printout->lines.items[i];
        canvas_text(canvas, 1, y++, line->is_heading ? ROLE_HEADING : ROLE_TEXT, "%s", line->text);
    }
    return y;
}

struct prose cover_prose(struct explorer *explorer)
{
    return (struct prose){ explorer->cover == COVER_HELP ? key_help_write : write_statistics,
                           &explorer->cover_scroll };
}

void cover_draw_title(const struct explorer *explorer, const struct canvas *row)
{
    int x = canvas_text(row, 0, 0, ROLE_TITLE_FOCUSED, " %s ",
                        explorer->cover == COVER_HELP ? "Help" : "Statistics");
    if (explorer->cover != COVER_STATISTICS)
        return;
    if (explorer->mode == MODE_DIFF || explorer->options->driver)
        x = canvas_text(row, x, 0, ROLE_NOTE, " of %s alone", path_name(explorer->trace->path));
    canvas_text(row, x, 0, ROLE_FAINT, " · %s ",
                explorer->range.stage == RANGE_NONE ? "the whole trace"
                                                    : range_text(explorer).text);
}
