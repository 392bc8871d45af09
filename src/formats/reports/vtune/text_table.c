/* Reads a table of VTune's text reports: a heading, a rule of dashes, and rows.
 *
 * Two blanks separate cells. Where that gives too few or too many, the rule says where to cut. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "../unwrap.h"
#include "vtune.h"

struct layout {
    struct text_columns columns;
    size_t indent;
    bool is_wrapped;
};

/* Returns false if there is text between the columns. */
static bool split_by_rule(const char *line, const struct layout *layout, struct names *cells)
{
    size_t length = strlen(line);
    for (size_t i = 0; i < layout->columns.count; i++) {
        const struct text_column *column = &layout->columns.items[i];
        size_t start = (size_t)min_u64(column->start, length);
        size_t end = i + 1 < layout->columns.count
                         ? (size_t)min_u64(column->start + column->width, length)
                         : length;
        if ((start > 0 && start < length && line[start - 1] != ' ') ||
            (end < length && line[end] != ' ')) {
            names_clear(cells);
            return false;
        }
        start += (size_t)min_u64(strspn(line + start, " "), end - start);
        while (end > start && line[end - 1] == ' ')
            end--;
        VECTOR_PUSH(cells, memory_printf("%.*s", (int)(end - start), line + start));
    }
    return true;
}

/* Moves `*index` to the rule's last line. */
static struct layout read_rule(struct vtune_reader *reader, size_t *index)
{
    const struct report_builder *builder = reader->builder;
    struct layout layout = { .indent = strspn(builder_text(builder, *index), " ") };
    for (size_t next = *index; next < builder->lines.count &&
                               vtune_matches(reader, VTUNE_RULE, builder_text(builder, next));
         next = builder_next_line(builder, next)) {
        const char *line = builder_text(builder, next);
        layout.is_wrapped = layout.columns.count > 0;
        for (const char *at = text_skip_blanks(line); *at; at += strspn(at, " ")) {
            VECTOR_PUSH(&layout.columns,
                        (struct text_column){ (size_t)(at - line), strspn(at, "-") });
            at += strspn(at, "-");
        }
        *index = next;
    }
    return layout;
}

/* Joins the line above to the headings. VTune's manual shows long ones on two lines. */
static void join_heading_lines(const char *above, const struct layout *layout,
                               struct names *headings)
{
    struct names upper = { 0 };
    bool is_fold = false;
    if (!split_by_rule(above, layout, &upper))
        return;
    for (size_t i = 0; i < upper.count; i++)
        is_fold |= !*headings->items[i] || (i > 0 && *upper.items[i] && strstr(above, "  "));
    for (size_t i = 0; i < upper.count && is_fold; i++) {
        const char *top = upper.items[i];
        bool needs_blank = *top && *headings->items[i] && top[strlen(top) - 1] != ':' &&
                           *headings->items[i] != ':';
        char *whole = memory_printf("%s%s%s", top, needs_blank ? " " : "", headings->items[i]);
        free(headings->items[i]);
        headings->items[i] = whole;
    }
    names_clear(&upper);
}

static bool fits_rule(const struct names *headings, const struct layout *layout)
{
    for (size_t i = 0; i < headings->count; i++) {
        if (strlen(headings->items[i]) > layout->columns.items[i].width)
            return false;
    }
    return true;
}

static void read_headings(const struct report_builder *builder, size_t rule,
                          const struct layout *layout, struct vtune_table *table)
{
    const struct report_line *lines = builder->lines.items;
    size_t last = rule - 1;
    while (last > 0 && !*lines[last].text)
        last--;
    table->line = lines[last].number;
    if (!layout->is_wrapped) {
        if ((unwrap_aligned_row(builder, last, last, &layout->columns, &table->headings) ||
             split_by_rule(lines[last].text, layout, &table->headings)) &&
            last > 0)
            join_heading_lines(lines[last - 1].text, layout, &table->headings);
        return;
    }
    for (size_t first = last + 1; first-- > 0 && last - first < MAX_WRAPPED_LINES;) {
        table->line = lines[first].number;
        if (unwrap_aligned_row(builder, first, last, &layout->columns, &table->headings) &&
            fits_rule(&table->headings, layout))
            return;
        names_clear(&table->headings);
    }
}

static void keep_indent(const char *line, const struct layout *layout, struct names *cells)
{
    char *indented = memory_printf("%*s%s", (int)sat_sub(strspn(line, " "), layout->indent), "",
                                   cells->items[0]);
    free(cells->items[0]);
    cells->items[0] = indented;
}

static bool is_like_row(const char *text, const void *context)
{
    const char *gap = strstr(text_skip_blanks(text), "  ");
    (void)context;
    return gap && isdigit((unsigned char)*text_skip_blanks(gap));
}

static bool ends_in_count(const char *line)
{
    const char *gap = strrchr(line, ' ');
    return gap && isdigit((unsigned char)gap[1]) && !gap[1 + strspn(gap + 1, "0123456789,.'")];
}

/* Returns true if the file's last row is cut. Figures end at their column's edge, so a last line
 * that stops short of one has been cut. */
static bool is_cut(const struct report_builder *builder, size_t index, const struct layout *layout)
{
    const char *line = builder_text(builder, index);
    const char *above = builder_text(builder, index - 1);
    size_t edge = 0;
    for (size_t i = 0; i < layout->columns.count; i++) {
        edge = layout->columns.items[i].start + layout->columns.items[i].width;
        if (strlen(line) == edge)
            return false;
    }
    return !layout->is_wrapped && builder_next_line(builder, index) == builder->lines.count &&
           strlen(line) < edge && ends_in_count(line) && strlen(above) == edge &&
           ends_in_count(above);
}

static bool is_whole(const char *text, const void *context)
{
    const struct layout *layout = context;
    const struct text_column *last = &VECTOR_LAST(&layout->columns);
    size_t length = strlen(text);
    return length == last->start + last->width ||
           (length > 1 && isdigit((unsigned char)text[length - 2]) &&
            strchr("s%", text[length - 1]) && (length > last->start || layout->is_wrapped));
}

static bool read_row(struct vtune_reader *reader, size_t *index, const void *context,
                     struct vtune_table *table)
{
    const struct layout *layout = context;
    const struct report_builder *builder = reader->builder;
    const struct report_line *line = &builder->lines.items[*index];
    struct names cells = { 0 };
    if (is_cut(builder, *index, layout))
        return false;
    size_t max_lines =
        layout->is_wrapped ? (size_t)min_u64(layout->columns.count + 2, MAX_WRAPPED_LINES) : 1;
    for (size_t last = *index, i = 0; i < max_lines && last < builder->lines.count;
         i++, last = builder_next_line(builder, last)) {
        if (!unwrap_aligned_row(builder, *index, last, &layout->columns, &cells) &&
            (layout->is_wrapped || !split_by_rule(line->text, layout, &cells)))
            continue;
        if (cells.count > 0 && vtune_is_tree(table->headings.items[0]))
            keep_indent(line->text, layout, &cells);
        if (!vtune_add_row(reader, table, &cells, line->number))
            return false;
        *index = last;
        return true;
    }
    return false;
}

static bool has_measure(struct vtune_reader *reader, const struct names *headings)
{
    bool found = false;
    for (size_t i = 0; i < headings->count; i++)
        found |= vtune_matches(reader, VTUNE_COLUMN, headings->items[i]);
    return found;
}

bool vtune_text_table(struct vtune_reader *reader, size_t *index, struct vtune_table *table)
{
    const struct report_builder *builder = reader->builder;
    const struct report_line *lines = builder->lines.items;
    size_t rule = *index;
    if (rule == 0 || !vtune_matches(reader, VTUNE_RULE, lines[rule].text))
        return false;
    struct layout layout = read_rule(reader, index);
    if (layout.columns.count > 1)
        read_headings(builder, rule, &layout, table);
    bool is_table = has_measure(reader, &table->headings);
    if (is_table)
        vtune_read_rows(reader, index,
                        &(struct row_syntax){ read_row, is_like_row, is_whole, &layout }, table);
    else
        names_clear(&table->headings);
    table->is_unknown = !is_table && layout.columns.count > 1;
    free(layout.columns.items);
    return is_table;
}
