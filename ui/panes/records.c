/* The Records pane: the records around the cursor, of its stream, of all threads by time, or those
 * that pass the filter. Its state is that filter. */
#include <stdlib.h>

#include "../filter.h"
#include "pane.h"
#include "record_text.h"
#include "weft/base/path.h"

enum {
    MIN_TEXT_WIDTH = 34,  /* with less, the instruction column gives way */
    FULL_TEXT_WIDTH = 72, /* enough for most instructions; the function column takes none of it */
    MIN_FUNCTION_WIDTH = 22,
    MAX_FUNCTION_WIDTH = 48,
};

struct columns {
    int record, instruction, time, function; /* widths; 0 for one that is left out */
    bool tid;
    bool has_own_times; /* each record has one, and no instruction */
};

static enum role role_of(const struct record *record)
{
    switch (record->kind) {
    case RECORD_TIMESTAMP_MARKER:
        return ROLE_RECORD_TIMESTAMP;
    case RECORD_CPU_MARKER:
    case RECORD_CPU_ENTRY:
    case RECORD_CPU_LINE:
    case RECORD_SWITCH:
    case RECORD_SWITCH_OUT:
    case RECORD_SWITCH_IN:
        return ROLE_RECORD_CPU;
    case RECORD_MARKER:
    case RECORD_EXIT:
    case RECORD_ENTRY:
    case RECORD_LINE:
        return ROLE_RECORD_EVENT;
    case RECORD_MIGRATION:
    case RECORD_RUNTIME:
    case RECORD_EVENT:
        return ROLE_RECORD_DATA;
    case RECORD_INVALID:
    case RECORD_INVALID_ENTRY:
        return ROLE_ERROR;
    default:
        return record_is_data(record) ? ROLE_RECORD_DATA : ROLE_TEXT;
    }
}

/* The records that can be drawn now. */
struct loaded_records {
    const struct decoded_record *items;
    size_t count;
    size_t index; /* of the cursor's, or of the first after the cursor */
    bool has_cursor;
    uint64_t row;  /* a number for that one, so that scrolling survives loading others */
    uint64_t rows; /* or UNKNOWN */
};

static struct filter *filter_of(const struct pane *pane)
{
    return pane->state;
}

static struct loaded_records loaded_records_of(const struct pane *pane)
{
    const struct filter *filter = filter_of(pane);
    const struct record_window *window = pane->cursor->record_window;
    if (filter_is_active(filter)) {
        size_t index = (size_t)min_u64(filter->next, filter->records.count - 1);
        return (struct loaded_records){ filter->records.items,
                                        filter->records.count,
                                        index,
                                        filter_has_cursor(filter),
                                        filter->first_row + index,
                                        filter->has_last ? filter->first_row + filter->records.count
                                                         : UNKNOWN };
    }
    size_t index = cursor_record_window_index(pane->cursor);
    if (index == SIZE_MAX)
        return (struct loaded_records){ 0 };
    uint64_t row = window->decoded_records[index].record.number - 1;
    return (struct loaded_records){ window->decoded_records,
                                    window->count,
                                    index,
                                    true,
                                    row,
                                    window->reaches_end ? row + window->count - index : UNKNOWN };
}

static int thread_width(const struct results *results)
{
    return 2 + thread_label_width(results) + 1 + tid_width(results);
}

/* Returns the cells that the loaded records' functions take, or 0 if none has one. */
static int function_width(const struct loaded_records *loaded)
{
    size_t longest = 0;
    for (size_t i = 0; i < loaded->count; i++) {
        const struct frame *frame = &loaded->items[i].frame;
        if (frame->function || frame->module)
            longest = max_u64(
                longest, strlen(frame->function ? frame->function : module_name(frame->module)) +
                             strlen("+0x1234"));
    }
    return (int)min_u64(longest, MAX_FUNCTION_WIDTH);
}

static struct columns columns_for(const struct pane *pane, const struct loaded_records *loaded,
                                  int width)
{
    const struct results *results = pane->results;
    struct columns columns = {
        .tid =
            trace_has(results->trace, CAP_TIMES) &&
            (!trace_has(results->trace, CAP_THREAD_STREAMS) || filter_is_active(filter_of(pane)) ||
             results->snapshot->streams[loaded->items->stream].summary.mixed),
        .has_own_times = trace_has(results->trace, CAP_RECORD_TIMES),
    };
    uint64_t number = 0;
    uint64_t instruction = 0;
    for (size_t i = 0; i < loaded->count; i++) {
        number = max_u64(number, loaded->items[i].record.number);
        instruction = max_u64(instruction, loaded->items[i].record.instruction);
    }
    columns.record = (int)max_u64((uint64_t)canvas_measure(text_count(number).text), 6);
    int instruction_width = (int)max_u64((uint64_t)canvas_measure(text_count(instruction).text), 6);
    int room = width - columns.record;
    if (columns.has_own_times) {
        columns.time = room - time_width(results) >= 2 * MIN_TEXT_WIDTH ? time_width(results) : 0;
    } else if (filter_is_by_time(filter_of(pane))) {
        columns.time = time_width(results);
        if (room - columns.time - thread_width(results) - instruction_width >= FULL_TEXT_WIDTH)
            columns.instruction = instruction_width;
    } else if (trace_has(results->trace, CAP_TIMES) && room - instruction_width >= MIN_TEXT_WIDTH) {
        columns.instruction = instruction_width;
    }
    room -= columns.instruction + columns.time + (columns.tid ? thread_width(results) : 0) +
            (int)strlen("    ") + FULL_TEXT_WIDTH;
    if (room >= MIN_FUNCTION_WIDTH)
        columns.function = (int)min_u64((uint64_t)function_width(loaded), (uint64_t)room);
    return columns;
}

/* Returns a record's text for so many cells and no function column. The function then takes the
 * place of the pc. A data record leaves that to its instruction, unless a filter may hide that. */
static struct str512 compact_text(const struct pane *pane, const struct decoded_record *decoded,
                                  int width)
{
    const struct frame *frame = &decoded->frame;
    if (!trace_has(pane->results->trace, CAP_ADDRESSES))
        return !frame->function || strstr(decoded->text.text, frame->function)
                   ? decoded->text
                   : str512_printf("%s  %s", decoded->text.text, frame_text(frame).text);
    if ((!frame->function && !frame->module) || width < MIN_TEXT_WIDTH)
        return decoded->text;
    int cells = (int)min_u64((uint64_t)width * 2 / 5, MAX_FUNCTION_WIDTH);
    bool names_function = !record_is_data(&decoded->record) || filter_of(pane)->is_set ||
                          pane->results->trace->lacks_accesses;
    struct str512 function = names_function ? function_text(frame, cells) : (struct str512){ "" };
    struct str512 text = text_without_pc(decoded);
    if (cells + 2 + canvas_measure(text.text) > width)
        drop_named_addresses(text.text);
    /* A data record lines up with the disassembly only as far as its address still fits. */
    int spare = width - 2 - canvas_measure(text.text);
    if (!names_function && spare < cells)
        cells = spare > 0 ? spare : 0;
    return str512_printf("%s%*s  %s", function.text, cells - canvas_measure(function.text), "",
                         text.text);
}

/* Returns the text to draw. It is whole if its compact form would hide the search's match. */
static struct str512 shown_text(const struct pane *pane, const struct decoded_record *decoded,
                                struct columns columns, int width)
{
    struct str512 text = decoded->text;
    struct pattern *pattern = shown_pattern(pane);
    if (columns.function == 0)
        text = compact_text(pane, decoded, width);
    else if (canvas_measure(text.text) > width)
        drop_named_addresses(text.text);
    bool hides_match =
        pattern && pattern_match(pattern, decoded->text.text) && !pattern_match(pattern, text.text);
    return hides_match ? decoded->text : text;
}

static enum role mark_of(const struct pane *pane, const struct decoded_record *decoded)
{
    const struct record *record = &decoded->record;
    struct location location = location_of_record(decoded);
    uint64_t entry = role_of(record) == ROLE_RECORD_CPU
                         ? snapshot_find_location(pane->results->snapshot, &location)
                         : UNKNOWN;
    if (entry != UNKNOWN)
        location.time = index_entry_at(pane->results->snapshot->entries, entry).time;
    return mark_at(pane->results, &location);
}

static void draw_record(const struct pane *pane, const struct canvas *row,
                        const struct decoded_record *decoded, struct columns columns)
{
    const struct results *results = pane->results;
    const struct snapshot *snapshot = results->snapshot;
    const struct record *record = &decoded->record;
    enum role mark = mark_of(pane, decoded);
    if (mark != ROLE_TEXT)
        canvas_text(row, 0, 0, mark, "▲");
    int x =
        canvas_text(row, 2, 0, ROLE_FAINT, "%*s", columns.record, text_count(record->number).text);
    if (columns.instruction > 0)
        x = canvas_text(row, x + 1, 0, ROLE_FAINT, "%*s", columns.instruction,
                        text_count(record->instruction).text);
    if (columns.time > 0) {
        uint64_t time = columns.has_own_times
                            ? record->timestamp
                            : timed_range_of(snapshot, decoded->stream, record->number).times.first;
        x = canvas_text(row, x + 1, 0, ROLE_FAINT, "%*s", columns.time,
                        snapshot_time_text(snapshot, time).text);
    }
    if (columns.tid) {
        struct str64 tid = text_id(record->tid);
        x = draw_thread_label(results, row, x + 2,
                              snapshot_thread_at(snapshot, record->tid, record->timestamp));
        x = canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(results),
                        record->tid == NO_ID ? "" : tid.text);
    }
    int text_x = x + 2;
    if (columns.function > 0 && (decoded->frame.function || decoded->frame.module)) {
        struct str512 function = function_text(&decoded->frame, columns.function);
        canvas_text(row, text_x, 0, decoded->frame.function ? role_of(record) : ROLE_FAINT, "%s",
                    function.text);
        draw_matches(pane, row, text_x, function.text);
    }
    text_x += columns.function > 0 ? columns.function + 2 : 0;
    struct str512 text = shown_text(pane, decoded, columns, row->area.width - text_x);
    x = canvas_text(row, text_x, 0, role_of(record), "%s", text.text);
    draw_matches(pane, row, text_x, text.text);
    uint64_t time =
        snapshot_time(snapshot, decoded->stream, record->timestamp, pane->cursor->location.time);
    if (time != UNKNOWN && !columns.has_own_times && columns.time == 0 &&
        x + 2 + time_width(results) <= row->area.width)
        canvas_text(row, x + 2, 0, ROLE_FAINT, "%s", snapshot_time_text(snapshot, time).text);
}

static const char *when_empty(const struct pane *pane)
{
    if (*filter_of(pane)->text.text)
        return filter_of(pane)->has_first && filter_of(pane)->has_last
                   ? "No record passes the filter. Esc removes it."
                   : "Filtering… Esc stops.";
    if (filter_of(pane)->is_set)
        return filter_of(pane)->has_first && filter_of(pane)->has_last
                   ? "No record is in the scope. u clears it."
                   : "Filtering…";
    if (filter_is_by_time(filter_of(pane)))
        return filter_of(pane)->has_first && filter_of(pane)->has_last ? "No record can be read."
                                                                       : "Merging the threads…";
    if (pane->cursor->location.stream == NO_STREAM)
        return "There are no records at the cursor.";
    return pane->cursor->requested.stream != NO_STREAM ? "Reading…"
                                                       : "No record of this stream can be read.";
}

/* Returns what the selected finding contradicts, while the cursor is on that finding; or NULL. The
 * caller frees it. */
static char *contradicted_text(const struct pane *pane)
{
    const struct findings *findings = &pane->results->analysis->results.findings;
    uint64_t selected = pane->cursor->finding;
    const struct finding *finding = selected < findings->count ? &findings->items[selected] : NULL;
    return finding && *finding->contradicts && cursor_is_at(pane->cursor, &finding->location)
               ? finding_named_text(pane->results->sites, finding, finding->contradicts)
               : NULL;
}

/* Draws the heading, or in its place what a finding contradicts, so that both sides of that are in
 * view however far apart they are. Returns the rows that it takes. */
static int draw_heading(const struct pane *pane, const struct canvas *canvas,
                        struct columns columns)
{
    char *other = pane->results->mode == MODE_EXPLORE && canvas->area.height > 3
                      ? contradicted_text(pane)
                      : NULL;
    if (other) {
        struct canvas rows = canvas_part(canvas, (struct rectangle){ 0, 0, canvas->area.width, 2 });
        int end = canvas_paragraph(&rows, canvas_text(&rows, 2, 0, ROLE_NOTE, "compare "), 0,
                                   ROLE_NOTE, other);
        free(other);
        return end > 1 ? 2 : 1;
    }
    int x = canvas_text(canvas, 2, 0, ROLE_HEADING, "%*s", columns.record, "record");
    if (columns.instruction > 0)
        x = canvas_text(canvas, x, 0, ROLE_HEADING, " %*s", columns.instruction, "instr");
    if (columns.time > 0)
        x = canvas_text(canvas, x, 0, ROLE_HEADING, " %*s", columns.time, "time");
    if (columns.function > 0)
        canvas_text(canvas, x + 2 + (columns.tid ? thread_width(pane->results) : 0), 0,
                    ROLE_HEADING, "function");
    return 1;
}

static struct str512 hex_of(const uint8_t *bytes, size_t count)
{
    struct str512 text = { "" };
    for (size_t i = 0; i < count; i++)
        str512_append(&text, "%s%02x", i > 0 ? " " : "", bytes[i]);
    return text;
}

/* Draws a record's bytes and where they are. Returns the rows that it takes. */
static int draw_raw_record(const struct pane *pane, const struct canvas *canvas,
                           const struct decoded_record *decoded)
{
    const struct stream *stream = &pane->results->trace->streams.items[decoded->stream];
    const struct raw_record *raw = &decoded->raw;
    struct str512 where = str512_printf("%s", path_name(stream->path));
    int y = 0;
    if (raw->offset != UNKNOWN && stream->parts > 1)
        str512_append(&where, ", member %s", text_count(raw->part).text);
    if (raw->offset != UNKNOWN)
        str512_append(&where, ", decompressed offset %s", text_count(raw->offset).text);
    const struct str512 texts[] = { hex_of(raw->bytes, raw->size),
                                    hex_of(raw->code, raw->code_size), where };
    static const char *const labels[] = { "bytes", "code", "file" };
    for (size_t i = 0; i < LENGTH(texts); i++) {
        if (!*texts[i].text)
            continue;
        canvas_text(canvas, 2, y, ROLE_HEADING, "%s", labels[i]);
        y = canvas_paragraph(canvas, 8, y, ROLE_TEXT, texts[i].text);
    }
    return y;
}

/* Draws the raw record at the foot of the pane, with a steady height. Returns that height. */
static int draw_bytes(const struct pane *pane, const struct canvas *canvas,
                      const struct decoded_record *decoded)
{
    struct canvas nowhere = canvas_for_measuring(canvas);
    int height = draw_raw_record(pane, &nowhere, decoded) + (decoded->raw.code_size == 0);
    height = height < canvas->area.height - 2 ? height : canvas->area.height - 2;
    struct canvas foot = canvas_part(
        canvas, (struct rectangle){ 0, canvas->area.height - height, canvas->area.width, height });
    draw_raw_record(pane, &foot, decoded);
    return foot.area.height;
}

static size_t first_shown(const struct loaded_records *loaded, const struct scroll *scroll)
{
    return (size_t)sat_sub(loaded->index, loaded->row - scroll->top);
}

static void draw(struct pane *pane, const struct canvas *canvas)
{
    struct scroll *scroll = &pane->scroll;
    struct loaded_records loaded = loaded_records_of(pane);
    scroll->height = canvas->area.height - 1;
    if (loaded.count == 0) {
        canvas_paragraph(canvas, 1, 0, ROLE_FAINT, when_empty(pane));
        return;
    }
    struct columns columns = columns_for(pane, &loaded, canvas->area.width);
    scroll->first_y = draw_heading(pane, canvas, columns);
    scroll->height = canvas->area.height - scroll->first_y;
    if (pane->shows_bytes)
        scroll->height -= draw_bytes(pane, canvas, &loaded.items[loaded.index]);
    scroll_reveal(scroll, loaded.row, loaded.rows);
    size_t first = first_shown(&loaded, scroll);
    for (size_t i = first; i < loaded.count && (int)(i - first) < scroll->height; i++) {
        struct canvas row =
            canvas_row(canvas, (int)(i - first) + scroll->first_y,
                       i == loaded.index && loaded.has_cursor ? selection_role(pane) : ROLE_TEXT);
        draw_record(pane, &row, &loaded.items[i], columns);
    }
}

static void point(struct pane *pane, struct pointer pointer)
{
    const struct scroll *scroll = &pane->scroll;
    struct loaded_records loaded = loaded_records_of(pane);
    int y = pointer.y - scroll->first_y;
    size_t index = first_shown(&loaded, scroll) + (size_t)y;
    if (!pointer.is_dragged && y >= 0 && y < scroll->height && index < loaded.count)
        cursor_go_to_record(pane->cursor, &loaded.items[index]);
}

static void move(struct pane *pane, struct motion motion)
{
    struct cursor *cursor = pane->cursor;
    struct location location = cursor->location;
    if (filter_is_active(filter_of(pane))) {
        filter_move(filter_of(pane), motion);
        return;
    }
    if (location.stream == NO_STREAM || (motion.kind == MOTION_BY && location.record == UNKNOWN))
        return;
    const struct stream_summary *summary =
        &pane->results->snapshot->streams[location.stream].summary;
    if (motion.kind == MOTION_TO_PERCENT && !summary->done) {
        status_info(cursor->status, "This stream's length is not known until it has been read.");
        return;
    }
    /* Within the record window, step by rows: damage can leave a hole in the numbers. */
    size_t index = cursor_record_window_index(cursor);
    uint64_t row = index + (uint64_t)motion.amount;
    /* The steps of one line of a log share its number, and the cursor rests on the first. */
    while (motion.amount > 0 && index != SIZE_MAX && row < cursor->record_window->count &&
           cursor->record_window->decoded_records[row].record.number == location.record)
        row++;
    if (motion.kind == MOTION_BY && index != SIZE_MAX && row < cursor->record_window->count) {
        location = location_of_record(&cursor->record_window->decoded_records[row]);
    } else {
        location.record = motion_target(motion, location.record - 1,
                                        summary->done ? max_u64(summary->records, 1) : INT64_MAX) +
                          1;
        location.instruction = UNKNOWN;
    }
    cursor_go(cursor, location);
}

static struct str512 filter_detail(const struct pane *pane)
{
    const struct filter *filter = filter_of(pane);
    struct str512 text =
        *filter->text.text ? str512_printf("&%s", filter->text.text) : str512_printf("in scope");
    for (enum side side = SIDE_A; side < SIDE_COUNT && pane->results->diff; side++) {
        if (pane->results->diff->sides[side]->runs == filter->record_filter.runs)
            str512_append(&text, " of the %s", pane->results->diff->sides[side]->name);
    }
    if (filter_is_by_time(filter) && !filter->record_filter.runs)
        str512_append(&text, ", by time");
    if (filter->records.count > 0 && !filter_has_cursor(filter))
        str512_append(&text, ", which hides the cursor");
    return text;
}

static struct str512 detail(const struct pane *pane)
{
    uint32_t stream = pane->cursor->location.stream;
    if (filter_of(pane)->is_set)
        return filter_detail(pane);
    if (filter_is_by_time(filter_of(pane)))
        return str512_printf("all threads by time");
    if (stream == NO_STREAM)
        return str512_printf("%s", "");
    const struct record_window *window = pane->cursor->record_window;
    bool is_estimated = window && window->stream == stream && window->is_estimated;
    return str512_printf("%s%s", trace_stream_name(pane->results->trace, stream).text,
                         is_estimated ? ", estimated ordinals" : "");
}

const struct pane_type records_pane = {
    .name = "Records", .detail = detail, .draw = draw, .move = move, .point = point
};
