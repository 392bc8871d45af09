/* Scrolling and searching for the panes whose text flows to their width. The selection is the line
 * of the latest match. */
#include <stdlib.h>

#include "pane.h"

static struct row_texts lines_of(struct pane *pane, int width)
{
    struct row_texts lines = { 0 };
    struct canvas nowhere = canvas_for_row_texts(&lines, width);
    pane->type->write(pane, &nowhere, 0);
    return lines;
}

void wrapped_text_draw(struct pane *pane, const struct canvas *canvas)
{
    struct scroll *scroll = &pane->scroll;
    struct row_texts lines = lines_of(pane, canvas->area.width);
    scroll->count = lines.count;
    scroll->bar_y = canvas->area.y;
    scroll->height = canvas->area.height;
    scroll->top = min_u64(scroll->top, sat_sub(lines.count, (uint64_t)scroll->height));
    pane->type->write(pane, canvas, -(int)scroll->top);
    for (int y = 0; y < scroll->height && scroll->top + (uint64_t)y < lines.count; y++) {
        struct canvas row = canvas_row(canvas, y, ROLE_TEXT);
        const struct str512 *text = &lines.items[scroll->top + (uint64_t)y].text;
        struct pattern *pattern = shown_pattern(pane);
        if (scroll->top + (uint64_t)y == scroll->selected && pattern &&
            matches_shown_text(pattern, text))
            canvas_restyle(&row, 0, row.area.width, ROLE_SELECTION);
        draw_matches(pane, &row, 0, text->text);
    }
    free(lines.items);
}

void wrapped_text_move(struct pane *pane, struct motion motion)
{
    pane->scroll.top = motion_target(motion, pane->scroll.top, UNKNOWN);
}

bool wrapped_text_search(struct pane *pane, int width, int step)
{
    struct scroll *scroll = &pane->scroll;
    struct pattern *pattern = pane->highlight->pattern;
    struct row_texts lines = lines_of(pane, width);
    bool is_in_view = scroll->selected - scroll->top < (uint64_t)scroll->height;
    uint64_t line = is_in_view && step != 0 ? scroll->selected + (uint64_t)step : scroll->top;
    bool is_found = false;
    for (size_t tried = 0; tried < lines.count && !is_found; tried++) {
        line = (line + lines.count) % lines.count;
        is_found = matches_shown_text(pattern, &lines.items[line].text);
        if (pattern_hit_limit(pattern))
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
