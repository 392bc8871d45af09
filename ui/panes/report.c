/* The Report pane: a report's tables as `weft info` prints them, in place of Records. */
#include <stdlib.h>

#include "pane.h"
#include "weft/model/report.h"

/* The pane's state. */
struct tables {
    struct text_block block;
    struct sort_column *columns; /* of all tables */
    size_t *lines;               /* the line of each record */
    uint64_t line;               /* that was selected last, */
    uint64_t record;             /* and the cursor's record then */
    size_t left;                 /* columns that are scrolled out of view */
};

static void open_pane(struct pane *pane)
{
    struct tables *tables = pane->state = memory_zeroed(1, sizeof *tables);
    const struct report *report = pane->results->trace->report;
    tables->lines = memory_zeroed((size_t)report->values, sizeof *tables->lines);
    report_print(report, (struct grid_order){ 0 }, &tables->block, tables->lines);
    tables->columns = memory_zeroed(tables->block.columns.count + 1, sizeof *tables->columns);
    for (size_t i = 0; i < tables->block.columns.count; i++) {
        const struct grid_column *column = &tables->block.columns.items[i];
        tables->columns[i] = (struct sort_column){ column->heading, NULL, column->is_figure, NULL };
    }
    pane->sort_filter.columns = tables->columns;
}

static void scroll_sideways(struct pane *pane, int64_t steps)
{
    struct tables *tables = pane->state;
    enum {
        MIN_SHOWN = 30,
        STEP_CELLS = 20,
    };
    uint64_t positions = sat_sub(tables->block.width, MIN_SHOWN) + 1;
    tables->left = (size_t)motion_target((struct motion){ MOTION_BY, steps * STEP_CELLS },
                                         tables->left, positions);
}

static void close_pane(struct pane *pane)
{
    struct tables *tables = pane->state;
    text_block_clear(&tables->block);
    free(tables->lines);
    free(tables->columns);
    free(tables);
}

static uint64_t count(const struct pane *pane)
{
    struct tables *tables = pane->state;
    return tables->block.lines.count;
}

/* Returns the cursor's line. A heading has no record, and stays selected until the cursor moves. */
static uint64_t cursor_row(const struct pane *pane)
{
    const struct tables *tables = pane->state;
    uint64_t record = pane->cursor->location.record;
    bool has_line = record != tables->record && record - 1 < pane->results->trace->report->values;
    return has_line ? tables->lines[record - 1] : tables->line;
}

static void select_row(struct pane *pane, uint64_t index)
{
    struct tables *tables = pane->state;
    struct location location = location_nowhere();
    location.stream = 0;
    location.record = tables->block.lines.items[index].record;
    cursor_go(pane->cursor, location.record > 0 ? location : pane->cursor->location);
    tables->line = index;
    tables->record = pane->cursor->location.record;
}

static void draw_row(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    struct tables *tables = pane->state;
    const struct findings *findings = &pane->results->analysis->results.findings;
    const struct text_line *line = &tables->block.lines.items[index];
    const char *text = line->text;
    for (size_t i = 0; i < tables->left && *text; i++)
        text_next_character(&text);
    canvas_text(row, 1, 0, line->is_heading ? ROLE_HEADING : ROLE_TEXT, "%s", text);
    for (size_t i = (size_t)min_u64(findings->count, MAX_MARKED_FINDINGS); i-- > 0;) {
        const struct finding *finding = &findings->items[i];
        if (finding->location.stream != NO_STREAM &&
            tables->lines[finding->location.record - 1] == index)
            canvas_text(row, 0, 0, severity_role(finding->severity), "▲");
    }
}

static void sort(struct pane *pane, const struct sort_column *column, bool is_descending)
{
    struct tables *tables = pane->state;
    struct text_block sorted = { 0 };
    report_print(pane->results->trace->report,
                 (struct grid_order){ column ? column->name : NULL, is_descending }, &sorted,
                 tables->lines);
    /* The same lines in another order. The columns stay, since their names are in use. */
    for (size_t i = 0; i < sorted.lines.count; i++) {
        struct text_line line = tables->block.lines.items[i];
        tables->block.lines.items[i] = sorted.lines.items[i];
        sorted.lines.items[i] = line;
    }
    text_block_clear(&sorted);
    if (tables->block.lines.items[tables->line].record > 0)
        tables->record = UNKNOWN; /* the selection goes with its row */
}

static bool is_heading(const struct pane *pane, uint64_t index)
{
    struct tables *tables = pane->state;
    return tables->block.lines.items[index].is_heading;
}

static const char *when_empty(const struct pane *pane)
{
    (void)pane;
    return "The report has no rows.";
}

static struct str512 detail(const struct pane *pane)
{
    struct tables *tables = pane->state;
    return str512_printf("%s", tables->block.width > 76 ? "h and l scroll sideways" : "");
}

const struct pane_type report_pane = {
    LIST_PANE("Report"),
    .count = count,
    .draw_row = draw_row,
    .cursor_row = cursor_row,
    .sort = sort,
    .is_heading = is_heading,
    .detail = detail,

    .scroll_sideways = scroll_sideways,
    .open = open_pane,
    .close = close_pane,
};
