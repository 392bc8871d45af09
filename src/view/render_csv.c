/* Writes a view as CSV. */
#include <inttypes.h>

#include "weft/view/render.h"

/* An apostrophe keeps a spreadsheet from taking a text for a formula. Some split at semicolons
 * whatever the quotes say, so what follows one is guarded too. */
static void write_quoted(FILE *file, const char *text)
{
    bool is_start = true;
    fputc('"', file);
    while (*text) {
        const char *start = text;
        uint32_t character = text_next_character(&text);
        const char *first = start + strspn(start, " \"");
        if (is_start && *first && strchr("=+-@", *first))
            fputc('\'', file);
        is_start = character == ';' || character == ',';
        text_write_escaped(file, character == '"'
                                     ? "\"\""
                                     : str64_printf("%.*s", (int)(text - start), start).text);
    }
    fputc('"', file);
}

static void write_cell(FILE *file, struct view_cell *cell)
{
    if (cell->type == CELL_WORD)
        fputs(view_cell_text(cell), file);
    else if (cell->type == CELL_TEXT && *view_cell_text(cell))
        write_quoted(file, cell->text);
    else if (cell->number != UNKNOWN)
        fprintf(file, "%" PRIu64, cell->number);
}

void render_csv(struct view view, const char *const *keys, FILE *file)
{
    struct view_cell *cells[VIEW_MAX_COLUMNS];
    size_t count = 0;
    struct view_row row;
    view_row_open(&row, &view);
    for (; keys[count]; count++) {
        cells[count] = view_row_select(&row, keys[count]);
        fprintf(file, "%s%c", keys[count], keys[count + 1] ? ',' : '\n');
    }
    for (uint64_t index = 0; index < view.count && !ferror(file); index++) {
        view_row_read(&row, index);
        for (size_t i = 0; i < count; i++) {
            write_cell(file, cells[i]);
            fputc(i + 1 < count ? ',' : '\n', file);
        }
    }
    view_row_close(&row);
}
