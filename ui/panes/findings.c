/* The Findings pane: what the checks have found, with details of the selected finding. */
#include "../jumps.h"
#include "pane.h"

static const struct findings *findings_of(const struct pane *pane)
{
    return &pane->results->analysis->results.findings;
}

static uint64_t count(const struct pane *pane)
{
    return findings_of(pane)->count;
}

static struct location location_of(const struct pane *pane, uint64_t index)
{
    return findings_of(pane)->items[index].location;
}

static void draw_row(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    const struct finding *finding = &findings_of(pane)->items[index];
    int x = canvas_text(row, 1, 0, severity_role(finding->severity), "%-7s",
                        severity_name(finding->severity));
    x = canvas_text(row, x + 1, 0, ROLE_TITLE, "%-16s", check_entry(finding->check)->id);
    if (row->area.width >= 140)
        x = canvas_text(row, x + 1, 0, ROLE_FAINT, "%-16s",
                        position_text(pane->results->trace, &finding->location).text);
    if (finding->count > 1)
        x = canvas_text(row, x + 1, 0, ROLE_FAINT, "%sx", text_count(finding->count).text);
    canvas_text(row, x + 1, 0, ROLE_TEXT, "%s", finding->message);
}

static uint64_t cursor_row(const struct pane *pane)
{
    return pane->cursor->finding;
}

static void select_row(struct pane *pane, uint64_t index)
{
    jump_to_finding(pane->cursor, (size_t)index);
}

static int draw_field(const struct canvas *canvas, int y, const char *label, const char *text)
{
    if (!text || !*text)
        return y;
    canvas_text(canvas, 1, y, ROLE_FAINT, "%s", label);
    return canvas_paragraph(canvas, 13, y, ROLE_TEXT, text);
}

static void draw_details(const struct pane *pane, const struct canvas *canvas, uint64_t index)
{
    const struct finding *finding = &findings_of(pane)->items[index];
    const struct check_entry *entry = check_entry(finding->check);
    int y = draw_field(canvas, 0, "found", finding->message);
    y = draw_field(canvas, y, "compare", finding->contradicts);
    y = draw_field(canvas, y, "the check", entry->meaning);
    y = draw_field(canvas, y, "usually", entry->causes);
    draw_field(canvas, y, UPSTREAM_CHECKER, entry->upstream);
}

static const char *when_empty(const struct pane *pane)
{
    if (pane->results->trace->texts.how_to_check)
        return "This file is not checked against a trace.";
    return pane->results->snapshot->complete ? "None: every check that applies has passed."
                                             : "None so far, but the trace is not all checked.";
}

static struct str512 detail(const struct pane *pane)
{
    return str512_printf("%s", pane->results->snapshot->complete ? "" : "provisional");
}

static const struct sort_column sortable[] = {
    { "severity", false }, { "check", false }, { "time", false }, { "count", true }, { 0 }
};

static struct sort_key key_of(const struct pane *pane, uint64_t index, size_t column)
{
    const struct finding *finding = &findings_of(pane)->items[index];
    const struct sort_key keys[] = { key_of_count(finding->severity),
                                     key_of_text(check_entry(finding->check)->id),
                                     key_of_count(finding->location.time),
                                     key_of_count(finding->count) };
    return keys[column];
}

static const struct list list = {
    .columns = sortable,
    .key_of = key_of,
    .count = count,
    .draw_row = draw_row,
    .draw_details = draw_details,
    .select = select_row,
    .when_empty = when_empty,
    .cursor_row = cursor_row,
    .location_of = location_of,
};

const struct pane_type findings_pane = { .name = "Findings", .detail = detail, .list = &list };
