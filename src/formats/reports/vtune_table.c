/* What the columns of a VTune table mean. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "figure.h"
#include "vtune.h"

struct column {
    bool is_measure;
    bool is_known; /* by its heading, to hold only figures */
    struct sentence event;
    const char *unit;
    double scale;
};

struct converter {
    struct draft *draft;
    const struct vtune_table *table;
    struct column *columns;
    char mark[2]; /* the decimal mark, if some cell shows it */
    struct pattern *thread;
};

static const char *trimmed(const char *text)
{
    return text + strspn(text, " ");
}

/* A cell's figure without its unit, and what that unit is worth. */
static struct word bare_figure(const char *cell, double *scale, const char **unit)
{
    static const struct {
        const char *suffix, *unit;
        double scale;
    } units[] = { { "usec", "s", 1e-6 }, { "ms", "s", 1e-3 }, { "s", "s", 1 }, { "%", "%", 1 } };
    struct word text = text_word("%.60s", trimmed(cell));
    size_t length = strlen(text.text);
    for (size_t i = 0; i < LENGTH(units); i++) {
        size_t size = strlen(units[i].suffix);
        if (length > size && strcmp(text.text + length - size, units[i].suffix) == 0) {
            text.text[length - size - (text.text[length - size - 1] == ' ')] = '\0';
            *scale = units[i].scale;
            *unit = units[i].unit;
            break;
        }
    }
    return text;
}

static struct column column_headed(const char *heading)
{
    static const char *const prefixes[][2] = { { "Hardware Event Count", "" },
                                               { "Hardware Event Sample Count", "samples" },
                                               { "Events Per Sample", "per sample" } };
    struct column column = { .unit = strstr(heading, " Time") ? "s" : "", .scale = 1 };
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        if (strncmp(heading, prefixes[i][0], strlen(prefixes[i][0])) == 0) {
            heading += strlen(prefixes[i][0]);
            heading += strspn(heading, ": ");
            column.unit = prefixes[i][1];
        }
    }
    column.event = text_sentence("%.500s", heading);
    char *bracket = strrchr(column.event.text, '(');
    if (bracket && bracket > column.event.text && bracket[1] && strchr("KMG", bracket[1]) &&
        strcmp(bracket + 2, ")") == 0) {
        column.scale = bracket[1] == 'K' ? 1e3 : 1e6 * (bracket[1] == 'G' ? 1e3 : 1);
        bracket[bracket[-1] == ' ' ? -1 : 0] = '\0';
    }
    char *self = strstr(column.event.text, ":Self");
    if (self && !self[5])
        *self = '\0';
    return column;
}

static bool names_a_row(const char *heading)
{
    static const char *const parts[] = { "TID",    "PID",      "Address", "Line",    "Thread",
                                         "Module", "Function", "File",    "Process", "Type" };
    for (size_t i = 0; i < LENGTH(parts); i++) {
        if (strstr(heading, parts[i]) && !strchr(heading, ':'))
            return true;
    }
    return false;
}

/* Also learns the decimal mark. */
static bool holds_figures(struct converter *converter, size_t column)
{
    bool has_figure = false;
    for (size_t i = 0; i < converter->table->rows.count; i++) {
        double scale;
        const char *unit;
        struct figure figure = figure_read(
            bare_figure(converter->table->rows.items[i].cells.items[column], &scale, &unit).text,
            NULL);
        has_figure |= figure.status != FIGURE_NONE;
        if (figure.mark)
            converter->mark[0] = figure.mark;
    }
    return has_figure;
}

static void classify_columns(struct vtune_reader *reader, struct converter *converter)
{
    const struct names *headings = &converter->table->headings;
    bool follows_measure = false;
    for (size_t i = 0; i < headings->count; i++) {
        bool is_known = pattern_match(reader->measure, headings->items[i]);
        bool may_be = is_known || (follows_measure && !names_a_row(headings->items[i]));
        converter->columns[i] = column_headed(headings->items[i]);
        converter->columns[i].is_known = is_known;
        converter->columns[i].is_measure = may_be && (holds_figures(converter, i) || is_known);
        follows_measure |= is_known;
    }
}

/* Counts are whole, and VTune writes seconds with three decimals. Else only other cells can tell.
 */
static const char *marks_for(const struct converter *converter, const struct column *column,
                             bool has_suffix)
{
    bool is_count = column->scale == 1 && strcmp(column->unit, "s") != 0 &&
                    !strstr(column->event.text, "Rate") && !has_suffix;
    if (is_count)
        return "";
    if (*converter->mark)
        return converter->mark;
    return has_suffix ? ".," : NULL;
}

static void add_cell(struct converter *converter, const struct vtune_row *row, size_t index,
                     uint32_t scope, const char *event)
{
    const struct column *column = &converter->columns[index];
    const char *cell = trimmed(row->cells.items[index]);
    if (!*cell || (!column->is_known && !strpbrk(cell, "0123456789")))
        return;
    double scale = column->scale;
    const char *unit = NULL;
    struct word text = bare_figure(cell, &scale, &unit);
    const char *marks = marks_for(converter, column, unit);
    /* In VTune's own locale, that is how seconds and thousands are written. */
    if (!marks && strchr(text.text, column->scale == 1 ? '.' : ','))
        marks = ".";
    struct figure figure = figure_read(text.text, marks);
    struct reading reading = reading_blank(row->line);
    reading.scope = scope;
    reading.value = figure.value * scale;
    reading.decimals = (uint8_t)fmax(figure.decimals - round(log10(scale)), 0);
    if (figure.status != FIGURE_READ)
        reading.state = READING_UNREADABLE;
    if (figure.status == FIGURE_AMBIGUOUS)
        draft_report(converter->draft, CHECK_BAD_RECORD, row->line,
                     "\"%s\" is ambiguous: no other cell shows whether its mark is decimal or "
                     "parts thousands. Write it without grouping",
                     text.text);
    else if (figure.status == FIGURE_NONE)
        draft_report(converter->draft, CHECK_BAD_RECORD, row->line,
                     "\"%.60s\" is no figure as VTune prints one%s", cell,
                     strstr(cell, "E+") ? "; a spreadsheet has rounded it" : "");
    draft_add(converter->draft, reading, event, unit ? unit : column->unit);
}

static void read_thread(struct converter *converter, const char *cell, struct scope *scope,
                        struct sentence *name)
{
    struct sentence tid;
    scope->is_thread = true;
    *name = text_sentence("%.500s", cell);
    if (!pattern_match(converter->thread, cell))
        return;
    *name = pattern_text(converter->thread, "name");
    if (pattern_group(converter->thread, "tid", &tid))
        scope->tid = strtoll(tid.text, NULL, strchr(tid.text, 'x') ? 16 : 10);
}

static uint32_t scope_of(struct converter *converter, const struct vtune_row *row, bool is_new)
{
    const struct names *headings = &converter->table->headings;
    struct sentence label = { "" };
    struct sentence name = { "" };
    struct scope scope = scope_labelled(label.text);
    for (size_t i = 0; i < headings->count; i++) {
        const char *cell = i == 0 && strstr(headings->items[0], "Stack")
                               ? row->cells.items[0]
                               : trimmed(row->cells.items[i]);
        uint64_t tid;
        if (converter->columns[i].is_measure || !*cell)
            continue;
        /* VTune puts a total first, and people add one to their threads. */
        scope.is_total |=
            !*label.text && strcmp(cell, "Total") == 0 &&
            (row == converter->table->rows.items || strcmp(headings->items[i], "Thread") == 0);
        if (!strstr(headings->items[i], "(Full)"))
            text_append(&label, "%s%s", *label.text ? " | " : "", cell);
        if (strcmp(headings->items[i], "Thread") == 0) {
            read_thread(converter, cell, &scope, &name);
        } else if (strcmp(headings->items[i], "TID") == 0 && text_parse_count(cell, &tid) &&
                   tid <= INT32_MAX && (tid > 0 || scope.tid == NO_ID)) {
            scope.is_thread = tid > 0; /* a row of several threads has 0 */
            scope.tid = tid > 0 ? (int64_t)tid : NO_ID;
        }
    }
    scope.name = name.text;
    scope.is_thread &= !scope.is_total;
    return draft_scope(converter->draft, scope, is_new);
}

/* The summary's table has a row for each event. */
static void take_event_row(struct converter *converter, const struct vtune_row *row)
{
    const struct names *headings = &converter->table->headings;
    struct sentence event = { "" };
    uint32_t scope = draft_scope(converter->draft, scope_labelled(""), false);
    for (size_t i = 0; i < headings->count; i++) {
        if (strcmp(headings->items[i], "Hardware Event Type") == 0)
            text_append(&event, "%s", trimmed(row->cells.items[i]));
        else if (strcmp(headings->items[i], "Core Type") == 0)
            text_append(&event, " [%s]", trimmed(row->cells.items[i]));
    }
    for (size_t i = 1; i < headings->count; i++) {
        if (converter->columns[i].is_measure)
            add_cell(converter, row, i, scope, event.text);
    }
}

static const char *grouping_of(const struct converter *converter)
{
    const struct names *headings = &converter->table->headings;
    struct sentence grouping = { "" };
    for (size_t i = 0; i < headings->count; i++) {
        if (!converter->columns[i].is_measure && !strstr(headings->items[i], "(Full)"))
            text_append(&grouping, "%s%s", *grouping.text ? " | " : "", headings->items[i]);
    }
    return sheet_text(converter->draft->sheet, grouping.text);
}

/* A block has the rows of the one before, and other columns. */
static struct measurement *measurement_continued(const struct converter *converter,
                                                 const char *grouping)
{
    const struct sheet *sheet = converter->draft->sheet;
    struct measurement *latest = sheet->measurements.count > 0
                                     ? sheet->measurements.items[sheet->measurements.count - 1]
                                     : NULL;
    if (!latest || latest->tool != TOOL_VTUNE || latest->grouping != grouping ||
        latest->scopes.count != converter->table->rows.count)
        return NULL;
    for (size_t i = 0; i < converter->table->headings.count; i++) {
        const struct column *column = &converter->columns[i];
        for (size_t k = 0; k < latest->series.count && column->is_measure; k++) {
            if (strcmp(column->event.text, latest->series.items[k].event) == 0 &&
                strcmp(column->unit, latest->series.items[k].unit) == 0)
                return NULL;
        }
    }
    return latest;
}

void vtune_take_table(struct vtune_reader *reader, const struct vtune_table *table)
{
    struct converter converter = {
        .draft = reader->draft,
        .table = table,
        .columns = memory_zeroed(table->headings.count, sizeof(struct column)),
        .thread = pattern_of_ours(
            "^(?<name>.{0,400}?) *\\((?:TID: *|(?=0x))(?<tid>0x[[:xdigit:]]{1,8}|\\d{1,10})\\)$",
            0),
    };
    classify_columns(reader, &converter);
    const char *grouping = grouping_of(&converter);
    bool is_by_event = strstr(grouping, "Hardware Event Type");
    struct measurement *measurement =
        is_by_event ? NULL : measurement_continued(&converter, grouping);
    bool is_block = measurement;
    if (!is_block) {
        measurement = draft_begin(reader->draft, TOOL_VTUNE, table->line);
        measurement->grouping = is_by_event ? "" : grouping;
    }
    measurement->columns = table->headings.count + (is_block ? measurement->columns - 1 : 0);
    for (const struct vtune_row *row = table->rows.items;
         row && row < table->rows.items + table->rows.count; row++) {
        if (is_by_event) {
            take_event_row(&converter, row);
            continue;
        }
        uint32_t scope = scope_of(&converter, row, !is_block);
        for (size_t i = 0; i < table->headings.count; i++) {
            if (converter.columns[i].is_measure)
                add_cell(&converter, row, i, scope, converter.columns[i].event.text);
        }
    }
    measurement->is_cut |= table->bad_lines.count > 0;
    for (size_t i = 0; i < table->bad_lines.count; i++)
        draft_report(reader->draft, CHECK_BAD_RECORD, table->bad_lines.items[i],
                     "this row does not have the heading's %zu cells, and is left out. It may be "
                     "cut, or a figure's comma may be ambiguous with the delimiter",
                     table->headings.count);
    pattern_free(converter.thread);
    free(converter.columns);
}
