/* Finds the rows of a VTune table below its heading, in text and in CSV. */
#include <ctype.h>
#include <string.h>

#include "vtune.h"

bool vtune_add_row(struct vtune_reader *reader, struct vtune_table *table, struct names *cells,
                   uint32_t line)
{
    bool fits = cells->count == table->headings.count;
    bool has_number = false;
    for (size_t i = 0; i < cells->count && fits && !has_number; i++)
        has_number = isdigit((unsigned char)*text_skip_blanks(cells->items[i])) &&
                     vtune_matches(reader, VTUNE_COLUMN, table->headings.items[i]);
    reader->builder->is_too_full |= table->cells > 2 * (size_t)MAX_VALUES;
    if (!has_number || reader->builder->is_too_full) {
        names_clear(cells);
        return false;
    }
    table->cells += cells->count;
    VECTOR_PUSH(&table->rows, (struct vtune_row){ *cells, line });
    *cells = (struct names){ 0 };
    return true;
}

static bool begins_table(struct vtune_reader *reader, size_t index)
{
    const char *text = builder_text(reader->builder, index);
    return vtune_matches(reader, VTUNE_HEADING, text) || vtune_matches(reader, VTUNE_RULE, text);
}

/* Returns true if the last cell repeats a name above it, such as a module's, and so is not cut. */
static bool ends_in_known_name(const struct vtune_table *table)
{
    size_t column = table->headings.count - 1;
    const char *name = VECTOR_LAST(&table->rows).cells.items[column];
    for (size_t i = 0; i + 1 < table->rows.count && *name && !isdigit((unsigned char)*name); i++) {
        if (strcmp(table->rows.items[i].cells.items[column], name) == 0)
            return true;
    }
    return false;
}

void vtune_read_rows(struct vtune_reader *reader, size_t *index, const struct row_syntax *syntax,
                     struct vtune_table *table)
{
    enum {
        MAX_SKIPPED_LINES = 3
    };
    const struct report_builder *builder = reader->builder;
    size_t skipped = 0;
    reader->builder->is_too_full |= table->headings.count > MAX_COLUMNS;
    for (size_t next = *index; skipped <= MAX_SKIPPED_LINES && !builder->is_too_full &&
                               (next = builder_next_line(builder, next)) < builder->lines.count;) {
        const struct report_line *line = &builder->lines.items[next];
        if (line->is_parsed || begins_table(reader, next))
            break;
        size_t first = next;
        bool is_row = syntax->read(reader, &next, syntax->context, table);
        if (!is_row && !strstr(line->text, "(TID:") &&
            !syntax->is_like_row(line->text, syntax->context)) {
            table->may_be_cut |= next == *index + 1 && builder_ends_inside(builder, next);
            skipped++;
            continue;
        }
        if (!is_row && skipped > 0 && !strstr(line->text, "(TID:")) {
            skipped++;
            builder_unread_line(reader->builder, next);
            continue;
        }
        for (size_t other = *index + 1; other < first; other++) {
            const char *text = builder_text(builder, other);
            if (strpbrk(text, "0123456789") && !syntax->is_like_row(text, syntax->context))
                builder_unread_line(reader->builder, other);
        }
        if (!is_row)
            VECTOR_PUSH(&table->bad_lines, line->number);
        else if (builder_ends_inside(builder, next) && !ends_in_known_name(table))
            table->may_be_cut = !syntax->is_whole ||
                                !syntax->is_whole(builder_text(builder, next), syntax->context);
        skipped = 0;
        *index = next;
    }
}
