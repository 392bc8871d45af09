/* What the parts of the timeline's pane share.
 *
 * Every row is drawn in the same steps. Its source fills a *strip* with a cell for each column,
 * marks are laid over those, and last each *bar*, a stretch of cells that show one thing, gets its
 * caption where no mark is in the way.
 *
 *     cpu 0  ▏RenderThread 1712████▏T88█▃▁··▂▅██▇▲▂···▏logd██
 */
#pragma once

#include "../../timeline.h"
#include "pane.h"
#include "weft/base/map.h"

/* What a cell means. The legend explains those that are on the screen, in this order. */
enum look {
    LOOK_HEAT,
    LOOK_RUN,
    LOOK_LOAD,
    LOOK_IDLE,
    LOOK_RUNNABLE,
    LOOK_SLEEPING,
    LOOK_BLOCKED,
    LOOK_DIVERGENT,
    LOOK_FADED,
    LOOK_EXPECTED,
    LOOK_UNKNOWN,
    LOOK_NAMED,
    LOOK_LEVEL,
    LOOK_FINDING,
    LOOK_MATCH,
    LOOK_CURSOR,
    LOOK_IN_VIEW,
    LOOK_COUNT,
};

/* What a frame has drawn, for the legend. */
struct seen {
    unsigned looks;     /* a bit for each enum look */
    unsigned tracks;    /* a bit for each enum track_kind */
    struct map threads; /* the cells of each, an int, by its row of the threads table */
};

/* A window on time, in columns. */
struct chart {
    const struct pane *pane;
    struct timeline *timeline;
    const struct theme *theme;
    struct zoom window;
    int cursor_column; /* or -1 */
    struct seen *seen; /* or NULL */
};

struct cell {
    char glyph[4];
    enum role role;
    enum look look;
};

/* Returns the column of a time, or -1 if it is outside the window. */
int chart_column(const struct chart *chart, uint64_t time);
uint64_t chart_time(const struct chart *chart, int column);

/* Returns what each column of a lane holds. `lanes` may be NULL. The caller frees the array. */
struct lane_column *chart_read(const struct chart *chart, const struct lanes *lanes, int64_t id);

/* Returns a strip of unknown cells. The caller frees it. */
struct cell *strip_new(const struct chart *chart);

/* Returns the cell of a look that always has the same glyph and role. */
struct cell cell_of_look(enum look look);

/* Returns a block that is as high as a share, and is visible however small that is. */
struct cell cell_of_share(double share, enum role role, enum look look);

/* Marks the findings of a row's lane, or of all if `row` is NULL. */
void strip_mark_findings(const struct chart *chart, struct cell *strip,
                         const struct timeline_row *row);
void strip_mark_matches(const struct chart *chart, struct cell *strip, const struct lanes *matches,
                        int64_t id);
void strip_draw(const struct chart *chart, const struct cell *strip, const struct canvas *row);

/* Draws the times, the range and the cursor. */
void chart_draw_axis(const struct chart *chart, const struct canvas *row);

/* Draws the whole trace, with the window, the findings or divergences, and the matches. */
void chart_draw_overview(const struct chart *chart, const struct canvas *row);

/* Draws a row's cells. For a track of levels it returns that of a full block; else NAN. */
double track_draw(const struct chart *chart, const struct canvas *canvas,
                  const struct timeline_row *row, bool has_cursor);

/* The rows under the lanes that mark a chain: one for each wait, and one for a busy waker or for
 * the thread that held the cpu longest. There are none unless the chain is marked. */
int chain_row_count(const struct timeline *timeline);
struct str64 chain_row_label(const struct timeline *timeline, int index);
void chain_row_draw(const struct chart *chart, const struct canvas *row, int index);

/* The heat map, which has a tile for each row that is not pinned. */
int heat_map_wanted_rows(const struct timeline_rows *rows, int width);

/* Returns what the title says of the heat map, with the load of the selected cpu. */
struct str512 heat_map_caption(struct timeline *timeline);
void heat_map_draw(const struct chart *chart, const struct canvas *canvas, struct scroll *scroll);

/* Returns how many tiles a row of the heat map has at some size. */
size_t heat_map_tiles_per_row(const struct timeline_rows *rows, int width, int height);

/* Returns the index among `rows` of the tile nearest to a place in the heat map. */
size_t heat_map_row_at(const struct timeline_rows *rows, const struct scroll *scroll,
                       struct pointer pointer);

/* Draws the timeline's pane, and notes in `seen` what it has drawn. */
void timeline_pane_draw(struct pane *pane, const struct canvas *canvas, struct seen *seen);
