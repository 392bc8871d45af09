/* The view of what the checks have found. */
#include "weft/model/position.h"
#include "weft/view/views.h"

static void finding_columns(struct view_row *row)
{
    static const enum cell_style styles[SEVERITY_COUNT] = { CELL_STYLE_ERROR, CELL_STYLE_WARNING,
                                                            CELL_STYLE_NOTE };
    const struct snapshot *snapshot = row->view->snapshot;
    const struct finding *finding = row->item;
    row->style = CELL_STYLE_TITLE;
    COLUMN_WORD(row, "check", check_entry(finding->check)->id);
    row->style = styles[finding->severity];
    COLUMN(row, "severity", CELL_WORD,
           view_set(row, finding->severity, severity_name(finding->severity)));
    row->style = CELL_STYLE_PLAIN;
    COLUMN_TEXT(row, "message", finding->message);
    COLUMN_ID(row, "tid", finding->location.tid);
    COLUMN_ID(row, "cpu", finding->location.cpu);
    COLUMN_COUNT(row, "instruction", finding->location.instruction);
    COLUMN_TEXT(row, "window", row->view->context);
    view_add_location(row, &finding->location);
    COLUMN_WORD(row, "other_position",
                snapshot ? position_text(snapshot->trace, &finding->other).text : NULL);
    COLUMN_TEXT(row, "contradicts", finding->contradicts);
    row->style = CELL_STYLE_FAINT;
    COLUMN_SHOWN(row, "count", finding->count,
                 finding->count > 1 ? str64_printf("%sx", text_count(finding->count).text).text
                                    : "");
    COLUMN_COUNT(row, "consequences", finding->consequences);
}

struct view view_of_findings(const struct snapshot *snapshot, const struct finding *findings,
                             size_t count, const char *window)
{
    return (struct view){ "findings", finding_columns, VIEW_ARRAY(findings, count),
                          .snapshot = snapshot, .context = window };
}
