/* What `weft stats` and the Statistics pane show. */
#pragma once

#include "weft/analysis/breakdown.h"
#include "weft/base/text_block.h"
#include "weft/model/position.h"
#include "weft/view/view.h"

enum {
    STATISTICS_ROWS = 20 /* of the threads, the interrupts and the spans in a text, by default */
};

struct statistics_report {
    const struct snapshot *snapshot;
    const struct scope *scope;
    const struct statistics *statistics;
    const struct breakdown *breakdown;
    uint64_t max_rows; /* of the threads, the interrupts and the spans */
};

/* Lays out a report as lines of text. What the trace cannot tell is left out. */
void statistics_print(const struct statistics_report *report, struct text_block *block);

/* Writes a report's keys into an open object. */
void statistics_write_json(const struct statistics_report *report, struct json *json);

struct view view_of_cpu_figures(const struct snapshot *snapshot, const struct breakdown *breakdown);
struct view view_of_thread_delays(const struct snapshot *snapshot, const struct scope *scope,
                                  const struct breakdown *breakdown);

/* A view whose `table` is NULL is unknown. */
struct span_group_views {
    struct view interrupts, cpu_interrupts, idle_states, markers;
};

struct span_group_views views_of_span_groups(const struct snapshot *snapshot,
                                             const struct breakdown *breakdown);
