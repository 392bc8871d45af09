/* Finds VTune's tables among its messages, and what those say about the collection. */
#include "vtune.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "figure.h"

enum {
    PROGRESS_COLUMNS = 79
};

enum remark {
    REMARK_MESSAGE,
    REMARK_DATA_LIMIT,
    REMARK_THREADS,
    REMARK_PAUSED,
    REMARK_ELAPSED,
    REMARK_INSTRUCTIONS,
    REMARK_INVOCATION,
    REMARK_COUNT,
};

/* A line of the summary: "    Paused Time: 0.5s", or in CSV "1,Paused Time,0.5". */
#define SUMMARY_LINE(name) "^(?:\\d\\W)?\\s*" name "[:,;\\t|]\\s*\"?(?<figure>\\d(?:[\\d,.]*\\d)?)"

static const char *const expressions[REMARK_COUNT] = {
    [REMARK_MESSAGE] = "^\\s*(?:(?:vtune|amplxe): (?:(?<progress>Executing actions)|(?!.*\\(TID:))"
                       "|(?:war|err):(?!:))",
    [REMARK_DATA_LIMIT] =
        "(?i)data limit.{0,40}(?:reached|exceeded)|(?:reached|exceeded).{0,40}data limit",
    [REMARK_THREADS] = SUMMARY_LINE("Total Thread Count"),
    [REMARK_PAUSED] = SUMMARY_LINE("Paused Time"),
    [REMARK_ELAPSED] = SUMMARY_LINE("Elapsed Time"),
    [REMARK_INSTRUCTIONS] = SUMMARY_LINE("Instructions Retired"),
    [REMARK_INVOCATION] = "(?<command>\\b(?:vtune|amplxe-cl) +-.*)",
};

/* What the lines outside the tables tell of the collection. */
struct remarks {
    uint64_t line; /* of the summary, or 0 */
    uint64_t threads, instructions, paused_ns, elapsed_ns;
    struct sentence invocation;
    bool hit_data_limit;
};

/* Progress is padded and redrawn in place, so a heading can follow it on its line. */
static void drop_message(char *text, bool is_progress)
{
    size_t indent = strspn(text, " ");
    size_t end = is_progress && strlen(text) > indent + PROGRESS_COLUMNS ? indent + PROGRESS_COLUMNS
                                                                         : strlen(text);
    memmove(text + indent, text + end, strlen(text + end) + 1);
    if (!text[indent])
        *text = '\0';
}

static void take_remark(struct remarks *told, enum remark remark, const struct pattern *pattern,
                        const struct report_line *line)
{
    struct sentence figure = pattern_text(pattern, "figure");
    if (remark == REMARK_MESSAGE)
        drop_message(line->text, *pattern_text(pattern, "progress").text);
    else if (remark == REMARK_INVOCATION)
        text_append(&told->invocation, " %s", pattern_text(pattern, "command").text);
    else if (remark == REMARK_THREADS || remark == REMARK_INSTRUCTIONS)
        *(remark == REMARK_THREADS ? &told->threads : &told->instructions) =
            count_of_figure(figure_read(figure.text, "").value);
    else if (remark == REMARK_PAUSED || remark == REMARK_ELAPSED)
        *(remark == REMARK_PAUSED ? &told->paused_ns : &told->elapsed_ns) =
            count_of_figure(figure_plain(figure.text) * 1e9);
    /* Any program may print its elapsed time. */
    if (*figure.text && remark != REMARK_ELAPSED && told->line == 0)
        told->line = line->number;
}

static struct remarks take_remarks(struct draft *draft)
{
    struct remarks told = { 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, { "" }, false };
    struct pattern *patterns[REMARK_COUNT];
    for (enum remark remark = 0; remark < REMARK_COUNT; remark++)
        patterns[remark] = pattern_of_ours(expressions[remark], 0);
    for (size_t i = 0; i < draft->lines.count; i++) {
        const struct report_line *line = &draft->lines.items[i];
        told.hit_data_limit |= pattern_match(patterns[REMARK_DATA_LIMIT], line->text);
        for (enum remark remark = 0; remark < REMARK_COUNT; remark++) {
            if (pattern_match(patterns[remark], line->text))
                take_remark(&told, remark, patterns[remark], line);
        }
    }
    for (enum remark remark = 0; remark < REMARK_COUNT; remark++)
        pattern_free(patterns[remark]);
    return told;
}

/* A summary that has no table of events is a measurement all the same. */
static void add_summary(struct draft *draft, size_t first, const struct remarks *told)
{
    bool is_needed = told->line > 0 && told->elapsed_ns != UNKNOWN;
    for (size_t i = first; i < draft->sheet->measurements.count; i++)
        is_needed &= *draft->sheet->measurements.items[i]->grouping != '\0';
    if (!is_needed)
        return;
    struct reading reading = reading_blank(told->line);
    draft_begin(draft, TOOL_VTUNE, told->line);
    reading.scope = draft_scope(draft, scope_labelled(""), false);
    reading.value = figure_of_count(told->instructions);
    if (told->instructions != UNKNOWN)
        draft_add(draft, reading, "Instructions Retired", "");
}

bool vtune_add_row(struct vtune_reader *reader, struct vtune_table *table, struct names *cells,
                   uint32_t line)
{
    bool fits = cells->count == table->headings.count;
    bool has_figure = false;
    for (size_t i = 0; i < cells->count && fits && !has_figure; i++)
        has_figure = isdigit((unsigned char)cells->items[i][strspn(cells->items[i], " ")]) &&
                     pattern_match(reader->measure, table->headings.items[i]);
    reader->draft->is_too_full |= table->cells > 2 * (size_t)MOST_READINGS;
    if (!has_figure || reader->draft->is_too_full) {
        names_clear(cells);
        return false;
    }
    table->cells += cells->count;
    VECTOR_PUSH(&table->rows, (struct vtune_row){ *cells, line });
    *cells = (struct names){ 0 };
    return true;
}

void vtune_read_rows(struct vtune_reader *reader, size_t *index, const struct row_syntax *syntax,
                     struct vtune_table *table)
{
    enum {
        MOST_STRAY_LINES = 3
    };
    const struct draft *draft = reader->draft;
    size_t strays = 0;
    reader->draft->is_too_full |= table->headings.count > MOST_COLUMNS;
    for (size_t next = *index; strays <= MOST_STRAY_LINES && !draft->is_too_full &&
                               (next = draft_next_line(draft, next)) < draft->lines.count;) {
        const struct report_line *line = &draft->lines.items[next];
        if (pattern_match(reader->heading, line->text) || pattern_match(reader->rule, line->text))
            break;
        bool is_row = syntax->read(reader, &next, syntax->context, table);
        if (!is_row && !strstr(line->text, "(TID:") &&
            (strays > 0 || !syntax->is_resembled(line->text, syntax->context))) {
            strays++;
            continue;
        }
        if (!is_row)
            VECTOR_PUSH(&table->bad_lines, line->number);
        strays = 0;
        *index = next;
    }
}

static void clear_table(struct vtune_table *table)
{
    for (size_t i = 0; i < table->rows.count; i++)
        names_clear(&table->rows.items[i].cells);
    names_clear(&table->headings);
    free(table->rows.items);
    free(table->bad_lines.items);
}

void read_vtune(struct draft *draft)
{
    struct vtune_reader reader = {
        .draft = draft,
        .measure = pattern_of_ours("^" VTUNE_MEASURE, 0),
        .delimiter = pattern_of_ours(
            "[\\w)\\]] *\"? *(?<delimiter>[^\\w\\s\"()\\]]{1,3}|\\t) *\"? *(?:" VTUNE_MEASURE
            "|(?:Hardware(?: Event(?: Sample)?)?|CPU|Instructions)$)",
            0),
        .heading = pattern_of_ours(VTUNE_MEASURE "|Performance counter stats", 0),
        .rule = pattern_of_ours("^ *-{3,}(?: +-+)*$", 0),
    };
    size_t first = draft->sheet->measurements.count;
    struct remarks told = take_remarks(draft);
    for (size_t i = 0; i < draft->lines.count && !draft->is_too_full; i++) {
        struct vtune_table table = { 0 };
        if ((vtune_text_table(&reader, &i, &table) || vtune_csv_table(&reader, &i, &table)) &&
            !draft->is_too_full)
            vtune_take_table(&reader, &table);
        clear_table(&table);
    }
    add_summary(draft, first, &told);
    for (size_t i = first; i < draft->sheet->measurements.count; i++) {
        struct measurement *measurement = draft->sheet->measurements.items[i];
        measurement->invocation = sheet_text(draft->sheet, told.invocation.text);
        measurement->thread_count = told.threads;
        measurement->paused_ns = told.paused_ns;
        measurement->elapsed_ns = told.elapsed_ns;
        measurement->hit_data_limit = told.hit_data_limit;
    }
    pattern_free(reader.measure);
    pattern_free(reader.delimiter);
    pattern_free(reader.heading);
    pattern_free(reader.rule);
}
