/* Reads VTune's summaries, as text or CSV: a tree of named figures, with tables between them. A
 * file may hold those of several collections. */
#ifndef WEFT_REPORTS_VTUNE_SUMMARY_H
#define WEFT_REPORTS_VTUNE_SUMMARY_H

#include "../report_builder.h"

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
 */
struct vtune_summaries vtune_summaries_read(struct report_builder *builder, bool has_context);
void vtune_summaries_clear(struct vtune_summaries *summaries);

#endif
