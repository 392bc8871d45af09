#include "weft/view/site_columns.h"

void view_add_site(struct view_row *row, struct site_key key)
{
    struct site site = sites_get(view_selects_next(row, 8) ? row->view->sites : NULL, key);
    const struct frame *code = &site.code;
    row->is_absent = !row->view->sites;
    COLUMN_TEXT(row, "function", code->function);
    COLUMN_TEXT(row, "module", code->module ? module_name(code->module) : NULL);
    COLUMN_ADDRESS(row, "offset", code->offset);
    COLUMN_TEXT(row, "file", code->file);
    COLUMN_COUNT(row, "line", code->line > 0 ? code->line : UNKNOWN);
    COLUMN_TEXT(row, "inlined_function", site.inlined.function);
    row->is_extra = true;
    struct frame in_kernel = { .function = site.kernel_function };
    COLUMN_TEXT(row, "code",
                site_frame_text(code->function || code->module ? code : &in_kernel).text);
    COLUMN_TEXT(row, "site", site_text(&site).text);
    row->is_extra = row->is_absent = false;
}

void view_want_sites(struct view view, const char *key)
{
    struct view_row row;
    view_row_open(&row, &view);
    view_row_select(&row, key);
    for (uint64_t index = 0; view.sites && index < view.count; index++)
        view_row_read(&row, index);
    view_row_close(&row);
}
