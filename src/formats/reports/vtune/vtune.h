/* What VTune's parsers share. text_table.c and csv_table.c split tables into cells, and columns.c
 * turns those into values. */
#ifndef WEFT_REPORTS_VTUNE_VTUNE_H
#define WEFT_REPORTS_VTUNE_VTUNE_H

#include "../report_builder.h"

/* The headings that mark a table as VTune's. All are of numeric columns. */
#define VTUNE_MEASURE \
    "(?:Hardware Event (?:Sample )?Count|CPU Time|Instructions Retired|Clockticks)"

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

enum vtune_form {
    VTUNE_COLUMN,    /* a column's heading that starts with VTUNE_MEASURE */
    VTUNE_DELIMITER, /* what stands before such a heading, or after it in the first column */
    VTUNE_HEADING,   /* a line that begins a table or another report */
    VTUNE_RULE,
    VTUNE_THREAD,
    VTUNE_DATA_LIMIT,
    VTUNE_RESULT,
    VTUNE_INVOCATION,
    VTUNE_MESSAGE,
    VTUNE_FORM_COUNT,
};

struct vtune_reader {
    struct report_builder *builder;
    struct pattern *patterns[VTUNE_FORM_COUNT];
};

static inline bool vtune_matches(struct vtune_reader *reader, enum vtune_form form,
                                 const char *text)
{
    return pattern_match(reader->patterns[form], text);
}

/* Read a table that is at line `*index`, if there is one, and move to its last line. For a text
 * table, `*index` is the rule below the heading. */
bool vtune_text_table(struct vtune_reader *reader, size_t *index, struct vtune_table *table);
bool vtune_csv_table(struct vtune_reader *reader, size_t *index, struct vtune_table *table);

struct row_syntax {
    /* Reads the row that starts at `*index`, if it is one, and moves to its last line. */
    bool (*read)(struct vtune_reader *reader, size_t *index, const void *context,
                 struct vtune_table *table);
    bool (*is_like_row)(const char *text, const void *context);
    /* Returns true if a row that was read cannot have been cut. */
    bool (*is_whole)(const char *text, const void *context);
    const void *context;
};

/* Reads the rows after line `*index`, past a few other lines, and moves to the last. */
void vtune_read_rows(struct vtune_reader *reader, size_t *index, const struct row_syntax *syntax,
                     struct vtune_table *table);

/* Adds a row if the cells fit the headings, and then owns them. Else it clears them. */
bool vtune_add_row(struct vtune_reader *reader, struct vtune_table *table, struct names *cells,
                   uint32_t line);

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
struct vtune_runs vtune_runs_of(struct vtune_reader *reader, const struct vtune_table *table);

/* Turns a table into values. If `may_continue`, a further block of the latest measurement's table
 * is merged. */
void vtune_add_table(struct vtune_reader *reader, const struct vtune_table *table,
                     bool may_continue);

#endif
