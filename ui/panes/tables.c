/* A report's tables, as `weft info` prints them, in the place of Records. */
#include <stdlib.h>

#include "../cursor.h"
#include "gutter.h"
#include "pane.h"

void tables_lay_out(struct explorer *explorer)
{
    struct tables *tables = &explorer->tables;
    const struct sheet *sheet = explorer->trace->sheet;
    if (!sheet)
        return;
    tables->lines = memory_zeroed((size_t)sheet->readings, sizeof *tables->lines);
    sheet_print(sheet, (struct grid_order){ 0 }, &tables->printout, tables->lines);
    tables->columns = memory_zeroed(tables->printout.columns.count + 1, sizeof *tables->columns);
    for (size_t i = 0; i < tables->printout.columns.count; i++) {
        const struct grid_column *column = &tables->printout.columns.items[i];
        tables->columns[i] = (struct column){ column->heading, column->is_figure };
    }
}

void tables_scroll_sideways(struct tables *tables, int64_t columns)
{
    enum {
        LEAST_SHOWN = 30
    };
    uint64_t positions = capped_difference(tables->printout.width, LEAST_SHOWN) + 1;
    tables->left =
        (size_t)motion_target((struct motion){ MOTION_BY, columns }, tables->left, positions);
}

void tables_clear(struct tables *tables)
{
    printout_clear(&tables->printout);
    free(tables->lines);
    free(tables->columns);
}

static uint64_t count(const struct explorer *explorer)
{
    return explorer->tables.printout.lines.count;
}

/* Headings have no record, so the line that was chosen holds until the cursor moves. */
static uint64_t cursor_row(const struct explorer *explorer)
{
    const struct tables *tables = &explorer->tables;
    uint64_t record = explorer->cursor.place.record;
    bool has_line = record != tables->record && record - 1 < explorer->trace->sheet->readings;
    return has_line ? tables->lines[record - 1] : tables->line;
}

static void select_row(struct explorer *explorer, uint64_t index)
{
    struct place place = place_nowhere();
    uint64_t record = explorer->tables.printout.lines.items[index].record;
    place.stream = 0;
    place.record = record;
    cursor_go(explorer, record > 0 ? place : explorer->cursor.place);
    explorer->tables.line = index;
    explorer->tables.record = explorer->cursor.place.record;
}

static void draw_row(const struct explorer *explorer, const struct canvas *row, uint64_t index)
{
    const struct findings *findings = &explorer->analysis->report.findings;
    const struct printed_line *line = &explorer->tables.printout.lines.items[index];
    const char *text = line->text;
    for (size_t i = 0; i < explorer->tables.left && *text; i++)
        text_next_character(&text);
    canvas_text(row, 1, 0, line->is_heading ? ROLE_HEADING : ROLE_TEXT, "%s", text);
    for (size_t i = (size_t)lesser(findings->count, MOST_MARKED_FINDINGS); i-- > 0;) {
        const struct finding *finding = &findings->items[i];
        if (finding->place.stream != NO_STREAM &&
            explorer->tables.lines[finding->place.record - 1] == index)
            canvas_text(row, 0, 0, severity_role(finding->severity), "▲");
    }
}

static const struct column *own_columns(const struct explorer *explorer)
{
    return explorer->tables.columns;
}

static void sort(struct explorer *explorer, const struct column *column, bool is_descending)
{
    struct tables *tables = &explorer->tables;
    struct printout sorted = { 0 };
    sheet_print(explorer->trace->sheet,
                (struct grid_order){ column ? column->name : NULL, is_descending }, &sorted,
                tables->lines);
    /* The same lines in another order. The columns stay, since their names are in use. */
    for (size_t i = 0; i < sorted.lines.count; i++) {
        struct printed_line line = tables->printout.lines.items[i];
        tables->printout.lines.items[i] = sorted.lines.items[i];
        sorted.lines.items[i] = line;
    }
    printout_clear(&sorted);
    if (tables->printout.lines.items[tables->line].record > 0)
        tables->record = UNKNOWN; /* the selection goes with its row */
}

static bool is_heading(const struct explorer *explorer, uint64_t index)
{
    return explorer->tables.printout.lines.items[index].is_heading;
}

static const char *when_empty(const struct explorer *explorer)
{
    (void)explorer;
    return "The report has no rows.";
}

static const struct list list = {
    .count = count,
    .draw_row = draw_row,
    .select = select_row,
    .when_empty = when_empty,
    .cursor_row = cursor_row,
    .own_columns = own_columns,
    .sort = sort,
    .is_heading = is_heading,
};

static struct sentence detail(const struct explorer *explorer)
{
    return text_sentence("%s",
                         explorer->tables.printout.width > 76 ? "h and l scroll sideways" : "");
}

const struct pane pane_tables = { .name = "Report", .detail = detail, .list = &list };
