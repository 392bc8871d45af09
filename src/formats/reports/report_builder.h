/* A report while it is read: its lines, and the report that each tool's reader adds to. One file
 * may hold the output of several tools, as a mail does. */
#ifndef WEFT_REPORTS_REPORT_BUILDER_H
#define WEFT_REPORTS_REPORT_BUILDER_H

#include "weft/base/pattern.h"
#include "weft/io/container.h"
#include "weft/model/report.h"
#include "weft/model/trace.h"

enum {
    MAX_REPORT_BYTES = 32 << 20,
    MAX_MEASUREMENTS = 10000,
    MAX_COLUMNS = 10000,
};

struct report_line {
    char *text; /* with no blanks at its end */
    uint32_t number;
    bool is_taken; /* as a line of VTune's summary, so it is no row of a table */
};

struct report_builder {
    struct trace *trace;
    struct report *report;
    VECTOR(struct report_line) lines;
    bool ends_inside_line; /* the last has no line end */
    bool is_stopped;       /* the rest of the file cannot be decompressed */
    bool has_zeros;        /* in the place of some lines */
    bool is_too_long;
    bool is_too_full;

    /* Of the latest measurement. */
    struct map scopes, counters, occurrences;
};

void report_builder_load(struct report_builder *builder, const struct container *container);

/* Frees all but the report. */
void report_builder_clear(struct report_builder *builder);

/* The index of the first line after `index` that is not blank, or the number of lines. */
size_t report_builder_next_line(const struct report_builder *builder, size_t index);

/* What follows is added to this one. */
struct measurement *report_builder_begin(struct report_builder *builder, enum tool tool,
                                         uint64_t line);

struct measurement *report_builder_latest(const struct report_builder *builder);

/* Empties the latest measurement. Its scopes, series and readings become the caller's to free, who
 * must have copied the measurement first. */
void report_builder_release_values(struct report_builder *builder);

/* Numbers a scope; the same label gives the same number, unless `is_new`. It copies the texts. */
uint32_t report_builder_scope(struct report_builder *builder, struct scope scope, bool is_new);

/* The reading must have its scope. An event that comes twice there makes a second series. */
void report_builder_add(struct report_builder *builder, struct counter_value counter_value,
                        const char *event, const char *unit);

/* A finding that names the file and the line. Those of one check are counted. */
void report_builder_report(struct report_builder *builder, enum check check, uint64_t line,
                           const char *format, ...) PRINTF_LIKE(4, 5);

/* A finding for a line that has data, and that no reader has taken. */
void report_builder_report_unread(struct report_builder *builder, size_t index);

/* True if the file ends inside this line. Every tool ends its lines. */
static inline bool report_builder_ends_inside(const struct report_builder *builder, size_t index)
{
    return builder->ends_inside_line && index + 1 == builder->lines.count;
}

/* Marks the latest measurement, and its readings from the file's last line, as cut. */
void report_builder_report_cut_line(struct report_builder *builder);

static inline struct scope scope_labelled(const char *label)
{
    return (struct scope){ .label = label, .name = "", .tid = NO_ID, .cpu = NO_ID };
}

/* Splits a line of CSV, up to one cell too many. The caller clears the cells. */
void cells_of_csv(const char *line, const char *delimiter, struct names *cells);

void read_perf_stat(struct report_builder *builder);
void read_vtune(struct report_builder *builder);
void read_pin_counts(struct report_builder *builder);

#endif
