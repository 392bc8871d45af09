/* A profile's flame graph, with the outermost calls on top. Each path of calls is a box, as wide as
 * its weight. */
#pragma once

#include "pane.h"
#include "weft/model/profile.h"

/* Set `profile` and zero the rest. The indexes are of the profile's paths. */
struct flame_graph {
    const struct profile *profile;
    uint32_t selected;
    uint32_t zoomed;      /* has the whole width; it is the selected path or one of its callers' */
    struct scroll scroll; /* through the depths */
    int width;            /* as of the last frame */
};

/* Draws the boxes, and below them a line about the selected one. */
void flame_graph_draw(struct flame_graph *graph, const struct pane *pane,
                      const struct canvas *canvas);

/* Selects a path, and zooms out as far as it takes to show it. */
void flame_graph_select(struct flame_graph *graph, uint32_t path);

/* Zooms in as far as it takes to read the selected box. */
void flame_graph_widen_selection(struct flame_graph *graph);

/* Moves up to the callers, or down through the heaviest callees. */
void flame_graph_move(struct flame_graph *graph, struct motion motion);

/* Moves to the next box at the same depth: to the right for a step of 1, or the left for -1. */
void flame_graph_move_sideways(struct flame_graph *graph, int step);

/* Zooms out to the nearest caller that is wider. */
void flame_graph_zoom_out(struct flame_graph *graph);

/* Selects the box in a cell, or zooms to it if it is selected already. */
void flame_graph_click(struct flame_graph *graph, int x, int y);

/* Returns true if a pattern matches a function's name or its module's. */
bool function_matches(const struct profile_function *function, struct pattern *pattern);
