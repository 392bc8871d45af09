#include "prose.h"

#include <stdlib.h>

#include "cells.h"
#include "pane.h"

static struct row_texts lines_of(struct explorer *explorer, struct prose prose, int width)
{
    struct row_texts lines = { 0 };
    struct canvas nowhere = canvas_for_row_texts(&lines, width);
    prose.write(explorer, &nowhere, 0);
    return lines;
}

void prose_draw(struct explorer *explorer, struct prose prose, const struct canvas *canvas)
{
    struct scroll *scroll = prose.scroll;
    struct row_texts lines = lines_of(explorer, prose, canvas->area.width);
    scroll->height = canvas->area.height;
    scroll->top = min_u64(scroll->top, sat_sub(lines.count, (uint64_t)scroll->height));
    prose.write(explorer, canvas, -(int)scroll->top);
    for (int y = 0; y < scroll->height && scroll->top + (uint64_t)y < lines.count; y++) {
        struct canvas row = canvas_row(canvas, y, ROLE_TEXT);
        const struct str512 *text = &lines.items[scroll->top + (uint64_t)y].text;
        struct pattern *pattern = shown_pattern(explorer);
        if (scroll->top + (uint64_t)y == scroll->selected && pattern &&
            matches_shown_text(pattern, text))
            canvas_restyle(&row, 0, row.area.width, ROLE_SELECTION);
        draw_matches(explorer, &row, 0, text->text);
    }
    free(lines.items);
}

bool prose_seek(struct explorer *explorer, struct prose prose, int width, int step)
{
    struct scroll *scroll = prose.scroll;
    struct pattern *pattern = explorer->search.pattern;
    struct row_texts lines = lines_of(explorer, prose, width);
    bool is_in_view = scroll->selected - scroll->top < (uint64_t)scroll->height;
    uint64_t line = is_in_view && step != 0 ? scroll->selected + (uint64_t)step : scroll->top;
    bool is_found = false;
    for (size_t tried = 0; tried < lines.count && !is_found; tried++) {
        line = (line + lines.count) % lines.count;
        is_found = matches_shown_text(pattern, &lines.items[line].text);
        if (pattern_ran_away(pattern))
            break;
        if (!is_found)
            line += step < 0 ? UNKNOWN : 1;
    }
    if (is_found) {
        scroll->selected = line;
        scroll_reveal(scroll, line, lines.count);
    }
    free(lines.items);
    return is_found;
}
