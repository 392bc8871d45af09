/* Parses one row of perf stat, in its default form, as CSV or as JSON. */
#ifndef WEFT_REPORTS_PERF_STAT_ROWS_H
#define WEFT_REPORTS_PERF_STAT_ROWS_H

#include "../report_builder.h"

enum row_form {
    ROW_TEXT,
    ROW_CSV,
    ROW_JSON,
};

struct row {
    enum row_form form;
    struct counter_value value; /* without its scope, its counter and its metric */
    struct str512 value_text;   /* as it was written */
    struct str512 event, unit, metric;
    struct str512 label, name; /* of its scope */
    int64_t tid, cpu;
    bool is_of_system;   /* its scope is a cpu, a core, a socket or the like */
    bool is_unambiguous; /* nothing but perf stat writes such a line */
    bool is_prose;       /* as likely as a row: two words with one blank */
    bool is_whole;       /* it ends in a way that a cut inside it would not leave */
};

struct row row_blank(uint64_t line);

struct row_parser *row_parser_new(void);
void row_parser_free(struct row_parser *parser);

/* Returns what follows the row on its line, which in JSON may be another; or NULL if it is none. */
const char *row_parse(struct row_parser *parser, const char *text, uint64_t line, struct row *row);

/* Reads the time and the cpu, core or the like at the start of a line of the default form, and
 * returns their length. */
size_t row_parse_scope(struct row_parser *parser, const char *text, uint64_t line, struct row *row);

/* Parses a line of CSV or JSON with no count. Returns true if it is a further metric, which may be
 * empty. */
bool row_parse_metric(struct row_parser *parser, const char *text, struct str512 *metric);

/* Returns true if a line that is no row was probably one before it was damaged. */
bool row_is_malformed(struct row_parser *parser, const char *text);

/* Reads the metric and the percentages that follow an event, on its line or on one below. */
void row_parse_tail(struct row_parser *parser, const char *text, struct counter_value *value,
                    struct str512 *metric);

#endif
