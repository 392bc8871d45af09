#include "source.h"

#include <string.h>

static void draw_rule(const struct canvas *row, enum role role, const char *label)
{
    int x = canvas_text(row, 0, 0, ROLE_BORDER, "──");
    for (x = canvas_text(row, x, 0, role, " %s ", label); x < row->area.width;)
        x = canvas_text(row, x, 0, ROLE_BORDER, "─");
}

/* Returns the blanks that all of some lines begin with, empty lines aside. */
static size_t shared_indent(char *const *lines, size_t count)
{
    size_t indent = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        if (*text_skip_blanks(lines[i]))
            indent = (size_t)min_u64(indent, strspn(lines[i], " "));
    }
    return indent;
}

static void draw_lines(const struct source_job *job, const struct canvas *canvas)
{
    const struct names *lines = &job->source.lines;
    size_t own = job->frame.line - job->first_line;
    size_t count = (size_t)min_u64((uint64_t)canvas->area.height, lines->count);
    size_t first = (size_t)min_u64(sat_sub(own, count / 2), lines->count - count);
    size_t indent = shared_indent(lines->items + first, count);
    int width = canvas_measure(str64_printf("%zu", job->first_line + first + count).text);
    for (size_t i = first; i < first + count; i++) {
        const char *line = lines->items[i];
        struct canvas row = canvas_row(canvas, (int)(i - first), ROLE_TEXT);
        int x = canvas_text(&row, 0, 0, i == own ? ROLE_CURSOR : ROLE_FAINT, "%s %*zu",
                            i == own ? "→" : " ", width, job->first_line + i);
        canvas_text(&row, x + 2, 0, i == own ? ROLE_TITLE : ROLE_TEXT, "%s",
                    line + min_u64(indent, strlen(line)));
    }
}

static void draw_problem(const struct canvas *canvas, const char *problem)
{
    if (canvas->area.height == 1) {
        canvas_text(canvas, 1, 0, ROLE_FAINT, "%s", problem);
        return;
    }
    draw_rule(canvas, ROLE_HEADING, "no source");
    canvas_paragraph(canvas, 1, 1, ROLE_FAINT, problem);
}

void source_draw(const struct source_job *job, const struct canvas *canvas)
{
    if (!job || job->source.lines.count == 0) {
        draw_problem(canvas, job ? job->source.problem.text : "This frame has no source line.");
        return;
    }
    const struct source_lines *source = &job->source;
    struct str512 place = frame_line_text(&job->frame);
    if (source->is_newer)
        str512_append(&place, " (newer than the binary)");
    if (canvas->area.height == 1) {
        int x = canvas_text(canvas, 0, 0, source->is_newer ? ROLE_WARNING : ROLE_CURSOR, "→ %s",
                            place.text);
        canvas_text(canvas, x + 2, 0, ROLE_TITLE, "%s",
                    text_skip_blanks(source->lines.items[job->frame.line - job->first_line]));
        return;
    }
    struct canvas lines =
        canvas_part(canvas, (struct rectangle){ 0, 1, canvas->area.width, canvas->area.height });
    if (job->frame.function)
        str512_append(&place, " · %s", job->frame.function);
    draw_rule(canvas, source->is_newer ? ROLE_WARNING : ROLE_HEADING, place.text);
    draw_lines(job, &lines);
}
