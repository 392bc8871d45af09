#include <math.h>

#include "support.h"
#include "weft/view/render.h"

struct sample {
    int64_t id;
    uint64_t ns;
    const char *name;
    size_t parts;
};

static const struct sample samples[] = {
    { 7, 1500000, "日本語", 2 },
    { NO_ID, UNKNOWN, NULL, 0 },
    { 1234567, 12, "=a\"b\033", 1 },
};

static unsigned costly_calls;

static void part_columns(struct view_row *row)
{
    COLUMN_ID(row, "part", row->index);
    COLUMN_COUNT(row, "size", 1000 * (row->index + 1));
}

static void set_parts(struct view_row *row, size_t count)
{
    view_set_nested(row, part_columns, memory_zeroed(count + 1, 1), count, 1);
}

static void sample_columns(struct view_row *row)
{
    const struct sample *sample = row->item;
    COLUMN_ID(row, "id", sample->id);
    COLUMN_TEXT(row, "name", sample->name);
    COLUMN_NS(row, "ns", sample->ns);
    COLUMN(row, "list", CELL_LIST, set_parts(row, sample->parts));
    COLUMN(row, "map", CELL_MAP, sample->parts > 0 ? set_parts(row, sample->parts) : (void)0);
    row->object = "inner";
    row->is_absent = sample->parts == 0;
    COLUMN_BOOL(row, "many", sample->parts > 1);
    COLUMN_REAL(row, "half", sample->parts > 1 ? 0.5 : NAN, 2);
    COLUMN_TIMESTAMP(row, "at", sample->ns);
    row->object = NULL;
    row->is_absent = false;
    row->is_extra = true;
    COLUMN_SHOWN(row, "costly", ++costly_calls, ">1");
}

static const struct text_column sample_text[] = {
    { "id", "id", 0, 4 },     { "name", "name", 2, -8 }, { "ns", "time", 1, 8 },
    { "many", "many", 1, 4 }, { "costly", "c", 1, 0 },   { 0 },
};

static const struct view sample_view = { "samples",        sample_columns,
                                         sample_text,      LENGTH(samples),
                                         .items = samples, .item_size = sizeof *samples };

static char written[1024];

static FILE *open_written(void)
{
    return fmemopen(written, sizeof written, "w");
}

TEST(a_view_computes_only_the_selected_columns)
{
    struct view_row row;
    costly_calls = 0;
    view_row_open(&row, &sample_view);
    assert_int_equal(row.cell_count, 9);
    assert_int_equal(row.cells[2].type, CELL_NS);
    struct view_cell *ns = view_row_select(&row, "ns");
    view_row_read(&row, 2);
    assert_int_equal(ns->number, 12);
    assert_int_equal(costly_calls, 0);

    struct view_cell *costly = view_row_select(&row, "costly");
    view_row_read(&row, 0);
    assert_string_equal(view_cell_text(ns), "1.50 ms");
    assert_string_equal(view_cell_text(costly), ">1");
    assert_int_equal(costly->number, 1);
    view_row_close(&row);
}

TEST(a_view_as_text_is_aligned_by_terminal_cells)
{
    FILE *file = open_written();
    render_text(sample_view, file, true);
    fclose(file);
    assert_string_equal(written, "\033[1m  id  name         time many c\033[m\n"
                                 "   7  日本語    1.50 ms  yes >1\n"
                                 "   ?                  ?\n"
                                 "1234567  =a\"b\\x1b    12 ns   no >1\n");
}

TEST(a_view_as_json_nests_and_leaves_out_extra_columns)
{
    struct json json = { .file = open_written() };
    json_begin_object(&json, NULL);
    render_json(sample_view, &json);
    json_end_object(&json);
    fclose(json.file);
    assert_string_equal(written,
                        "{\"samples\": [{\"id\": 7, \"name\": \"日本語\", \"ns\": 1500000, "
                        "\"list\": [{\"part\": 0, \"size\": 1000}, {\"part\": 1, \"size\": 2000}], "
                        "\"map\": {\"0\": 1000, \"1\": 2000}, "
                        "\"inner\": {\"many\": true, \"half\": 0.50, \"at\": \"1500000\"}}, "
                        "{\"id\": null, \"name\": null, \"ns\": null, \"list\": [], \"map\": null, "
                        "\"inner\": null}, "
                        "{\"id\": 1234567, \"name\": \"=a\\\"b\\u001b\", \"ns\": 12, "
                        "\"list\": [{\"part\": 0, \"size\": 1000}], \"map\": {\"0\": 1000}, "
                        "\"inner\": {\"many\": false, \"half\": null, \"at\": \"12\"}}]}\n");
}

TEST(a_view_as_csv_has_the_named_columns_and_no_formula)
{
    FILE *file = open_written();
    render_csv(sample_view, (const char *const[]){ "ns", "name", "id", NULL }, file);
    fclose(file);
    assert_string_equal(written, "ns,name,id\n"
                                 "1500000,\"日本語\",7\n"
                                 ",,\n"
                                 "12,\"'=a\"\"b\\x1b\",1234567\n");
}

TEST(a_view_in_a_grid_leaves_unknown_figures_empty)
{
    struct grid grid = { 0 };
    struct text_block block = { 0 };
    grid_add_column(&grid, "id", true);
    grid_add_column(&grid, "unused", true);
    grid_add_column(&grid, "time", true);
    render_grid(view_head(sample_view, 2), (const char *const[]){ "id", NULL, "ns" }, &grid);
    grid_print(&grid, &block);
    assert_int_equal(block.lines.count, 3);
    assert_string_equal(block.lines.items[1].text, "   7  1.50 ms");
    assert_string_equal(block.lines.items[2].text, "   ?");
    text_block_clear(&block);
}
