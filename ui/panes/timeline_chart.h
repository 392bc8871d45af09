/* A window on time in columns, and the two rulers that frame the timeline's lanes. */
#ifndef WEFT_UI_PANES_TIMELINE_CHART_H
#define WEFT_UI_PANES_TIMELINE_CHART_H

#include "../timeline.h"
#include "pane.h"

struct chart {
    const struct pane *pane;
    struct zoom window;
    int label_width;
    int cursor_column; /* or -1 */
};

/* Returns the column of a time, or -1 if it is outside the window. */
int chart_column(const struct chart *chart, uint64_t time);
uint64_t chart_time(const struct chart *chart, int column);

/* Marks the search's matches in one lane of a match map. */
void chart_draw_matches(const struct chart *chart, const struct canvas *row,
                        const struct lanes *lanes, int64_t id);

/* Marks the findings of one lane, or of all if it is NULL. */
void chart_draw_findings(const struct chart *chart, const struct canvas *row,
                         const struct timeline_row *lane);

/* Draws the times, the range and the cursor. */
void chart_draw_axis(const struct chart *chart, const struct canvas *row);

/* Draws the whole trace, with the window, the findings or divergences, and the matches. */
void chart_draw_overview(const struct chart *chart, const struct canvas *row);

#endif
