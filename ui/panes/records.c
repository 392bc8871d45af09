/* The records around the cursor: those of its stream, or those that pass the filter. */
#include <string.h>

#include "../cursor.h"
#include "../filter.h"
#include "cells.h"
#include "gutter.h"
#include "weft/path.h"

enum {
    LEAST_TEXT_WIDTH = 34 /* with less, the instruction column gives way */
};

struct columns {
    int record, instruction; /* widths */
    bool tid;
    bool has_times; /* in the place of instructions */
};

static const enum role roles[] = {
    [RECORD_INSTRUCTION] = ROLE_TEXT,           [RECORD_DATA] = ROLE_RECORD_DATA,
    [RECORD_TIMESTAMP] = ROLE_RECORD_TIMESTAMP, [RECORD_CPU] = ROLE_RECORD_CPU,
    [RECORD_EVENT] = ROLE_RECORD_EVENT,         [RECORD_INVALID] = ROLE_ERROR,
};

/* The records that are at hand. */
struct shelf {
    const struct hit *hits;
    size_t count;
    size_t index; /* of the cursor's, or of the first after the cursor */
    bool has_cursor;
    uint64_t row;  /* a number for that one, with which the scroll outlasts these records */
    uint64_t rows; /* or UNKNOWN */
};

static struct shelf shelf_of(const struct explorer *explorer)
{
    const struct filter *filter = &explorer->filter;
    const struct excerpt *excerpt = explorer->excerpt;
    if (filter->is_set) {
        size_t index = (size_t)lesser(filter->next, filter->hits.count - 1);
        return (struct shelf){ filter->hits.items,
                               filter->hits.count,
                               index,
                               filter_has_cursor(explorer),
                               filter->first_row + index,
                               filter->has_last ? filter->first_row + filter->hits.count
                                                : UNKNOWN };
    }
    size_t index = cursor_excerpt_index(explorer);
    if (index == SIZE_MAX)
        return (struct shelf){ 0 };
    uint64_t row = excerpt->hits[index].record.number - 1;
    return (struct shelf){
        excerpt->hits, excerpt->count,
        index,         true,
        row,           excerpt->reaches_end ? row + excerpt->count - index : UNKNOWN
    };
}

static struct columns columns_for(const struct explorer *explorer, const struct shelf *shelf,
                                  int width)
{
    struct columns columns = { .tid =
                                   explorer->traits.has_shared_streams || explorer->filter.is_set ||
                                   explorer->survey->streams[shelf->hits->stream].summary.mixed };
    uint64_t number = 0;
    uint64_t instruction = 0;
    for (size_t i = 0; i < shelf->count; i++) {
        number = greater(number, shelf->hits[i].record.number);
        instruction = greater(instruction, shelf->hits[i].record.instruction);
    }
    columns.record = (int)greater((uint64_t)canvas_measure(text_count(number).text), 6);
    columns.instruction = (int)greater((uint64_t)canvas_measure(text_count(instruction).text), 6);
    columns.has_times = explorer->traits.has_timed_records;
    if (columns.has_times)
        columns.instruction = time_width(explorer);
    columns.tid &= explorer->traits.has_schedule;
    if (!explorer->traits.has_schedule || width - columns.record - columns.instruction <
                                              LEAST_TEXT_WIDTH * (columns.has_times ? 2 : 1))
        columns.instruction = 0;
    return columns;
}

static enum role mark_of(const struct explorer *explorer, const struct hit *hit)
{
    const struct record *record = &hit->record;
    struct place place = place_of_hit(hit);
    uint64_t slice =
        record->class == RECORD_CPU ? survey_find_place(explorer->survey, &place) : UNKNOWN;
    if (slice != UNKNOWN)
        place.time = slice_at(explorer->survey->slices, slice).time;
    return mark_at(explorer, &place);
}

static void draw_record(const struct explorer *explorer, const struct canvas *row,
                        const struct hit *hit, struct columns columns)
{
    const struct record *record = &hit->record;
    enum role mark = mark_of(explorer, hit);
    if (mark != ROLE_TEXT)
        canvas_text(row, 0, 0, mark, "▲");
    int x =
        canvas_text(row, 2, 0, ROLE_FAINT, "%*s", columns.record, text_count(record->number).text);
    if (columns.instruction > 0)
        x = canvas_text(row, x + 1, 0, ROLE_FAINT, "%*s", columns.instruction,
                        (columns.has_times ? survey_time_text(explorer->survey, record->timestamp)
                                           : text_count(record->instruction))
                            .text);
    if (columns.tid) {
        struct word tid = text_id(record->tid);
        x = draw_thread_label(explorer, row, x + 2,
                              survey_thread_at(explorer->survey, record->tid, record->timestamp));
        x = canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(explorer),
                        record->tid == NO_ID ? "" : tid.text);
    }
    int text_x = x + 2;
    x = canvas_text(row, text_x, 0, roles[record->class], "%s", hit->text.text);
    draw_matches(explorer, row, text_x, hit->text.text);
    uint64_t time =
        survey_time(explorer->survey, hit->stream, record->timestamp, explorer->cursor.place.time);
    if (time != UNKNOWN && !columns.has_times && x + 2 + time_width(explorer) <= row->area.width)
        canvas_text(row, x + 2, 0, ROLE_FAINT, "%s", survey_time_text(explorer->survey, time).text);
}

static const char *why_empty(const struct explorer *explorer)
{
    if (explorer->filter.is_set)
        return explorer->filter.has_first && explorer->filter.has_last
                   ? "No record passes the filter. Esc removes it."
                   : "Filtering… Esc stops.";
    if (explorer->cursor.place.stream == NO_STREAM)
        return "There are no records at the cursor.";
    return explorer->requested.stream != NO_STREAM ? "Reading…"
                                                   : "No record of this stream can be read.";
}

/* What the selected finding contradicts, while the cursor is on that finding; or NULL. */
static const char *contradicted(const struct explorer *explorer)
{
    const struct findings *findings = &explorer->analysis->report.findings;
    uint64_t selected = explorer->scrolls[MODE_EXPLORE][SLOT_VERDICTS].selected;
    const struct finding *finding = selected < findings->count ? &findings->items[selected] : NULL;
    return finding && *finding->contradicts && cursor_is_at(explorer, &finding->place)
               ? finding->contradicts
               : NULL;
}

/* In the heading's place, so that both sides of a finding are in view however far apart they are.
 * Returns the rows that it takes. */
static int draw_heading(const struct explorer *explorer, const struct canvas *canvas,
                        struct columns columns)
{
    const char *other = explorer->mode == MODE_EXPLORE ? contradicted(explorer) : NULL;
    if (other && canvas->area.height > 3) {
        struct canvas rows = canvas_part(canvas, (struct rectangle){ 0, 0, canvas->area.width, 2 });
        return canvas_paragraph(&rows, canvas_text(&rows, 2, 0, ROLE_NOTE, "compare "), 0,
                                ROLE_NOTE, other) > 1
                   ? 2
                   : 1;
    }
    canvas_text(canvas, 2, 0, ROLE_HEADING, "%*s %*s", columns.record, "record",
                columns.instruction,
                columns.instruction == 0 ? ""
                : columns.has_times      ? "time"
                                         : "instr");
    return 1;
}

static struct sentence hex_of(const uint8_t *bytes, size_t count)
{
    struct sentence text = { "" };
    for (size_t i = 0; i < count; i++)
        text_append(&text, "%s%02x", i > 0 ? " " : "", bytes[i]);
    return text;
}

/* Returns the rows that it takes. */
static int draw_origin(const struct explorer *explorer, const struct canvas *canvas,
                       const struct hit *hit)
{
    const struct stream *stream = &explorer->trace->streams.items[hit->stream];
    const struct origin *origin = &hit->origin;
    struct sentence where = text_sentence("%s", path_name(stream->path));
    int y = 0;
    if (origin->offset != UNKNOWN && stream->parts > 1)
        text_append(&where, ", member %s", text_count(origin->part).text);
    if (origin->offset != UNKNOWN)
        text_append(&where, ", unpacked offset %s", text_count(origin->offset).text);
    const struct sentence texts[] = { hex_of(origin->bytes, origin->size),
                                      hex_of(origin->code, origin->code_size), where };
    static const char *const labels[] = { "bytes", "code", "file" };
    for (size_t i = 0; i < LENGTH(texts); i++) {
        if (!*texts[i].text)
            continue;
        canvas_text(canvas, 2, y, ROLE_HEADING, "%s", labels[i]);
        y = canvas_paragraph(canvas, 8, y, ROLE_TEXT, texts[i].text);
    }
    return y;
}

/* At the foot of the pane, with a steady height. Returns that. */
static int draw_bytes(const struct explorer *explorer, const struct canvas *canvas,
                      const struct hit *hit)
{
    struct canvas nowhere = canvas_for_measuring(canvas);
    int height = draw_origin(explorer, &nowhere, hit) + (hit->origin.code_size == 0);
    height = height < canvas->area.height - 2 ? height : canvas->area.height - 2;
    struct canvas foot = canvas_part(
        canvas, (struct rectangle){ 0, canvas->area.height - height, canvas->area.width, height });
    draw_origin(explorer, &foot, hit);
    return foot.area.height;
}

static size_t first_shown(const struct shelf *shelf, const struct scroll *scroll)
{
    return (size_t)capped_difference(shelf->index, shelf->row - scroll->top);
}

static void draw(struct explorer *explorer, const struct canvas *canvas)
{
    struct scroll *scroll = scroll_of(explorer, SLOT_RECORDS);
    struct shelf shelf = shelf_of(explorer);
    scroll->height = canvas->area.height - 1;
    if (shelf.count == 0) {
        canvas_paragraph(canvas, 1, 0, ROLE_FAINT, why_empty(explorer));
        return;
    }
    struct columns columns = columns_for(explorer, &shelf, canvas->area.width);
    scroll->first_y = draw_heading(explorer, canvas, columns);
    scroll->height = canvas->area.height - scroll->first_y;
    if (explorer->shows_bytes)
        scroll->height -= draw_bytes(explorer, canvas, &shelf.hits[shelf.index]);
    scroll_reveal(scroll, shelf.row, shelf.rows);
    size_t first = first_shown(&shelf, scroll);
    for (size_t i = first; i < shelf.count && (int)(i - first) < scroll->height; i++) {
        struct canvas row =
            canvas_row(canvas, (int)(i - first) + scroll->first_y,
                       i == shelf.index && shelf.has_cursor ? selection_role(explorer, SLOT_RECORDS)
                                                            : ROLE_TEXT);
        draw_record(explorer, &row, &shelf.hits[i], columns);
    }
}

static void point(struct explorer *explorer, struct pointer pointer)
{
    const struct scroll *scroll = scroll_of(explorer, SLOT_RECORDS);
    struct shelf shelf = shelf_of(explorer);
    int y = pointer.y - scroll->first_y;
    size_t index = first_shown(&shelf, scroll) + (size_t)y;
    if (!pointer.is_dragged && y >= 0 && y < scroll->height && index < shelf.count)
        cursor_go_to_hit(explorer, &shelf.hits[index]);
}

static void move(struct explorer *explorer, struct motion motion)
{
    struct place place = explorer->cursor.place;
    if (explorer->filter.is_set) {
        filter_move(explorer, motion);
        return;
    }
    if (place.stream == NO_STREAM || (motion.kind == MOTION_BY && place.record == UNKNOWN))
        return;
    const struct summary *summary = &explorer->survey->streams[place.stream].summary;
    if (motion.kind == MOTION_TO_PERCENT && !summary->done) {
        tell_note(explorer, "This stream's length is not known until it has been read.");
        return;
    }
    /* Within the excerpt, step by rows: damage can leave a hole in the numbers. */
    size_t index = cursor_excerpt_index(explorer);
    uint64_t row = (uint64_t)((int64_t)index + motion.amount);
    /* The steps of one line of a log share its number, and the cursor rests on the first. */
    while (motion.amount > 0 && index != SIZE_MAX && row < explorer->excerpt->count &&
           explorer->excerpt->hits[row].record.number == place.record)
        row++;
    if (motion.kind == MOTION_BY && index != SIZE_MAX && row < explorer->excerpt->count) {
        place = place_of_hit(&explorer->excerpt->hits[row]);
    } else {
        place.record = motion_target(motion, place.record - 1,
                                     summary->done ? greater(summary->records, 1) : INT64_MAX) +
                       1;
        place.instruction = UNKNOWN;
    }
    cursor_go(explorer, place);
}

static struct sentence filter_detail(const struct explorer *explorer)
{
    const struct filter *filter = &explorer->filter;
    struct sentence text = text_sentence("&%.400s", filter->text.text);
    for (enum side side = SIDE_A; side < SIDE_COUNT && explorer->diff; side++) {
        if (explorer->diff->sides[side]->runs == filter->sieve.runs)
            text_append(&text, " of the %s", explorer->diff->sides[side]->name);
    }
    if (filter->hits.count > 0 && !filter_has_cursor(explorer))
        text_append(&text, ", which hides the cursor");
    return text;
}

static struct sentence detail(const struct explorer *explorer)
{
    uint32_t stream = explorer->cursor.place.stream;
    if (explorer->filter.is_set)
        return filter_detail(explorer);
    if (stream == NO_STREAM)
        return text_sentence("%s", "");
    const struct excerpt *excerpt = explorer->excerpt;
    bool is_estimated = excerpt && excerpt->stream == stream && excerpt->is_estimated;
    return text_sentence("%s%s", trace_stream_name(explorer->trace, stream).text,
                         is_estimated ? ", estimated ordinals" : "");
}

const struct pane pane_records = {
    .name = "Records", .detail = detail, .draw = draw, .move = move, .point = point
};
