/* The records around the cursor, from the excerpt that the browser has read. */
#include "../cursor.h"
#include "pane.h"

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

static struct columns columns_for(const struct explorer *explorer, int width)
{
    const struct excerpt *excerpt = explorer->excerpt;
    struct columns columns = { .tid = explorer->trace->sharding != BY_THREAD ||
                                      explorer->survey->streams[excerpt->stream].summary.mixed };
    uint64_t instruction = 0;
    for (size_t i = 0; i < excerpt->count; i++)
        instruction = greater(instruction, excerpt->records[i].instruction);
    columns.record = (int)greater(
        (uint64_t)canvas_measure(text_count(excerpt->records[excerpt->count - 1].number).text), 6);
    columns.instruction = (int)greater((uint64_t)canvas_measure(text_count(instruction).text), 6);
    columns.has_times = trace_is_capture(explorer->trace);
    if (columns.has_times)
        columns.instruction = time_width(explorer);
    columns.tid &= !trace_is_flat(explorer->trace);
    if (trace_is_flat(explorer->trace) || width - columns.record - columns.instruction <
                                              LEAST_TEXT_WIDTH * (columns.has_times ? 2 : 1))
        columns.instruction = 0;
    return columns;
}

static struct place place_of(const struct explorer *explorer, const struct record *record)
{
    struct place place = place_nowhere();
    place.stream = explorer->excerpt->stream;
    place.tid = record->tid;
    place.record = record->number;
    place.instruction = record->instruction;
    return place;
}

static enum role mark_of(const struct explorer *explorer, const struct record *record)
{
    struct place place = place_of(explorer, record);
    uint64_t slice =
        record->class == RECORD_CPU ? survey_find_place(explorer->survey, &place) : UNKNOWN;
    if (slice != UNKNOWN)
        place.time = slice_at(explorer->survey->slices, slice).time;
    return mark_at(explorer, &place);
}

static void draw_record(const struct explorer *explorer, const struct canvas *row, size_t index,
                        struct columns columns)
{
    const struct trace *trace = explorer->trace;
    const struct record *record = &explorer->excerpt->records[index];
    enum role mark = mark_of(explorer, record);
    if (mark != ROLE_TEXT)
        canvas_text(row, 0, 0, mark, "▲");
    int x =
        canvas_text(row, 2, 0, ROLE_FAINT, "%*s", columns.record, text_count(record->number).text);
    if (columns.instruction > 0)
        x = canvas_text(row, x + 1, 0, ROLE_FAINT, "%*s", columns.instruction,
                        (columns.has_times ? time_text(explorer, record->timestamp)
                                           : text_count(record->instruction))
                            .text);
    if (columns.tid) {
        struct word tid = text_id(record->tid);
        x = draw_thread_label(explorer, row, x + 2, record->tid);
        x = canvas_text(row, x + 1, 0, ROLE_TEXT, "%*s", tid_width(explorer),
                        record->tid == NO_ID ? "" : tid.text);
    }
    struct sentence text = excerpt_text(explorer->excerpt, trace, index);
    x = draw_searchable(explorer, row, x + 2, roles[record->class], text.text);
    uint64_t time = clock_time(&trace->clock, record->timestamp, explorer->cursor.place.time);
    if (time != UNKNOWN && !columns.has_times && x + 2 + time_width(explorer) <= row->area.width)
        canvas_text(row, x + 2, 0, ROLE_FAINT, "%s", time_text(explorer, time).text);
}

static const char *why_empty(const struct explorer *explorer)
{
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

static void draw(struct explorer *explorer, const struct canvas *canvas)
{
    const struct excerpt *excerpt = explorer->excerpt;
    struct scroll *scroll = scroll_of(explorer, SLOT_RECORDS);
    size_t index = cursor_excerpt_index(explorer);
    scroll->height = canvas->area.height - 1;
    if (index == SIZE_MAX) {
        canvas_paragraph(canvas, 1, 0, ROLE_FAINT, why_empty(explorer));
        return;
    }
    struct columns columns = columns_for(explorer, canvas->area.width);
    int first_y = draw_heading(explorer, canvas, columns);
    scroll->height = canvas->area.height - first_y;

    /* Rows are counted as if no record were missing, so that `top` outlasts an excerpt. */
    uint64_t cursor_row = excerpt->records[index].number - 1;
    scroll_reveal(scroll, cursor_row,
                  excerpt->reaches_end ? cursor_row + excerpt->count - index : UNKNOWN);
    size_t first = (size_t)capped_difference(index, cursor_row - scroll->top);
    for (size_t i = first; i < excerpt->count && (int)(i - first) < scroll->height; i++) {
        struct canvas row =
            canvas_row(canvas, (int)(i - first) + first_y,
                       i == index ? selection_role(explorer, SLOT_RECORDS) : ROLE_TEXT);
        draw_record(explorer, &row, i, columns);
    }
}

static void move(struct explorer *explorer, struct motion motion)
{
    struct place place = explorer->cursor.place;
    if (place.stream == NO_STREAM || (motion.kind == MOTION_BY && place.record == UNKNOWN))
        return;
    const struct summary *summary = &explorer->survey->streams[place.stream].summary;
    if (motion.kind == MOTION_TO_PERCENT && !summary->done) {
        tell(explorer, ROLE_NOTE, "",
             text_sentence("This stream's length is not known until it has been read."));
        return;
    }
    /* Within the excerpt, step by rows: damage can leave a hole in the numbers. */
    size_t index = cursor_excerpt_index(explorer);
    uint64_t row = (uint64_t)((int64_t)index + motion.amount);
    if (motion.kind == MOTION_BY && index != SIZE_MAX && row < explorer->excerpt->count) {
        place = place_of(explorer, &explorer->excerpt->records[row]);
    } else {
        place.record = motion_target(motion, place.record - 1,
                                     summary->done ? greater(summary->records, 1) : INT64_MAX) +
                       1;
        place.instruction = UNKNOWN;
    }
    cursor_go(explorer, place);
}

static struct sentence detail(const struct explorer *explorer)
{
    uint32_t stream = explorer->cursor.place.stream;
    return stream == NO_STREAM
               ? text_sentence("%s", "")
               : text_sentence("%s", trace_stream_name(explorer->trace, stream).text);
}

const struct pane pane_records = {
    .name = "Records", .detail = detail, .draw = draw, .move = move
};
