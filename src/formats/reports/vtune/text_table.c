/* A table of VTune's text reports: a heading, a rule of dashes, and rows.
 *
 * Two blanks part cells. Where that gives too few or too many, the rule says where to cut. A mail
 * wraps each of these lines, and a break then stands for one blank or for two. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "vtune.h"

enum {
    MAX_WRAPPED_LINES = 400
};

struct extent {
    size_t start, width;
};

struct layout {
    VECTOR(struct extent) columns;
    size_t indent;
    bool is_wrapped;
};

/* A part of a line between gaps. */
struct piece {
    const char *text;
    size_t length;
    bool follows_break;
};

struct pieces {
    struct piece *items;
    size_t count, capacity;
};

static void add_pieces(struct pieces *pieces, const char *line)
{
    bool is_first = true;
    for (const char *at = line + strspn(line, " \t"); *at;
         at += strspn(at, " \t"), is_first = false) {
        const char *gap = strstr(at, "  ");
        size_t length = (size_t)min_u64(gap ? (size_t)(gap - at) : strlen(at), strcspn(at, "\t"));
        VECTOR_PUSH(pieces, (struct piece){ at, length, is_first && pieces->count > 0 });
        at += length;
    }
}

static bool is_figure(const struct piece *piece)
{
    return isdigit((unsigned char)*piece->text) && piece->text[piece->length - 1] != ')';
}

/* Two pieces across a break are one cell if they fill their column exactly, as most headings do;
 * or if they fit it, and `spare` allows. False unless that gives a cell for each column. */
static bool join_pieces(const struct pieces *pieces, const struct layout *layout, size_t spare,
                        struct names *cells)
{
    for (size_t i = 0; i < pieces->count && cells->count < layout->columns.count + 1; i++) {
        const struct piece *piece = &pieces->items[i];
        char **last = cells->count > 0 ? &cells->items[cells->count - 1] : NULL;
        size_t length = last ? strlen(*last) + 1 + piece->length : 0;
        size_t width = last && cells->count <= layout->columns.count
                           ? layout->columns.items[cells->count - 1].width
                           : 0;
        bool may_join = last && piece->follows_break && !is_figure(piece) &&
                        !is_figure(piece - 1) && length <= width;
        if (!may_join || (length < width && spare == 0)) {
            VECTOR_PUSH(cells, memory_printf("%.*s", (int)piece->length, piece->text));
            continue;
        }
        spare -= length < width;
        char *longer = memory_printf("%s %.*s", *last, (int)piece->length, piece->text);
        free(*last);
        *last = longer;
    }
    if (cells->count != layout->columns.count)
        names_clear(cells);
    return cells->count > 0;
}

static bool split_lines(const struct report_builder *builder, size_t first, size_t last,
                        const struct layout *layout, struct names *cells)
{
    struct pieces pieces = { 0 };
    for (size_t i = first; i <= last; i++)
        add_pieces(&pieces, builder->lines.items[i].text);
    bool is_split = false;
    for (size_t spare = 0;
         spare <= min_u64(last - first, 4) && !is_split && pieces.count >= layout->columns.count;
         spare++)
        is_split = join_pieces(&pieces, layout, spare, cells);
    free(pieces.items);
    return is_split;
}

/* False if there is text between the columns. */
static bool cut_by_rule(const char *line, const struct layout *layout, struct names *cells)
{
    size_t length = strlen(line);
    for (size_t i = 0; i < layout->columns.count; i++) {
        const struct extent *column = &layout->columns.items[i];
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
    struct layout layout = { .indent = strspn(builder->lines.items[*index].text, " ") };
    for (size_t next = *index; next < builder->lines.count &&
                               pattern_match(reader->rule, builder->lines.items[next].text);
         next = report_builder_next_line(builder, next)) {
        const char *line = builder->lines.items[next].text;
        layout.is_wrapped = layout.columns.count > 0;
        for (const char *at = line + strspn(line, " "); *at; at += strspn(at, " ")) {
            VECTOR_PUSH(&layout.columns, (struct extent){ (size_t)(at - line), strspn(at, "-") });
            at += strspn(at, "-");
        }
        *index = next;
    }
    return layout;
}

/* VTune's manual shows long headings on two lines. */
static void unfold(const char *above, const struct layout *layout, struct names *headings)
{
    struct names upper = { 0 };
    bool is_fold = false;
    if (!cut_by_rule(above, layout, &upper))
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
        if ((split_lines(builder, last, last, layout, &table->headings) ||
             cut_by_rule(lines[last].text, layout, &table->headings)) &&
            last > 0)
            unfold(lines[last - 1].text, layout, &table->headings);
        return;
    }
    for (size_t first = last + 1; first-- > 0 && last - first < MAX_WRAPPED_LINES;) {
        table->line = lines[first].number;
        if (split_lines(builder, first, last, layout, &table->headings) &&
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
    const char *gap = strstr(text + strspn(text, " "), "  ");
    (void)context;
    return gap && isdigit((unsigned char)gap[strspn(gap, " ")]);
}

static bool ends_in_count(const char *line)
{
    const char *gap = strrchr(line, ' ');
    return gap && isdigit((unsigned char)gap[1]) && !gap[1 + strspn(gap + 1, "0123456789,.'")];
}

/* Figures end at their column's edge, so a last line that stops short of one has been cut. */
static bool is_cut(const struct report_builder *builder, size_t index, const struct layout *layout)
{
    const char *line = builder->lines.items[index].text;
    const char *above = builder->lines.items[index - 1].text;
    size_t edge = 0;
    for (size_t i = 0; i < layout->columns.count; i++) {
        edge = layout->columns.items[i].start + layout->columns.items[i].width;
        if (strlen(line) == edge)
            return false;
    }
    return !layout->is_wrapped &&
           report_builder_next_line(builder, index) == builder->lines.count &&
           strlen(line) < edge && ends_in_count(line) && strlen(above) == edge &&
           ends_in_count(above);
}

static bool is_whole(const char *text, const void *context)
{
    const struct layout *layout = context;
    const struct extent *last = &layout->columns.items[layout->columns.count - 1];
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
         i++, last = report_builder_next_line(builder, last)) {
        if (!split_lines(builder, *index, last, layout, &cells) &&
            (layout->is_wrapped || !cut_by_rule(line->text, layout, &cells)))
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
        found |= pattern_match(reader->measure, headings->items[i]);
    return found;
}

bool vtune_text_table(struct vtune_reader *reader, size_t *index, struct vtune_table *table)
{
    const struct report_builder *builder = reader->builder;
    const struct report_line *lines = builder->lines.items;
    size_t rule = *index;
    if (rule == 0 || !pattern_match(reader->rule, lines[rule].text))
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
