/* A table of `vtune -format csv`, with any delimiter. A mail may have wrapped it at blanks. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "vtune.h"

enum {
    MAX_WRAPPED_LINES = 400
};

/* A break has taken the place of a blank, or of a tab. */
static char *joined(char *text, const char *more, const char *delimiter)
{
    bool starts_cell = strncmp(more, "Hardware", 8) == 0 || strncmp(more, "CPU ", 4) == 0 ||
                       (isdigit((unsigned char)*more) && more[strspn(more, "0123456789")] != ')');
    bool lacks_tab = *delimiter == '\t' && starts_cell && text[strlen(text) - 1] != '\t';
    char *longer = memory_printf("%s%c%s", text, lacks_tab ? '\t' : ' ', more);
    free(text);
    return longer;
}

/* A spreadsheet pads rows with empty cells. */
struct names vtune_cells_of(const char *text, const char *delimiter, size_t least)
{
    struct names cells = { 0 };
    cells_of_csv(text, delimiter, &cells);
    while (cells.count > least && !*cells.items[cells.count - 1])
        free(cells.items[--cells.count]);
    return cells;
}

static bool has_figure(const char *text, const char *delimiter)
{
    struct names cells = vtune_cells_of(text, delimiter, 0);
    bool found = false;
    for (size_t i = 0; i < cells.count; i++)
        found |= strspn(cells.items[i] + strspn(cells.items[i], " "), "0123456789") > 0;
    names_clear(&cells);
    return found;
}

static bool continues_heading(const char *text, const char *delimiter)
{
    static const char *const starts[] = { "Event",   "Count",    "Sample", "Time",
                                          "Retired", "Rate",     "File",   "Address",
                                          "(",       "Hardware", "CPU " };
    for (size_t i = 0; i < LENGTH(starts); i++) {
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return !has_figure(text, delimiter);
    }
    return false;
}

static void read_headings(const struct report_builder *builder, size_t *index,
                          const char *delimiter, struct names *headings)
{
    char *text = memory_string(builder->lines.items[*index].text);
    for (size_t i = 0, next;
         i < MAX_WRAPPED_LINES &&
         (next = report_builder_next_line(builder, *index)) < builder->lines.count &&
         continues_heading(builder->lines.items[next].text, delimiter);
         i++) {
        text = joined(text, builder->lines.items[next].text, delimiter);
        *index = next;
    }
    *headings = vtune_cells_of(text, delimiter, 0);
    for (size_t i = 0; i < headings->count; i++) {
        char *heading = headings->items[i];
        size_t indent = strspn(heading, " ");
        memmove(heading, heading + indent, strlen(heading + indent) + 1);
    }
    free(text);
}

static bool is_like_row(const char *text, const void *delimiter)
{
    return strstr(text, delimiter) && has_figure(text, delimiter) && !strstr(text, ", ");
}

/* What comes before a whole row is no part of it, unless it is the start of its first cell. */
static bool is_rest_of_name(const char *start, const char *cell)
{
    enum {
        NARROWEST_MAIL = 70
    };
    return strncmp(cell, "(TID:", 5) == 0 || (strchr(cell, ')') && !strchr(cell, '(')) ||
           (!strstr(cell, "(TID:") && strlen(start) + strcspn(cell, " ") >= NARROWEST_MAIL);
}

static bool read_row(struct vtune_reader *reader, size_t *index, const void *delimiter,
                     struct vtune_table *table)
{
    const struct report_builder *builder = reader->builder;
    size_t wanted = table->headings.count;
    size_t last = *index;
    char *text = memory_string(builder->lines.items[last].text);
    struct names cells = vtune_cells_of(text, delimiter, wanted);
    for (int i = 0; i < 8 && cells.count < wanted &&
                    report_builder_next_line(builder, last) < builder->lines.count;
         i++) {
        last = report_builder_next_line(builder, last);
        struct names next = vtune_cells_of(builder->lines.items[last].text, delimiter, wanted);
        bool stands_alone =
            next.count >= wanted && (cells.count > 1 || !is_rest_of_name(text, next.items[0]));
        names_clear(&next);
        if (stands_alone)
            break;
        text = joined(text, builder->lines.items[last].text, delimiter);
        names_clear(&cells);
        cells = vtune_cells_of(text, delimiter, wanted);
    }
    free(text);
    bool is_row = vtune_add_row(reader, table, &cells, builder->lines.items[*index].number);
    *index = is_row ? last : *index;
    return is_row;
}

bool vtune_csv_table(struct vtune_reader *reader, size_t *index, struct vtune_table *table)
{
    const struct report_builder *builder = reader->builder;
    const struct report_line *lines = builder->lines.items;
    const char *heading = lines[*index].text;
    /* A row of the summary starts with its level, and may name a measure too. */
    if (lines[*index].is_taken || isdigit((unsigned char)*heading) ||
        !pattern_match(reader->delimiter, heading))
        return false;
    struct str512 delimiter = pattern_text(reader->delimiter, "delimiter");
    size_t last = *index;
    table->line = lines[last].number;
    read_headings(builder, &last, delimiter.text, &table->headings);
    vtune_read_rows(reader, &last,
                    &(struct row_syntax){ read_row, is_like_row, NULL, delimiter.text }, table);
    /* Prose may name a column too. */
    if (table->rows.count == 0 && table->bad_lines.count == 0 &&
        strncmp(heading, "Thread", 6) != 0 && strncmp(heading, "Function", 8) != 0)
        return false;
    *index = last;
    return true;
}
