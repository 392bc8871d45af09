/* Draws the whole screen: the header, the panes, the status line and the key bar. */
#include <string.h>

#include "explorer_private.h"
#include "frame.h"
#include "header.h"
#include "layout.h"
#include "weft/model/thread_text.h"

/* Returns why the cursor's thread next leaves its cpu; empty if that is not known. */
static struct str64 switch_reason(const struct cursor *cursor)
{
    const struct snapshot *snapshot = cursor->results->snapshot;
    if (!snapshot->complete || cursor->entry == UNKNOWN ||
        !trace_has(snapshot->trace, CAP_END_REASONS))
        return (struct str64){ "" };
    struct run run = run_at(snapshot->runs, runs_find_entry(snapshot->runs, cursor->entry));
    return run.end_reason == END_UNKNOWN
               ? (struct str64){ "" }
               : run_end_reason_text(snapshot->trace, cursor->location.stream, &run);
}

static struct str512 cursor_text(const struct cursor *cursor)
{
    const struct snapshot *snapshot = cursor->results->snapshot;
    const struct location *location = &cursor->location;
    struct str512 text = str512_printf("%s", position_text(cursor->results->trace, location).text);
    if (location->stream == NO_STREAM)
        return text;
    if (cursor->is_beside_work)
        text = str512_printf("No thread is here at %s. Nearest: %s",
                             snapshot_time_text(snapshot, cursor->time).text, text.text);
    if (location->tid != NO_ID &&
        location->tid != cursor->results->trace->streams.items[location->stream].id)
        str512_append(&text, " · %s", text_thread(location->tid).text);
    uint64_t instruction = snapshot_shown_instruction(snapshot, location, cursor->entry);
    if (instruction != UNKNOWN)
        str512_append(&text, " · instruction %s", text_count(instruction).text);
    if (location->cpu != NO_ID)
        str512_append(&text, " · cpu %s", trace_cpu_name(location->cpu).text);
    const struct schedule *driver = driving_schedule(cursor->results);
    struct run run;
    if (driver && instruction != UNKNOWN &&
        schedule_find(driver, location->tid, instruction, &run) && run.cpu != location->cpu &&
        run.cpu != NO_ID)
        str512_append(&text, "%s %s in the %s", location->cpu == NO_ID ? " · cpu" : ", but",
                      text_id(run.cpu).text, driver->name);
    if (location->time != UNKNOWN)
        str512_append(&text, " · %s", snapshot_time_text(snapshot, location->time).text);
    struct str64 reason = switch_reason(cursor);
    if (*reason.text)
        str512_append(&text, " · next switch: %s", reason.text);
    return text;
}

/* Draws a message. Returns the rows that it takes, or would. */
static int draw_message(const struct status *message, const struct canvas *rows)
{
    if (!*message->text.text)
        return 0;
    bool has_lead = *message->lead.text != '\0';
    int x = has_lead ? canvas_text(rows, 1, 0, message->role, "%s", message->lead.text) + 2 : 1;
    return canvas_paragraph(rows, x, 0, has_lead ? ROLE_TEXT : message->role, message->text.text);
}

static int status_height(const struct explorer *explorer, const struct canvas *screen)
{
    struct canvas nowhere = canvas_for_measuring(screen);
    int wanted = draw_message(&explorer->status, &nowhere);
    return (int)max_u64(2, min_u64((uint64_t)wanted, (uint64_t)screen->area.height / 6));
}

static void draw_status(const struct explorer *explorer, const struct canvas *rows)
{
    struct status message = explorer->status;
    if (!*message.text.text && explorer->timeline.range.stage != RANGE_NONE)
        message = (struct status){ ROLE_RANGE, { "range" }, range_text(&explorer->timeline.range) };
    int y = draw_message(&message, rows);
    if (y > rows->area.height)
        canvas_text(rows, rows->area.width - 1, rows->area.height - 1, ROLE_TEXT, "…");
    bool is_searching = search_is_running(explorer->search);
    unsigned percent = is_searching
                           ? search_progress(explorer->search)
                           : job_runner_progress(explorer->results.runners[JOB_RECORD_WINDOW]);
    if (percent == NO_PROGRESS ||
        (cursor_record_window_index(&explorer->cursor) != SIZE_MAX && !is_searching)) {
        canvas_text(rows, 1, y, ROLE_FAINT, "%s", cursor_text(&explorer->cursor).text);
        return;
    }
    struct canvas row =
        canvas_row(rows, y < rows->area.height ? y : rows->area.height - 1, ROLE_TEXT);
    canvas_text(&row, 1, 0, ROLE_NOTE, "%-*s", row.area.width - 1,
                str512_printf("%s  Esc stops",
                              progress_text(is_searching ? "searching" : "seeking", percent).text)
                    .text);
}

static void draw_key_bar(const struct explorer *explorer, const struct canvas *row)
{
    int x = 1;
    if (explorer->prompt.lead) {
        prompt_draw(&explorer->prompt, row);
        return;
    }
    for (size_t i = 0; i < action_count; i++) {
        const char *hint = action_hint(explorer, &actions[i]);
        const char *keys = explorer->settings.keys[i].text;
        struct str64 key = str64_printf("%.*s", (int)strcspn(keys, " "), keys);
        if (!hint || !*keys ||
            x + canvas_measure(key.text) + 1 + canvas_measure(hint) > row->area.width)
            continue;
        x = canvas_text(row, x, 0, ROLE_KEY, "%s", key.text);
        x = canvas_text(row, x + 1, 0, ROLE_FAINT, "%s", hint) + 2;
    }
}

void screen_draw(struct explorer *explorer)
{
    struct canvas screen = canvas_begin(&explorer->theme);
    int width = screen.area.width;
    int height = screen.area.height;
    if (width < MIN_WIDTH || height < MIN_HEIGHT) {
        canvas_paragraph(&screen, 0, 0, ROLE_TEXT,
                         str512_printf("The window is too small: weft needs %dx%d. q quits.",
                                       MIN_WIDTH, MIN_HEIGHT)
                             .text);
        explorer->panes.area = (struct rectangle){ 0 };
        canvas_end();
        return;
    }
    bool has_status = !explorer->panes.overlay ||
                      (explorer->panes.highlight.is_on_overlay && *explorer->status.text.text);
    int status_rows = has_status ? status_height(explorer, &screen) : 0;
    struct canvas header = canvas_row(&screen, 0, ROLE_TEXT);
    struct canvas body =
        canvas_part(&screen, (struct rectangle){ 0, 1, width, height - 2 - status_rows });
    struct canvas status =
        canvas_part(&screen, (struct rectangle){ 0, height - 1 - status_rows, width, status_rows });
    struct canvas keys = canvas_row(&screen, height - 1, ROLE_TEXT);
    header_draw(&explorer->results, &header);
    frame_draw(&explorer->panes, &body);
    draw_status(explorer, &status);
    draw_key_bar(explorer, &keys);
    canvas_end();
}
