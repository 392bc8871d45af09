/* A report's tables, as `weft info` prints them, in the place of Records. */
#include <stdlib.h>

#include "../cursor.h"
#include "gutter.h"
#include "pane.h"

void tables_lay_out(struct explorer *explorer)
{
    struct tables *tables = &explorer->tables;
    const struct report *report = explorer->trace->report;
    if (!report)
        return;
    tables->lines = memory_zeroed((size_t)report->values, sizeof *tables->lines);
    report_print(report, (struct grid_order){ 0 }, &tables->text_block, tables->lines);
    tables->columns = memory_zeroed(tables->text_block.columns.count + 1, sizeof *tables->columns);
    for (size_t i = 0; i < tables->text_block.columns.count; i++) {
        const struct grid_column *column = &tables->text_block.columns.items[i];
        tables->columns[i] = (struct column){ column->heading, column->is_figure };
    }
}

void tables_scroll_sideways(struct tables *tables, int64_t columns)
{
    enum {
        MIN_SHOWN = 30
    };
    uint64_t positions = sat_sub(tables->text_block.width, MIN_SHOWN) + 1;
    tables->left =
        (size_t)motion_target((struct motion){ MOTION_BY, columns }, tables->left, positions);
}

void tables_clear(struct tables *tables)
{
    text_block_clear(&tables->text_block);
    free(tables->lines);
    free(tables->columns);
}

static uint64_t count(const struct explorer *explorer)
{
    return explorer->tables.text_block.lines.count;
}

/* Headings have no record, so the line that was chosen holds until the cursor moves. */
static uint64_t cursor_row(const struct explorer *explorer)
{
    const struct tables *tables = &explorer->tables;
    uint64_t record = explorer->cursor.location.record;
    bool has_line = record != tables->record && record - 1 < explorer->trace->report->values;
    return has_line ? tables->lines[record - 1] : tables->line;
}

static void select_row(struct explorer *explorer, uint64_t index)
{
    struct location location = location_nowhere();
    uint64_t record = explorer->tables.text_block.lines.items[index].record;
    location.stream = 0;
    location.record = record;
    cursor_go(explorer, record > 0 ? location : explorer->cursor.location);
    explorer->tables.line = index;
    explorer->tables.record = explorer->cursor.location.record;
}

static void draw_row(const struct explorer *explorer, const struct canvas *row, uint64_t index)
{
    const struct findings *findings = &explorer->analysis->results.findings;
    const struct text_line *line = &explorer->tables.text_block.lines.items[index];
    const char *text = line->text;
    for (size_t i = 0; i < explorer->tables.left && *text; i++)
        text_next_character(&text);
    canvas_text(row, 1, 0, line->is_heading ? ROLE_HEADING : ROLE_TEXT, "%s", text);
    for (size_t i = (size_t)min_u64(findings->count, MAX_MARKED_FINDINGS); i-- > 0;) {
        const struct finding *finding = &findings->items[i];
        if (finding->location.stream != NO_STREAM &&
            explorer->tables.lines[finding->location.record - 1] == index)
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
    struct text_block sorted = { 0 };
    report_print(explorer->trace->report,
                 (struct grid_order){ column ? column->name : NULL, is_descending }, &sorted,
                 tables->lines);
    /* The same lines in another order. The columns stay, since their names are in use. */
    for (size_t i = 0; i < sorted.lines.count; i++) {
        struct text_line line = tables->text_block.lines.items[i];
        tables->text_block.lines.items[i] = sorted.lines.items[i];
        sorted.lines.items[i] = line;
    }
    text_block_clear(&sorted);
    if (tables->text_block.lines.items[tables->line].record > 0)
        tables->record = UNKNOWN; /* the selection goes with its row */
}

static bool is_heading(const struct explorer *explorer, uint64_t index)
{
    return explorer->tables.text_block.lines.items[index].is_heading;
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

static struct str512 detail(const struct explorer *explorer)
{
    return str512_printf("%s",
                         explorer->tables.text_block.width > 76 ? "h and l scroll sideways" : "");
}

const struct pane pane_tables = { .name = "Report", .detail = detail, .list = &list };
