/* The Changes pane: what changed between two kernel captures. */
#include "pane.h"

static int write_sentences(const struct text_block *block, enum role role,
                           const struct canvas *canvas, int y)
{
    for (size_t i = 0; i < block->lines.count; i++)
        y = canvas_paragraph(canvas, 1, y, role, block->lines.items[i].text);
    return y;
}

static int write_lines(const struct pane *pane, const struct canvas *canvas, int y)
{
    const struct diff_result *result = pane->results->diff_result;
    const struct findings *caveats = &result->comparison->caveats;
    y = write_sentences(&result->summary, ROLE_TEXT, canvas, y);
    for (size_t i = 0; i < caveats->count; i++)
        y = canvas_paragraph(canvas, 1, y, ROLE_WARNING,
                             str512_printf("Warning: %s.", caveats->items[i].message).text);
    y = write_sentences(&result->notes, ROLE_FAINT, canvas, y);
    for (size_t i = 0; i < result->tables.lines.count; i++) {
        const struct text_line *line = &result->tables.lines.items[i];
        canvas_text(canvas, 1, y++, line->is_heading ? ROLE_HEADING : ROLE_TEXT, "%s", line->text);
    }
    return y;
}

/* The captures are compared once, so the explorer's own scope does not apply. */
static struct str512 detail(const struct pane *pane)
{
    const struct scope *scope = &pane->results->diff_result->comparison->capture_diff->scope;
    return scope_is_whole(scope) ? str512_printf("the whole captures")
                                 : scope_text(scope, pane->results->snapshot);
}

const struct pane_type changes_pane = { WRAPPED_TEXT_PANE("Changes", write_lines),
                                        .detail = detail };
