/* A report while it is read: its lines, and the sheet that each tool's reader adds to. One file may
 * hold the output of several tools, as a mail does. */
#ifndef WEFT_REPORTS_DRAFT_H
#define WEFT_REPORTS_DRAFT_H

#include "weft/container.h"
#include "weft/pattern.h"
#include "weft/sheet.h"
#include "weft/trace.h"

enum {
    MOST_REPORT_BYTES = 32 << 20,
    MOST_MEASUREMENTS = 10000,
    MOST_COLUMNS = 10000,
};

struct report_line {
    char *text; /* with no blanks at its end */
    uint32_t number;
    bool is_taken; /* as a line of VTune's summary, so it is no row of a table */
};

struct draft {
    struct trace *trace;
    struct sheet *sheet;
    VECTOR(struct report_line) lines;
    bool ends_inside_line; /* the last has no line end */
    bool is_stopped;       /* the rest of the file cannot be unpacked */
    bool has_zeros;        /* in the place of some lines */
    bool is_too_long;
    bool is_too_full;

    /* Of the latest measurement. */
    struct map scopes, series, occurrences;
};

void draft_load(struct draft *draft, const struct container *container);

/* Frees all but the sheet. */
void draft_clear(struct draft *draft);

/* The index of the first line after `index` that is not blank, or the number of lines. */
size_t draft_next_line(const struct draft *draft, size_t index);

/* What follows is added to this one. */
struct measurement *draft_begin(struct draft *draft, enum tool tool, uint64_t line);

struct measurement *draft_latest(const struct draft *draft);

/* Empties the latest measurement. Its scopes, series and readings become the caller's to free, who
 * must have copied the measurement first. */
void draft_release_readings(struct draft *draft);

/* Numbers a scope; the same label gives the same number, unless `is_new`. It copies the texts. */
uint32_t draft_scope(struct draft *draft, struct scope scope, bool is_new);

/* The reading must have its scope. An event that comes twice there makes a second series. */
void draft_add(struct draft *draft, struct reading reading, const char *event, const char *unit);

/* A finding that names the file and the line. Those of one check are counted. */
void draft_report(struct draft *draft, enum check check, uint64_t line, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* A finding for a line that has data, and that no reader has taken. */
void draft_report_unread(struct draft *draft, size_t index);

/* True if the file ends inside this line. Every tool ends its lines. */
static inline bool draft_ends_inside(const struct draft *draft, size_t index)
{
    return draft->ends_inside_line && index + 1 == draft->lines.count;
}

/* Marks the latest measurement, and its readings from the file's last line, as cut. */
void draft_report_cut_line(struct draft *draft);

static inline struct scope scope_labelled(const char *label)
{
    return (struct scope){ .label = label, .name = "", .tid = NO_ID, .cpu = NO_ID };
}

/* Splits a line of CSV, up to one cell too many. The caller clears the cells. */
void cells_of_csv(const char *line, const char *delimiter, struct names *cells);

void read_perf_stat(struct draft *draft);
void read_vtune(struct draft *draft);
void read_pin_counts(struct draft *draft);

#endif
