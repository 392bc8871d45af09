/* A column shows the paths that hold the weight in its middle. The paths are in the order of their
 * depths and then from left to right, so each cell costs one binary search. */
#include "flame_graph.h"

#include "weft/view/profile.h"

enum {
    MIN_LABEL_CELLS = 3,
    READABLE_CELLS = 12,
};

#define NO_PATH UINT32_MAX
#define FOLDED_PATHS (UINT32_MAX - 1)

static const struct profile_path *path_at(const struct flame_graph *graph, uint32_t index)
{
    return &graph->profile->paths.items[index];
}

static bool holds(const struct profile_path *path, uint64_t weight)
{
    return weight >= path->start && weight - path->start < path->total;
}

/* Returns the path of a depth that holds a point of the horizontal axis, or NO_PATH. */
static uint32_t find_path(const struct flame_graph *graph, uint64_t depth, uint64_t weight)
{
    uint32_t first = 0;
    for (uint32_t end = (uint32_t)graph->profile->paths.count; end - first > 1;) {
        uint32_t middle = first + (end - first) / 2;
        const struct profile_path *path = path_at(graph, middle);
        if (path->depth < depth || (path->depth == depth && path->start <= weight))
            first = middle;
        else
            end = middle;
    }
    const struct profile_path *path = path_at(graph, first);
    return path->depth == depth && holds(path, weight) ? first : NO_PATH;
}

/* Returns the column in which a path starts. It is within the zoomed one. */
static int column_of(const struct flame_graph *graph, const struct profile_path *path)
{
    const struct profile_path *zoomed = path_at(graph, graph->zoomed);
    return (int)scale_u64((uint64_t)graph->width, path->start - zoomed->start, zoomed->total);
}

/* Returns the path in a cell, FOLDED_PATHS or NO_PATH. The selected path always has a cell. */
static uint32_t path_in_cell(const struct flame_graph *graph, uint64_t depth, int column)
{
    const struct profile_path *zoomed = path_at(graph, graph->zoomed);
    const struct profile_path *selected = path_at(graph, graph->selected);
    if (depth == selected->depth && column == column_of(graph, selected))
        return graph->selected;
    uint64_t weight = zoomed->start + scale_u64(zoomed->total, 2 * (uint64_t)column + 1,
                                                2 * (uint64_t)graph->width);
    uint32_t found = find_path(graph, depth, weight);
    uint32_t above = found == NO_PATH && depth > 0 ? find_path(graph, depth - 1, weight) : NO_PATH;
    if (above == NO_PATH)
        return found;
    const struct profile_path *caller = path_at(graph, above);
    return weight - caller->start < caller->total - caller->self ? FOLDED_PATHS : NO_PATH;
}

bool function_matches(const struct profile_function *function, struct pattern *pattern)
{
    const struct module *module = function->frame.module;
    return pattern_match(pattern, profile_function_text(function).text) ||
           (module && !pattern_hit_limit(pattern) && pattern_match(pattern, module_name(module)));
}

/* Shortens a name from its start if its end tells more, as an offset or a method does. */
static struct str512 label_text(const struct profile_function *function, int cells)
{
    struct str512 name = profile_function_text(function);
    int excess = canvas_measure(name.text) - cells;
    if (excess <= 0 || (function->frame.function && !strstr(name.text, "::")))
        return name;
    const char *rest = name.text;
    while (*rest && excess >= 0) {
        const char *start = rest;
        text_next_character(&rest);
        excess -= canvas_measure(str64_printf("%.*s", (int)(rest - start), start).text);
    }
    return str512_printf(ELLIPSIS "%s", rest);
}

/* Returns true while the selection is on a match. Only the matches have colour then. */
static bool is_on_match(const struct flame_graph *graph, struct pattern *pattern)
{
    uint32_t function = path_at(graph, graph->selected)->function;
    return graph->selected > 0 &&
           function_matches(&graph->profile->functions.items[function], pattern);
}

static enum role box_role(const struct flame_graph *graph, const struct pane *pane,
                          const struct theme *theme, uint32_t index)
{
    const struct profile_path *path = path_at(graph, index);
    const struct profile_function *function = &graph->profile->functions.items[path->function];
    struct pattern *pattern = shown_pattern(pane);
    if (index == graph->selected)
        return selection_role(pane);
    if (index > 0 && pattern && function_matches(function, pattern))
        return ROLE_MATCH;
    if (index == 0 || path->depth < path_at(graph, graph->zoomed)->depth ||
        (pattern && is_on_match(graph, pattern)))
        return ROLE_FAINT;
    return theme_thread_role(theme, function->module);
}

static void draw_box(const struct flame_graph *graph, const struct pane *pane,
                     const struct canvas *box, uint32_t index)
{
    const struct profile_function *function =
        &graph->profile->functions.items[path_at(graph, index)->function];
    enum role role = box_role(graph, pane, box->theme, index);
    /* Without a background, a line shows how far the box reaches. */
    bool is_filled = box->theme->styles[role].background != DEFAULT_COLOUR;
    int width = box->area.width;
    const char *edge = index == graph->selected ? "◆" : "│";
    for (int x = 0; x < width; x++) {
        struct canvas cell = canvas_cells(box, x, 0, 1);
        canvas_text(&cell, 0, 0, role, "%s", x == 0 ? edge : is_filled ? " " : "─");
    }
    struct canvas label = canvas_cells(box, 1, 0, width - 1);
    if (width > MIN_LABEL_CELLS)
        canvas_text(&label, 0, 0, role, "%s ",
                    index > 0 ? label_text(function, width - 1).text : "all");
}

static void draw_depth(const struct flame_graph *graph, const struct pane *pane,
                       const struct canvas *row, uint64_t depth)
{
    for (int first = 0, end = 0; first < graph->width; first = end) {
        uint32_t index = path_in_cell(graph, depth, first);
        while (++end < graph->width && index != FOLDED_PATHS &&
               path_in_cell(graph, depth, end) == index)
            continue;
        struct canvas box = canvas_cells(row, first, 0, end - first);
        if (index == FOLDED_PATHS)
            canvas_text(&box, 0, 0, ROLE_FAINT, "░");
        else if (index != NO_PATH)
            draw_box(graph, pane, &box, index);
    }
}

static void draw_selection(const struct flame_graph *graph, const struct canvas *row)
{
    const struct profile *profile = graph->profile;
    const struct profile_path *path = path_at(graph, graph->selected);
    const struct profile_function *function = &profile->functions.items[path->function];
    int x =
        canvas_text(row, 0, 0, ROLE_TEXT, "%s  %s  ", profile_share_text(profile, path->total).text,
                    profile_weight_text(profile, path->total).text);
    x = canvas_text(row, x, 0, ROLE_TITLE, "%s",
                    graph->selected > 0 ? profile_function_text(function).text : "all");
    if (graph->selected == 0)
        return;
    if (function->frame.function && function->frame.module)
        x = canvas_text(row, x, 0, ROLE_FAINT, " in %s", module_name(function->frame.module));
    canvas_text(row, x, 0, ROLE_FAINT, " · self %s", profile_share_text(profile, path->self).text);
}

void flame_graph_draw(struct flame_graph *graph, const struct pane *pane,
                      const struct canvas *canvas)
{
    struct scroll *scroll = &graph->scroll;
    graph->width = canvas->area.width;
    scroll->height = canvas->area.height - 1;
    scroll_reveal(scroll, path_at(graph, graph->selected)->depth,
                  VECTOR_LAST(&graph->profile->paths).depth + 1 + (graph->profile->folded > 0));
    for (int y = 0; y < scroll->height; y++) {
        struct canvas row = canvas_row(canvas, y, ROLE_TEXT);
        draw_depth(graph, pane, &row, scroll->top + (uint64_t)y);
    }
    struct canvas last = canvas_row(canvas, scroll->height, ROLE_TEXT);
    draw_selection(graph, &last);
}

void flame_graph_select(struct flame_graph *graph, uint32_t path)
{
    const struct profile_path *selected = path_at(graph, path);
    graph->selected = path;
    while (graph->zoomed > 0 && (path_at(graph, graph->zoomed)->depth > selected->depth ||
                                 !holds(path_at(graph, graph->zoomed), selected->start)))
        graph->zoomed = path_at(graph, graph->zoomed)->parent;
}

void flame_graph_widen_selection(struct flame_graph *graph)
{
    uint64_t most = sat_mul(path_at(graph, graph->selected)->total,
                            max_u64((uint64_t)graph->width / READABLE_CELLS, 1));
    uint32_t index = graph->selected;
    while (index != graph->zoomed && path_at(graph, path_at(graph, index)->parent)->total <= most)
        index = path_at(graph, index)->parent;
    graph->zoomed = index;
}

void flame_graph_move(struct flame_graph *graph, struct motion motion)
{
    uint32_t index = graph->selected;
    uint64_t depth = motion_target(motion, path_at(graph, index)->depth, PROFILE_MAX_DEPTH + 1);
    while (path_at(graph, index)->depth > depth)
        index = path_at(graph, index)->parent;
    while (path_at(graph, index)->depth < depth && path_at(graph, index)->child_count > 0)
        index = path_at(graph, index)->first_child;
    flame_graph_select(graph, index);
}

void flame_graph_move_sideways(struct flame_graph *graph, int step)
{
    const struct profile_path *from = path_at(graph, graph->selected);
    for (uint32_t index = graph->selected + (uint32_t)step; index < graph->profile->paths.count;
         index += (uint32_t)step) {
        const struct profile_path *path = path_at(graph, index);
        if (path->depth != from->depth)
            return;
        if (graph->zoomed == graph->selected)
            graph->zoomed = index;
        else if (!holds(path_at(graph, graph->zoomed), path->start))
            return;
        else if (path->parent != from->parent && column_of(graph, path) == column_of(graph, from))
            continue;
        graph->selected = index;
        return;
    }
}

void flame_graph_zoom_out(struct flame_graph *graph)
{
    uint64_t total = path_at(graph, graph->zoomed)->total;
    while (graph->zoomed > 0 && path_at(graph, graph->zoomed)->total == total)
        graph->zoomed = path_at(graph, graph->zoomed)->parent;
}

void flame_graph_click(struct flame_graph *graph, int x, int y)
{
    if (x >= graph->width || y >= graph->scroll.height)
        return;
    uint32_t index = path_in_cell(graph, graph->scroll.top + (uint64_t)y, x);
    if (index == graph->selected)
        graph->zoomed = index;
    else if (index < FOLDED_PATHS)
        flame_graph_select(graph, index);
}
