/* A window on time in columns, and the two rulers that frame the timeline's lanes. */
#ifndef WEFT_UI_PANES_CHART_H
#define WEFT_UI_PANES_CHART_H

#include "pane.h"

struct chart {
    const struct explorer *explorer;
    struct zoom window;
    int label_width;
    int cursor_column; /* or -1 */
};

/* -1 if the time is outside the window. */
int chart_column(const struct chart *chart, uint64_t time);
uint64_t chart_time(const struct chart *chart, int column);

/* Where the search has matches, if these lanes of sightings have such a lane. */
void chart_draw_matches(const struct chart *chart, const struct canvas *row,
                        const struct lanes *lanes, int64_t id);

/* The times, the range and the cursor. */
void chart_draw_axis(const struct chart *chart, const struct canvas *row);

/* The whole trace, with the window, the findings or divergences, and the matches. */
void chart_draw_overview(const struct chart *chart, const struct canvas *row);

#endif
