#include "summary.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "../number.h"
#include "vtune.h"

enum {
    MAX_LEVELS = 16
};

enum form {
    FORM_TEXT,
    FORM_CSV,
    FORM_CSV_HEADING,
    FORM_KNOWN_NAME,
    FORM_MEASURE,
    FORM_COUNT,
};

static const char *const expressions[FORM_COUNT] = {
    /* A name may have a colon, and "Number of" is Pin's. */
    [FORM_TEXT] =
        "^\\s*(?!Number of)(?<name>(?:[A-Z%]|x87|\\d+-bit)(?:(?!  )[^\\t]){0,200}?)(?::\\s+|\\t)"
        "(?<figure>-?\\d(?:[\\d.,]|" OTHER_SEPARATOR "| (?=\\d{3}))*)"
        "(?: ?(?<unit>s|ms|usec|%|[KMG]Hz|[KMGT]?B(?:/s|/sec)?))?(?: (?:of|out of|from) .*| "
        "\\(.*)?$",
    [FORM_CSV] = "^\"?(?:(?<level>\\d\\d?)\"? *(?<delimiter>[,;:|\\t])|(?=[A-Z][\\w ]+\"?"
                 "(?<plain_delimiter>[,;|])))",
    [FORM_CSV_HEADING] = "Hierarchy Level\\W+Metric Name|^\"?\\d\\W+Elapsed Time\\W+\\d",
    [FORM_KNOWN_NAME] =
        "^(?:Total Thread Count|Paused Time|Instructions Retired|Clockticks|CPI Rate|"
        "Effective Time|Spin Time|Average CPU Frequency|[SD]P GFLOPS)$",
    [FORM_MEASURE] = VTUNE_MEASURE,
};

struct summary_reader {
    struct report_builder *builder;
    struct pattern *patterns[FORM_COUNT];
    struct vtune_summaries summaries;
    VECTOR(size_t) unread_lines; /* findings, if the file is VTune's */
    bool is_csv;
    bool is_in_table; /* of CSV, with columns that weft knows */
    struct map names; /* of the latest summary, each with its parent's */

    struct parent {
        size_t depth;
        const char *name;
    } parents[MAX_LEVELS];
    size_t parent_count;
};

/* One line. */
struct summary_line {
    size_t depth; /* its indent, or its level */
    struct str512 name, figure, unit;
};

static struct vtune_summary *latest(const struct summary_reader *reader)
{
    return reader->summaries.count > 0 ? &reader->summaries.items[reader->summaries.count - 1]
                                       : NULL;
}

static struct vtune_summary *begin_summary(struct summary_reader *reader, size_t index)
{
    map_clear(&reader->names);
    reader->builder->is_too_full |= reader->summaries.count == MAX_MEASUREMENTS;
    VECTOR_PUSH(&reader->summaries, (struct vtune_summary){ .first = index,
                                                            .threads = UNKNOWN,
                                                            .paused_ns = UNKNOWN,
                                                            .elapsed_ns = UNKNOWN });
    return latest(reader);
}

/* Makes a line the parent of the deeper ones below it, and returns the name of its own parent. */
static const char *enter(struct summary_reader *reader, size_t depth, const char *name)
{
    while (reader->parent_count > 0 && reader->parents[reader->parent_count - 1].depth >= depth)
        reader->parent_count--;
    const char *parent =
        reader->parent_count > 0 ? reader->parents[reader->parent_count - 1].name : "";
    if (reader->parent_count < MAX_LEVELS)
        reader->parents[reader->parent_count++] = (struct parent){ depth, name };
    return parent;
}

/* The last section describes the machine and the collection, with dates, versions and names. */
static bool is_in_description(const struct summary_reader *reader)
{
    for (size_t i = 0; i < reader->parent_count; i++) {
        if (strncmp(reader->parents[i].name, "Collection and", 14) == 0)
            return true;
    }
    return false;
}

/* On a hybrid cpu, figures stand below the name of their type of core. NULL elsewhere. */
static const char *core_type(const struct summary_reader *reader)
{
    static const char *const types[] = { "LPE-core", "P-core", "E-core" };
    for (size_t i = 0; i + 1 < reader->parent_count; i++) {
        for (size_t k = 0; k < LENGTH(types); k++) {
            if (strstr(reader->parents[i].name, types[k]))
                return types[k];
        }
    }
    return NULL;
}

static struct summary_figure figure_of(struct summary_reader *reader,
                                       const struct summary_line *entry, uint64_t line)
{
    const char *unit = *entry->unit.text ? entry->unit.text : vtune_unit_of(entry->name.text);
    double scale = strcmp(unit, "ms") == 0 ? 1e-3 : 1;
    scale = strcmp(unit, "usec") == 0 ? 1e-6 : scale;
    bool is_count = !*unit && vtune_is_count(entry->name.text);
    struct number figure = number_read(entry->figure.text, is_count ? "" : (*unit ? ".," : "."));
    struct counter_value counter_value = counter_value_blank(line);
    counter_value.value = figure.value * scale;
    counter_value.decimals = (uint8_t)(figure.decimals + (scale < 1 ? 6 : 0));
    counter_value.state = figure.status == NUMBER_READ ? VALUE_COUNTED : VALUE_UNREADABLE;
    return (struct summary_figure){ report_text(reader->builder->report, entry->name.text),
                                    report_text(reader->builder->report, scale < 1 ? "s" : unit),
                                    counter_value };
}

static void store(struct vtune_summary *summary, struct summary_figure figure)
{
    bool is_read = figure.counter_value.state == VALUE_COUNTED;
    if (is_read && strcmp(figure.name, "Elapsed Time") == 0)
        summary->elapsed_ns = count_of_figure(figure.counter_value.value * 1e9);
    else if (is_read && strcmp(figure.name, "Paused Time") == 0)
        summary->paused_ns = count_of_figure(figure.counter_value.value * 1e9);
    else if (is_read && strcmp(figure.name, "Total Thread Count") == 0)
        summary->threads = count_of_figure(figure.counter_value.value);
    else
        VECTOR_PUSH(&summary->figures, figure);
}

/* A program's own output may look like a figure, so one at the margin needs more to show for it. */
static bool belongs(const struct summary_reader *reader, const struct summary_line *entry,
                    size_t index)
{
    const struct vtune_summary *summary = latest(reader);
    if (!summary)
        return false;
    size_t margin = strspn(reader->builder->lines.items[summary->first].text, " \t");
    return reader->is_csv || entry->depth > margin || summary->last + 1 == index ||
           *entry->unit.text == '%';
}

static void take_entry(struct summary_reader *reader, const struct summary_line *entry,
                       size_t index)
{
    struct report *report = reader->builder->report;
    struct report_line *line = &reader->builder->lines.items[index];
    bool is_known = pattern_match(reader->patterns[FORM_KNOWN_NAME], entry->name.text);
    bool is_elapsed = strcmp(entry->name.text, "Elapsed Time") == 0;
    if (!is_known && !is_elapsed && !belongs(reader, entry, index))
        return;
    struct summary_figure figure = figure_of(reader, entry, line->number);
    const char *parent = enter(reader, entry->depth, figure.name);
    const char *type = core_type(reader);
    if (type)
        figure.name = report_text(report, str512_printf("%.400s [%s]", figure.name, type).text);
    const char *const *first_parent = map_find(&reader->names, (uintptr_t)figure.name);
    struct vtune_summary *summary = latest(reader);
    /* A summary starts with its elapsed time. An excerpt of one starts where a figure repeats. */
    bool has_outer_figure =
        summary && reader->parent_count > 1 && summary->elapsed_ns != UNKNOWN &&
        entry->depth > strspn(reader->builder->lines.items[summary->first].text, " ");
    bool repeats = first_parent && (*first_parent == parent || !has_outer_figure) && is_known;
    if (!summary || (is_elapsed && (!has_outer_figure || !first_parent)) || repeats) {
        summary = begin_summary(reader, index);
        first_parent = NULL;
    }
    if (first_parent && *parent)
        figure.name =
            report_text(report, str512_printf("%.200s: %.250s", parent, figure.name).text);
    *(const char **)map_get_or_add(&reader->names, (uintptr_t)figure.name, NULL) = parent;
    summary->known_names += is_known || (*parent && strcmp(figure.name, "CPU Time") == 0);
    summary->last = index;
    line->is_taken = true;
    store(summary, figure);
}

/* A row of a table inside the summary. Only tables with a known column are read. */
static void take_table_row(struct summary_reader *reader, size_t index, size_t level_length,
                           bool is_heading)
{
    struct report_line *line = &reader->builder->lines.items[index];
    if (is_heading)
        reader->is_in_table = pattern_match(reader->patterns[FORM_MEASURE], line->text);
    if (reader->is_in_table)
        memmove(line->text, line->text + level_length, strlen(line->text + level_length) + 1);
    else if (!is_heading)
        VECTOR_PUSH(&reader->unread_lines, index);
    line->is_taken = !reader->is_in_table;
}

/* "1,Paused Time,0.5". Old versions have no levels. */
static bool take_csv_line(struct summary_reader *reader, size_t index)
{
    struct pattern *pattern = reader->patterns[FORM_CSV];
    struct report_line *line = &reader->builder->lines.items[index];
    struct str512 delimiter;
    if (!pattern_match(pattern, line->text))
        return false;
    bool has_level = pattern_group(pattern, "delimiter", &delimiter);
    if (has_level && !reader->is_csv)
        return false;
    size_t level_length = has_level ? pattern_match_end(pattern) : 0;
    struct summary_line entry = { .depth = strtoul(pattern_text(pattern, "level").text, NULL, 10) };
    struct names cells = vtune_cells_of(
        line->text + level_length,
        has_level ? delimiter.text : pattern_text(pattern, "plain_delimiter").text, 1);
    bool has_figure = false;
    for (size_t i = 1; i < cells.count; i++)
        has_figure |= isdigit((unsigned char)cells.items[i][strspn(cells.items[i], " -")]) != 0;
    entry.name = str512_printf("%.400s", cells.items[0] + strspn(cells.items[0], " "));
    if (cells.count == 2)
        entry.figure = str512_printf("%.60s", cells.items[1] + strspn(cells.items[1], " "));
    bool is_figure = number_read(entry.figure.text, ".").status == NUMBER_READ;
    bool is_entry =
        has_level ||
        (is_figure && (strcmp(entry.name.text, "Elapsed Time") == 0 ||
                       pattern_match(reader->patterns[FORM_KNOWN_NAME], entry.name.text)));
    if (is_entry && cells.count > 2) {
        take_table_row(reader, index, level_length, !has_figure);
    } else if (is_entry && is_figure) {
        take_entry(reader, &entry, index);
    } else if (is_entry) {
        enter(reader, entry.depth, report_text(reader->builder->report, entry.name.text));
        line->is_taken = true;
        if (has_figure && !is_in_description(reader))
            VECTOR_PUSH(&reader->unread_lines, index);
    }
    names_clear(&cells);
    return is_entry;
}

/* A line with no figure may head deeper ones, as "CPU" does; or it has one that cannot be read. */
static void take_other_line(struct summary_reader *reader, size_t index, size_t depth)
{
    const struct report_builder *builder = reader->builder;
    const char *text = builder->lines.items[index].text + depth;
    size_t length = strcspn(text, ":");
    struct summary_line entry = { .depth = depth,
                                  .name = str512_printf("%.*s", (int)min_u64(length, 200), text) };
    if (!isalpha((unsigned char)*text))
        return;
    if (latest(reader))
        enter(reader, depth, report_text(builder->report, entry.name.text));
    if (!text[length] || text[length + 1] != ' ' || !isdigit((unsigned char)text[length + 2]) ||
        strstr(text, "(TID:"))
        return;
    bool heads_summary = strcmp(entry.name.text, "Elapsed Time") == 0 &&
                         index + 1 < builder->lines.count &&
                         strspn(builder->lines.items[index + 1].text, " ") > depth;
    if (heads_summary || pattern_match(reader->patterns[FORM_KNOWN_NAME], entry.name.text) ||
        (belongs(reader, &entry, index) && !is_in_description(reader)))
        VECTOR_PUSH(&reader->unread_lines, index);
}

static void take_line(struct summary_reader *reader, size_t index)
{
    struct pattern *pattern = reader->patterns[FORM_TEXT];
    const char *text = reader->builder->lines.items[index].text;
    size_t depth = strspn(text, " \t");
    reader->is_csv |= pattern_match(reader->patterns[FORM_CSV_HEADING], text);
    reader->builder->lines.items[index].is_taken = strstr(text, "Hierarchy Level") != NULL;
    if (!*text || take_csv_line(reader, index))
        return;
    if (reader->is_csv && isdigit((unsigned char)*text) && index > 0 &&
        reader->builder->lines.items[index - 1].is_taken)
        VECTOR_PUSH(&reader->unread_lines, index);
    /* Rows of another table may start with a number too. */
    reader->is_csv &=
        strstr(text, "Hierarchy Level") || !pattern_match(reader->patterns[FORM_MEASURE], text);
    if (!pattern_match(pattern, text)) {
        take_other_line(reader, index, depth);
        return;
    }
    struct summary_line entry = { depth, pattern_text(pattern, "name"),
                                  pattern_text(pattern, "figure"), pattern_text(pattern, "unit") };
    take_entry(reader, &entry, index);
}

/* Any program may print its elapsed time. */
static bool is_vtunes(const struct vtune_summary *summary, bool has_context)
{
    unsigned signs = summary->known_names + (summary->elapsed_ns != UNKNOWN);
    return signs >= 2 || (has_context && (summary->known_names > 0 || summary->figures.count > 0));
}

struct vtune_summaries vtune_summaries_read(struct report_builder *builder, bool has_context)
{
    struct summary_reader reader = { .builder = builder, .names.value_size = sizeof(const char *) };
    for (enum form form = 0; form < FORM_COUNT; form++)
        reader.patterns[form] = pattern_of_ours(expressions[form], 0);
    for (size_t i = 0; i < builder->lines.count && !builder->is_too_full; i++) {
        size_t count = reader.summaries.count;
        take_line(&reader, i);
        if (count > 0 && reader.summaries.count > count &&
            !is_vtunes(&reader.summaries.items[count - 1], has_context)) {
            free(reader.summaries.items[count - 1].figures.items);
            reader.summaries.items[count - 1] = reader.summaries.items[--reader.summaries.count];
        }
    }
    if (latest(&reader) && !is_vtunes(latest(&reader), has_context))
        free(reader.summaries.items[--reader.summaries.count].figures.items);
    for (enum form form = 0; form < FORM_COUNT; form++)
        pattern_free(reader.patterns[form]);
    for (size_t i = 0; i < reader.unread_lines.count && (has_context || latest(&reader)); i++)
        report_builder_report_unread(builder, reader.unread_lines.items[i]);
    free(reader.unread_lines.items);
    map_clear(&reader.names);
    return reader.summaries;
}

void vtune_summaries_clear(struct vtune_summaries *summaries)
{
    for (size_t i = 0; i < summaries->count; i++)
        free(summaries->items[i].figures.items);
    free(summaries->items);
    *summaries = (struct vtune_summaries){ 0 };
}
