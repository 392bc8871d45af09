/* Reads a table of `vtune -format csv`, with any delimiter. */
#include <ctype.h>
#include <string.h>

#include "../unwrap.h"
#include "vtune.h"

static bool is_like_row(const char *text, const void *delimiter)
{
    return strstr(text, delimiter) && csv_has_number(text, delimiter) && !strstr(text, ", ");
}

static bool read_row(struct vtune_reader *reader, size_t *index, const void *delimiter,
                     struct vtune_table *table)
{
    size_t last = *index;
    struct names cells = unwrap_csv_row(reader->builder, &last, delimiter, table->headings.count);
    bool is_row = vtune_add_row(reader, table, &cells, reader->builder->lines.items[*index].number);
    *index = is_row ? last : *index;
    return is_row;
}

bool vtune_csv_table(struct vtune_reader *reader, size_t *index, struct vtune_table *table)
{
    const struct report_builder *builder = reader->builder;
    const struct report_line *lines = builder->lines.items;
    const char *heading = lines[*index].text;
    /* A row of the summary starts with its level, and may name a measure too. */
    if (lines[*index].is_parsed || isdigit((unsigned char)*heading) ||
        !vtune_matches(reader, VTUNE_DELIMITER, heading))
        return false;
    struct str512 delimiter = pattern_text(reader->patterns[VTUNE_DELIMITER], "delimiter");
    size_t last = *index;
    table->line = lines[last].number;
    table->headings = unwrap_csv_heading(builder, &last, delimiter.text);
    for (size_t i = 0; i < table->headings.count; i++)
        text_remove_start(table->headings.items[i], strspn(table->headings.items[i], " "));
    vtune_read_rows(reader, &last,
                    &(struct row_syntax){ read_row, is_like_row, NULL, delimiter.text }, table);
    /* Prose may name a column too. */
    if (table->rows.count == 0 && table->bad_lines.count == 0 &&
        !text_starts_with(heading, "Thread") && !text_starts_with(heading, "Function"))
        return false;
    *index = last;
    return true;
}
