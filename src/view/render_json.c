/* Writes a view as JSON. */
#include "weft/view/render.h"

static void write_scalar(struct json *json, const char *key, const struct view_cell *cell)
{
    if (cell->type == CELL_WORD || cell->type == CELL_TEXT)
        json_string(json, key, cell->has_text && *cell->text ? cell->text : NULL);
    else if (cell->type == CELL_REAL)
        json_number(json, key, cell->real, cell->decimals);
    else if (cell->type == CELL_ID)
        json_id(json, key, (int64_t)cell->number);
    else if (cell->type == CELL_TIMESTAMP)
        json_timestamp(json, key, cell->number);
    else if (cell->type == CELL_BOOL && cell->number != UNKNOWN)
        json_bool(json, key, cell->number);
    else
        json_count(json, key, cell->number);
}

static void open_row(struct view_row *row, const struct view *view)
{
    view_row_open(row, view);
    for (size_t i = 0; i < row->cell_count; i++)
        row->cells[i].is_selected = !row->cells[i].is_extra;
}

/* Writes a list or a map. Its own cells are scalars. */
static void write_nested(struct json *json, const struct view_cell *cell)
{
    bool is_map = cell->type == CELL_MAP;
    struct view_row row;
    open_row(&row, &cell->nested);
    (is_map ? json_begin_object : json_begin_array)(json, cell->key);
    for (uint64_t index = 0; index < cell->nested.count; index++) {
        view_row_read(&row, index);
        if (is_map) {
            write_scalar(json, view_cell_text(&row.cells[0]), &row.cells[1]);
            continue;
        }
        json_begin_object(json, NULL);
        for (size_t i = 0; i < row.cell_count; i++)
            write_scalar(json, row.cells[i].key, &row.cells[i]);
        json_end_object(json);
    }
    (is_map ? json_end_object : json_end_array)(json);
    view_row_close(&row);
}

static void write_cells(struct json *json, const struct view_cell *cell, size_t count)
{
    for (; count > 0; cell++, count--) {
        if (cell->is_extra || cell->is_absent)
            continue;
        if ((cell->type == CELL_LIST || cell->type == CELL_MAP) && cell->number != UNKNOWN)
            write_nested(json, cell);
        else
            write_scalar(json, cell->key, cell);
    }
}

static void write_row(struct json *json, const struct view_row *row)
{
    json_begin_object(json, NULL);
    for (size_t first = 0, end = 0; first < row->cell_count; first = end) {
        const struct view_cell *cell = &row->cells[first];
        while (end < row->cell_count && row->cells[end].object == cell->object)
            end++;
        if (!cell->object) {
            write_cells(json, cell, end - first);
        } else if (cell->is_absent) {
            json_string(json, cell->object, NULL);
        } else {
            json_begin_object(json, cell->object);
            write_cells(json, cell, end - first);
            json_end_object(json);
        }
    }
    json_end_object(json);
}

void render_json_rows(struct view view, struct json *json)
{
    struct view_row row;
    open_row(&row, &view);
    for (uint64_t index = 0; index < view.count && !ferror(json->file); index++) {
        view_row_read(&row, index);
        write_row(json, &row);
    }
    view_row_close(&row);
}

void render_json(struct view view, struct json *json)
{
    json_begin_array(json, view.name);
    render_json_rows(view, json);
    json_end_array(json);
}
