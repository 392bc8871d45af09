/* What VTune's parsers share. table.c splits tables into cells, columns.c turns those into values,
 * and summary.c reads summaries. */
#pragma once

#include "../report_builder.h"

/* The headings that mark a table as VTune's. All are of numeric columns. */
#define VTUNE_MEASURE \
    "(?:Hardware Event (?:Sample )?Count|CPU Time|Instructions Retired|Clockticks)"
#define VTUNE_COLUMN "^" VTUNE_MEASURE
/* A line that begins a table or another report. */
#define VTUNE_HEADING VTUNE_MEASURE "|Performance counter stats"
#define VTUNE_RULE "^ *-{3,}(?: +-+)*$"
/* What stands before such a heading in CSV, or after it in the first column. */
#define VTUNE_DELIMITER                                                                        \
    "(?|^\"?" VTUNE_MEASURE "[\\w:. ]*+\"?(?<delimiter>[,;\\t])\"?(?:Function|Thread|Module)|" \
    "[\\w)\\]] *\"? *(?<delimiter>[^\\w\\s\"()\\]]{1,3}|\\t) *\"? *(?:" VTUNE_MEASURE          \
    "|(?:Hardware(?: Event(?: Sample)?)?|CPU|Instructions)$))"

struct vtune_row {
    struct names cells; /* as many as there are headings */
    uint32_t line;
};

struct vtune_table {
    uint32_t line;
    struct names headings;
    VECTOR(struct vtune_row) rows;
    VECTOR(uint32_t) bad_lines; /* that are among its rows, and cannot be read as one */
    size_t cells;
    bool is_unknown; /* it has a rule, but no column that weft knows */
    bool may_be_cut; /* the file ends inside its last row, or inside the line after that */
};

/* Read a table that is at line `*index`, if there is one, and move to its last line. For a text
 * table, `*index` is the rule below the heading. */
bool vtune_text_table(struct report_builder *builder, size_t *index, struct vtune_table *table);
bool vtune_csv_table(struct report_builder *builder, size_t *index, struct vtune_table *table);

/* Returns the unit that a heading or a name implies: "s", "%" or "". */
const char *vtune_unit_of(const char *name);

/* Returns true for a first column whose rows are indented below their parents. */
bool vtune_is_tree(const char *heading);

/* Returns true if the name is that of whole numbers. */
bool vtune_is_count(const char *name);

/* For each run in a table, the index after its last row. */
struct vtune_runs {
    size_t *items; /* at least one */
    size_t count, capacity;
};

/* Finds where each run in a table ends. A script that appends reports may drop all headings but the
 * first. The caller frees `items`. */
struct vtune_runs vtune_runs_of(struct report_builder *builder, const struct vtune_table *table);

/* Turns a table into values. If `may_continue`, a further block of the latest measurement's table
 * is merged. */
void vtune_add_table(struct report_builder *builder, const struct vtune_table *table,
                     bool may_continue);

struct summary_metric {
    const char *name, *unit; /* the report's */
    struct counter_value value;
};

struct vtune_summary {
    size_t first, last; /* indexes of lines */
    VECTOR(struct summary_metric) metrics;
    uint64_t threads, paused_ns, elapsed_ns;
    unsigned known_names;            /* lines that only VTune writes */
    struct measurement *measurement; /* that has its figures, once one has */
};

struct vtune_summaries {
    struct vtune_summary *items;
    size_t count, capacity;
};

/* Marks the lines that it reads as parsed. In CSV it removes the level before each row of a table,
 * which is then read like any other. `has_context` says that other lines of the file are VTune's.
 * The caller frees the items and their metrics. */
struct vtune_summaries vtune_summaries_read(struct report_builder *builder, bool has_context);
