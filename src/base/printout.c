#include "weft/printout.h"

#include <stdlib.h>
#include <string.h>

#include "weft/number.h"
#include "weft/text.h"

enum {
    MOST_PADDED = 72 /* one long cell pushes its own row aside, and not all rows */
};

static size_t characters_in(const char *text)
{
    size_t count = 0;
    for (; *text; count++)
        text_next_character(&text);
    return count;
}

void printout_add(struct printout *printout, bool is_heading, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    printout->width = (size_t)greater(printout->width, characters_in(text));
    VECTOR_PUSH(&printout->lines, (struct printed_line){ text, is_heading, 0 });
}

void printout_clear(struct printout *printout)
{
    for (size_t i = 0; i < printout->lines.count; i++)
        free(printout->lines.items[i].text);
    free(printout->lines.items);
    *printout = (struct printout){ 0 };
}

void grid_add_column(struct grid *grid, const char *heading, bool is_figure)
{
    VECTOR_PUSH(&grid->columns, (struct grid_column){ memory_string(heading), is_figure, 0 });
}

size_t grid_add_row(struct grid *grid, uint64_t record)
{
    for (size_t i = 0; i < grid->columns.count; i++)
        VECTOR_PUSH(&grid->cells, NULL);
    VECTOR_PUSH(&grid->records, record);
    return grid->records.count - 1;
}

void grid_set(struct grid *grid, size_t row, size_t column, const char *format, ...)
{
    char **cell = &grid->cells.items[row * grid->columns.count + column];
    size_t *width = &grid->columns.items[column].width;
    va_list arguments;
    va_start(arguments, format);
    free(*cell);
    *cell = memory_vprintf(format, arguments);
    va_end(arguments);
    *width = (size_t)greater(*width, characters_in(*cell));
}

/* `cells` is NULL for the heading. */
static void print_row(const struct grid *grid, char *const *cells, struct printout *printout)
{
    char *line = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&line, &size);
    if (!file)
        memory_fail("out of memory");
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct grid_column *column = &grid->columns.items[i];
        const char *text = cells ? cells[i] : column->heading;
        uint64_t width =
            lesser(greater(column->width, characters_in(column->heading)), MOST_PADDED);
        text = text ? text : "";
        int padding = (int)capped_difference(width, characters_in(text));
        if (column->width > 0)
            fprintf(file, "  %*s%s%*s", column->is_figure ? padding : 0, "", text,
                    column->is_figure ? 0 : padding, "");
    }
    if (fclose(file) != 0)
        memory_fail("out of memory");
    while (size > 0 && line[size - 1] == ' ')
        size--;
    printout_add(printout, !cells, "%.*s", (int)size, line);
    free(line);
}

void grid_print(struct grid *grid, struct printout *printout)
{
    if (grid->records.count > 0)
        print_row(grid, NULL, printout);
    for (size_t row = 0; row < grid->records.count; row++) {
        print_row(grid, &grid->cells.items[row * grid->columns.count], printout);
        printout->lines.items[printout->lines.count - 1].record = grid->records.items[row];
    }
    for (size_t i = 0; i < grid->cells.count; i++)
        free(grid->cells.items[i]);
    for (size_t i = 0; i < grid->columns.count; i++)
        free(grid->columns.items[i].heading);
    free(grid->columns.items);
    free((void *)grid->cells.items);
    free(grid->records.items);
    *grid = (struct grid){ 0 };
}
