/* Takes the rows and metrics of perf stat into the report that they belong to. */
#include <stdlib.h>
#include <string.h>

#include "stat_metrics.h"
#include "stat_reader.h"

static bool starts_anew(const struct stat_reader *reader, const struct row *row)
{
    const struct measurement *report = reader->report;
    if (!report || has_footer(reader))
        return true;
    if (reader->has_title)
        return row->form != ROW_TEXT || row->reading.interval_ns != UNKNOWN;
    if (report->readings.count == 0 || row->form != reader->form ||
        reader->coming.raw_counts.count > 0)
        return true;
    if (row->reading.interval_ns != UNKNOWN)
        return row->reading.interval_ns <
                   report->readings.items[report->readings.count - 1].interval_ns ||
               stat_is_another_short_run(report, &row->reading, reader->has_heading);
    return has_intervals(report) && reader->has_break;
}

void stat_add_row(struct stat_reader *reader, struct row *row)
{
    struct draft *draft = reader->draft;
    struct measurement *report = reader->report;
    struct reading *reading = &row->reading;
    if (reading->state == READING_UNREADABLE)
        draft_report(draft, CHECK_BAD_RECORD, reading->line,
                     "\"%.60s\" is no count as perf prints one%s", row->value.text,
                     strpbrk(row->value.text, "Ee") ? "; a spreadsheet has rounded it" : "");
    if (row->is_of_system)
        report->reach = REACH_SYSTEM;
    if (*row->label.text)
        report->grouping = row->tid != NO_ID ? "thread" : "where";
    reading->repeats_intervals |= reading->interval_ns == UNKNOWN && has_intervals(report);
    reading->metric = sheet_text(draft->sheet, row->metric.text);
    reading->scope = draft_scope(draft,
                                 (struct scope){ .label = row->label.text,
                                                 .name = row->name.text,
                                                 .tid = row->tid,
                                                 .cpu = row->cpu,
                                                 .is_thread = row->tid != NO_ID },
                                 false);
    if (!*row->label.text)
        preamble_complete_row(&reader->own, sheet_text(draft->sheet, row->event.text),
                              row->unit.text, reading);
    if (reading->enabled_ns == UNKNOWN && reading->running_ns > 0)
        reading->enabled_ns =
            count_of_figure(figure_of_count(reading->running_ns) * 100 / reading->counted_percent);
    draft_add(draft, *reading, row->event.text, row->unit.text);
    enum row_gap gap = reader->blanks > 0 ? GAP_BLANK_LINE : GAP_NONE;
    VECTOR_PUSH(&reader->gaps, reader->has_break ? GAP_TEXT : gap);
    reader->form = row->form;
    reader->has_break = reader->has_heading = false;
    reader->is_past_row = reading->is_metric;
    reader->blanks = 0;
}

/* A row that any program might print is perf's if the rows below it, or a footer, are. */
static bool is_in_block_of_rows(struct stat_reader *reader, const struct row *first)
{
    const struct draft *draft = reader->draft;
    if (reader->index < reader->block_end)
        return reader->block_is_perfs;
    size_t next = reader->index;
    bool is_perfs = false;
    while (!is_perfs && ++next < draft->lines.count) {
        const char *text = draft->lines.items[next].text;
        struct row row;
        if (text[strspn(text, " ")] == '#')
            continue;
        if (!row_parse(reader->rows, text, 0, &row) || row.is_prose || row.form != first->form ||
            row.reading.interval_ns != UNKNOWN)
            break;
        is_perfs = row.is_telling;
    }
    size_t footer = draft_next_line(draft, next - 1);
    reader->block_end = next;
    reader->block_is_perfs =
        is_perfs || (footer < draft->lines.count &&
                     pattern_match(reader->patterns[FORM_FOOTER], draft->lines.items[footer].text));
    return reader->block_is_perfs;
}

/* False if it only looks like a row. */
static bool take_row(struct stat_reader *reader, struct row *row)
{
    bool is_first = starts_anew(reader, row);
    bool is_expected = !is_first && (reader->has_title || !reader->has_break);
    if (row->is_prose || (!row->is_telling && !is_expected && !is_in_block_of_rows(reader, row)))
        return false;
    if (is_first)
        stat_open_report(reader, row->reading.line, false);
    stat_add_row(reader, row);
    if (!row->is_whole && !reader->has_title && draft_ends_inside(reader->draft, reader->index))
        draft_report_cut_line(reader->draft);
    return true;
}

bool stat_take_rows(struct stat_reader *reader, const char *text, uint64_t line)
{
    struct row row;
    bool has_row = false;
    while (*text && (text = row_parse(reader->rows, text, line, &row)) && take_row(reader, &row))
        has_row = true;
    if (has_row && (!text || *text))
        VECTOR_PUSH(&reader->spoilt_lines, line); /* after a row of JSON */
    return has_row;
}

/* A metric that belongs to no row has the scope that its line names, or else that of the row above.
 */
static bool add_metric(struct stat_reader *reader, const char *text, const char *metric,
                       struct reading shares)
{
    const struct measurement *report = reader->report;
    struct row row = row_blank(shares.line);
    if (reader->form == ROW_TEXT)
        row_parse_scope(reader->rows, text, shares.line, &row);
    if (!metric_read(metric, &row))
        return false;
    if (report->readings.count > 0) {
        const struct reading *above = &report->readings.items[report->readings.count - 1];
        if (!*row.label.text)
            row.label = text_sentence("%.500s", report->scopes.items[above->scope].label);
        if (row.reading.interval_ns == UNKNOWN)
            row.reading.interval_ns = above->interval_ns;
    }
    row.form = reader->form;
    row.reading.counted_percent = shares.counted_percent;
    row.reading.spread_percent = shares.spread_percent;
    const char *grouping = report->grouping;
    stat_add_row(reader, &row);
    reader->report->grouping = *grouping ? grouping : report->grouping;
    return true;
}

/* A further metric, or what a mail has moved off a row's line. */
bool stat_take_tail(struct stat_reader *reader, const char *text, uint64_t line)
{
    enum {
        MOST_METRIC_BYTES = 400
    };
    struct measurement *report = reader->report;
    if (!report || has_footer(reader))
        return false;
    bool is_text = reader->form == ROW_TEXT;
    struct row scoped;
    const char *rest = is_text ? text + row_parse_scope(reader->rows, text, line, &scoped) : text;
    bool begins_group =
        is_text ? pattern_match(reader->tails[TAIL_GROUP], rest) : strstr(text, "TopdownL") != NULL;
    bool follows_row = !reader->has_break && reader->blanks <= 1 && report->readings.count > 0;
    if (!follows_row && !(begins_group && reader->has_title))
        return false;
    struct reading own = reading_blank(line);
    struct reading *above =
        follows_row ? &report->readings.items[report->readings.count - 1] : &own;
    bool is_own =
        (begins_group || reader->is_past_row || strlen(above->metric) > MOST_METRIC_BYTES) &&
        (!is_text || strchr(text, '#'));
    struct sentence metric = text_sentence("%s", is_own ? "" : above->metric);
    struct sentence further;
    if (!is_text && row_parse_metric(reader->rows, text, &further))
        text_append(&metric, "%s%s", *metric.text && *further.text ? "; " : "", further.text);
    else if (is_text && (begins_group || pattern_match(reader->tails[TAIL_MARKED], rest) ||
                         (*above->metric && pattern_match(reader->tails[TAIL_WORDS], text))))
        row_parse_tail(reader->rows, text, is_own ? &own : above, &metric);
    else
        return false;
    reader->blanks = 0;
    reader->is_past_row |= begins_group;
    if (is_own)
        return !*metric.text || add_metric(reader, text, metric.text, own);
    above->metric = sheet_text(reader->draft->sheet, metric.text);
    return true;
}

/* The table of --metric-only stands below a title, or below the heading of intervals. */
bool stat_take_metric_table(struct stat_reader *reader, const char *text, uint64_t line)
{
    const struct draft *draft = reader->draft;
    struct rows rows = { 0 };
    if (reader->metric_heading)
        rows = metric_table_read(reader->rows, reader->metric_heading, text, line);
    for (size_t i = 0; i < rows.count; i++) {
        rows.items[i].is_whole = i + 1 < rows.count;
        take_row(reader, &rows.items[i]);
    }
    free(rows.items);
    if (rows.count > 0)
        return true;
    free(reader->metric_heading);
    reader->metric_heading = NULL;
    size_t next = draft_next_line(draft, reader->index);
    bool follows_title = reader->report && reader->has_title && reader->report->readings.count == 0;
    struct row row;
    if ((!follows_title && !is_interval_heading(text)) || next == draft->lines.count ||
        row_parse(reader->rows, text, line, &row))
        return false;
    rows = metric_table_read(reader->rows, text, draft->lines.items[next].text, 0);
    free(rows.items);
    reader->metric_heading = rows.count > 0 ? memory_string(text) : NULL;
    return rows.count > 0;
}
