/* Writes a view as aligned text. */
#include <stdlib.h>

#include "weft/view/render.h"

static void write_cell(FILE *file, const struct text_column *column, const char *text)
{
    int padding = column->width ? (int)sat_sub((uint64_t)abs(column->width), text_cells(text)) : 0;
    fprintf(file, "%*s", column->gap + (column->width > 0 ? padding : 0), "");
    text_write_escaped(file, text);
    if (column->width < 0)
        fprintf(file, "%*s", padding, "");
}

void render_text(struct view view, FILE *file, bool has_bold_heading)
{
    const struct text_column *columns = view.text_columns;
    struct view_cell *cells[VIEW_MAX_COLUMNS];
    size_t count = 0;
    struct view_row row;
    view_row_open(&row, &view);
    fputs(has_bold_heading ? "\033[1m" : "", file);
    for (; columns[count].key; count++) {
        cells[count] = view_row_select(&row, columns[count].key);
        write_cell(file, &columns[count], columns[count].heading);
    }
    fputs(has_bold_heading ? "\033[m\n" : "\n", file);
    for (uint64_t index = 0; index < view.count && !ferror(file); index++) {
        view_row_read(&row, index);
        for (size_t i = 0; i < count && !cells[i]->is_absent; i++)
            write_cell(file, &columns[i], view_cell_text(cells[i]));
        fputc('\n', file);
    }
    view_row_close(&row);
}

void render_grid(struct view view, const char *const *keys, struct grid *grid)
{
    struct view_row row;
    view_row_open(&row, &view);
    struct view_cell *cells[VIEW_MAX_COLUMNS] = { 0 };
    for (size_t i = 0; i < grid->columns.count; i++)
        cells[i] = keys[i] ? view_row_select(&row, keys[i]) : NULL;
    for (uint64_t index = 0; index < view.count; index++) {
        view_row_read(&row, index);
        size_t line = grid_add_row(grid, 0);
        for (size_t i = 0; i < grid->columns.count; i++) {
            struct view_cell *cell = cells[i];
            if (cell && (cell->has_text || cell->number != UNKNOWN || cell->type == CELL_ID))
                grid_set(grid, line, i, "%s", view_cell_text(cell));
        }
    }
    view_row_close(&row);
}
