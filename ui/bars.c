/* The header above the panes, and the status and the key bar beneath them. */
#include <string.h>

#include "actions.h"
#include "cursor.h"
#include "frame.h"
#include "panes/pane.h"
#include "prompt.h"
#include "range.h"
#include "search.h"
#include "weft/analysis/stint.h"

enum {
    PROGRESS_CELLS = 10
};

/* The last two parts of a path, which tell traces apart well enough. */
static const char *short_path(const char *path)
{
    const char *parts[2] = { path, path };
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        parts[0] = parts[1];
        parts[1] = slash + 1;
    }
    return parts[0];
}

static struct str512 progress_text(const char *verb, unsigned percent)
{
    struct str512 text = str512_printf("%s %u%% ", verb, percent);
    for (unsigned cell = 0; cell < PROGRESS_CELLS; cell++)
        str512_append(&text, "%s", cell < percent * PROGRESS_CELLS / 100 ? "█" : "░");
    return text;
}

struct verdict {
    struct str512 text;
    enum role role;
};

static struct verdict check_verdict(struct explorer *explorer)
{
    const struct findings *findings = &explorer->analysis->results.findings;
    size_t errors = findings_with_severity(findings, SEVERITY_ERROR);
    size_t warnings = findings_with_severity(findings, SEVERITY_WARNING);
    struct verdict verdict = { .role = explorer->snapshot->complete ? ROLE_GOOD : ROLE_NOTE };
    if (explorer->traits.how_to_check && errors == 0)
        return (struct verdict){ str512_printf("not checked against a trace"), ROLE_NOTE };
    if (errors > 0 || warnings > 0)
        verdict.role = errors > 0 ? ROLE_ERROR : ROLE_WARNING;
    if (explorer->trace->window_count > 1)
        str512_append(&verdict.text, "window %u of %u: ", explorer->trace->window_number,
                      explorer->trace->window_count);
    /* "0 errors" beside a scan that has barely begun would read as a clean trace. */
    if (explorer->snapshot->complete || errors > 0 || warnings > 0)
        str512_append(&verdict.text, "%s  %s  ", text_counted(errors, "error").text,
                      text_counted(warnings, "warning").text);
    if (explorer->snapshot->complete)
        str512_append(&verdict.text, "checked");
    else
        str512_append(
            &verdict.text, "%s",
            progress_text("checking",
                          (unsigned)min_u64(session_progress(explorer->session).percent, 99))
                .text);
    return verdict;
}

static struct verdict diff_verdict(struct explorer *explorer)
{
    const struct diff *diff = explorer->diff;
    static const char *const of_pairs[] = { [EQUALITY_UNKNOWN] = "too little compared",
                                            [EQUALITY_EQUAL] = "equal totals",
                                            [EQUALITY_DIFFERENT] = "different runs" };
    if (shows_pairs(explorer))
        return (struct verdict){
            str512_printf("%s", of_pairs[explorer->diff_result->comparison->thread_diff.equality]),
            ROLE_NOTE
        };
    if (!diff) {
        struct scan_progress progress = session_progress(explorer->session);
        bool is_reading = progress.trace && progress.percent < 100;
        return (struct verdict){ is_reading ? progress_text("reading", progress.percent)
                                            : str512_printf("comparing"),
                                 ROLE_NOTE };
    }
    enum equality equality = diff_equality(diff);
    if (equality == EQUALITY_UNKNOWN && diff->compared_instructions == 0)
        return (struct verdict){ str512_printf("nothing compared"), ROLE_NOTE };
    struct verdict verdict = { .role = equality == EQUALITY_EQUAL ? ROLE_GOOD : ROLE_ERROR };
    str512_append(&verdict.text, "%s displaced  ", text_count(diff->displaced_instructions).text);
    for (enum divergence_kind kind = DIVERGENCE_MISSING; kind <= DIVERGENCE_EXTRA; kind++) {
        if (diff->instructions[kind] > 0)
            str512_append(&verdict.text, "%s %s  ", text_count(diff->instructions[kind]).text,
                          divergence_kind_id(kind));
    }
    if (diff->foreign_markers != UNKNOWN)
        str512_append(&verdict.text, "%s  ",
                      text_counted(diff->foreign_markers, "foreign marker").text);
    static const char *const words[] = { [EQUALITY_UNKNOWN] = "no verdict",
                                         [EQUALITY_EQUAL] = "equal",
                                         [EQUALITY_DIFFERENT] = "different" };
    struct str64 share = diff_compared_share(diff);
    str512_append(&verdict.text, "%s%s%s", words[equality], diff->is_damaged ? ", damaged" : "",
                  diff->lacks_windows ? ", first window only" : "");
    if (*share.text && (equality != EQUALITY_DIFFERENT || diff->uncompared_instructions > 0))
        str512_append(&verdict.text, ", %s compared", share.text);
    return verdict;
}

/* Adds a figure if there is room for it whole. */
static int draw_figure(const struct canvas *row, int x, bool is_first, const char *figure)
{
    if (x + canvas_measure(figure) + 3 > row->area.width)
        return x;
    return canvas_text(row, x, 0, ROLE_FAINT, "%s%s", is_first ? "   " : " · ", figure);
}

static void draw_subject(const struct explorer *explorer, const struct canvas *row)
{
    const struct snapshot *snapshot = explorer->snapshot;
    int x = canvas_text(row, 0, 0, ROLE_BAR, " weft ");
    if (explorer->mode == MODE_DIFF) {
        canvas_text(row, x + 1, 0, ROLE_TITLE, "A %s  B %s",
                    short_path(diff_inputs_side_path(explorer->inputs, SIDE_A)),
                    short_path(diff_inputs_side_path(explorer->inputs, SIDE_B)));
        return;
    }
    x = canvas_text(row, x + 1, 0, ROLE_TITLE, "%s", short_path(explorer->trace->path));
    if (explorer->options->driver)
        x = canvas_text(row, x, 0, ROLE_TITLE, " by %s",
                        path_name(diff_inputs_side_path(explorer->options->driver, SIDE_B)));
    if (!explorer->traits.has_schedule) {
        x = draw_figure(row, x, true, explorer->trace->format_name);
        if (snapshot->complete && snapshot->instructions != UNKNOWN)
            draw_figure(row, x, false, text_counted(snapshot->instructions, "instruction").text);
        else if (snapshot->complete)
            draw_figure(row, x, false, text_counted(snapshot->records, "record").text);
        return;
    }
    x = draw_figure(row, x, true, text_counted(snapshot->threads.count, "thread").text);
    const struct lanes *lanes = explorer->analysis->lanes;
    if (lanes->subject != LANES_OF_THREADS)
        x = draw_figure(
            row, x, false,
            text_counted(lanes->list.count, lanes->subject == LANES_OF_CORES ? "core" : "cpu")
                .text);
    if (!snapshot->complete)
        return;
    if (explorer->traits.record_noun)
        x = draw_figure(row, x, false,
                        text_counted(snapshot->records, explorer->traits.record_noun).text);
    if (snapshot->instructions != UNKNOWN)
        x = draw_figure(row, x, false, text_counted(snapshot->instructions, "instruction").text);
    if (snapshot->end_time != UNKNOWN)
        draw_figure(row, x, false, snapshot_duration_text(snapshot).text);
}

void header_draw(struct explorer *explorer, const struct canvas *row)
{
    struct verdict verdict =
        explorer->mode == MODE_DIFF ? diff_verdict(explorer) : check_verdict(explorer);
    int verdict_x = row->area.width - canvas_measure(verdict.text.text) - 1;
    struct canvas left = canvas_part(row, (struct rectangle){ 0, 0, verdict_x - 2, 1 });
    draw_subject(explorer, &left);
    canvas_text(row, verdict_x > 0 ? verdict_x : 0, 0, verdict.role, "%s", verdict.text.text);
}

/* Why the cursor's thread next leaves its cpu; empty if that is not known. */
static struct str64 switch_reason(const struct explorer *explorer)
{
    const struct analysis *analysis = explorer->analysis;
    if (!analysis->markers || explorer->cursor.entry == UNKNOWN ||
        !explorer->traits.has_switch_reasons)
        return (struct str64){ "" };
    struct stint stint = stint_from(analysis->snapshot, analysis->markers, explorer->cursor.entry);
    bool is_known = stint.location.tid != NO_ID && stint.end_reason != END_UNKNOWN;
    return is_known ? stint_end_reason_text(explorer->trace, &stint) : (struct str64){ "" };
}

static struct str512 cursor_text(const struct explorer *explorer)
{
    const struct location *location = &explorer->cursor.location;
    struct str512 text = str512_printf("%s", position_text(explorer->trace, location).text);
    if (location->stream == NO_STREAM)
        return text;
    if (explorer->cursor.is_beside_work)
        text = str512_printf("No thread is here at %s. Nearest: %.60s",
                             snapshot_time_text(explorer->snapshot, explorer->cursor.time).text,
                             text.text);
    if (location->tid != NO_ID &&
        location->tid != explorer->trace->streams.items[location->stream].id)
        str512_append(&text, " · %s", text_thread(location->tid).text);
    uint64_t instruction =
        snapshot_shown_instruction(explorer->snapshot, location, explorer->cursor.entry);
    if (instruction != UNKNOWN)
        str512_append(&text, " · instruction %s", text_count(instruction).text);
    if (location->cpu != NO_ID)
        str512_append(&text, " · cpu %s", trace_cpu_name(location->cpu).text);
    const struct schedule *driver = driving_schedule(explorer);
    struct run run;
    if (driver && instruction != UNKNOWN &&
        schedule_find(driver, location->tid, instruction, &run) && run.cpu != location->cpu &&
        run.cpu != NO_ID)
        str512_append(&text, "%s %s in the %s", location->cpu == NO_ID ? " · cpu" : ", but",
                      text_id(run.cpu).text, driver->name);
    if (location->time != UNKNOWN)
        str512_append(&text, " · %s", snapshot_time_text(explorer->snapshot, location->time).text);
    struct str64 reason = switch_reason(explorer);
    if (*reason.text)
        str512_append(&text, " · next switch: %s", reason.text);
    return text;
}

/* Returns the rows that it takes, or would. */
static int draw_message(const struct message *message, const struct canvas *rows)
{
    if (!*message->text.text)
        return 0;
    bool has_lead = *message->lead.text != '\0';
    int x = has_lead ? canvas_text(rows, 1, 0, message->role, "%s", message->lead.text) + 2 : 1;
    return canvas_paragraph(rows, x, 0, has_lead ? ROLE_TEXT : message->role, message->text.text);
}

int status_height(const struct explorer *explorer, const struct canvas *screen)
{
    struct canvas nowhere = canvas_for_measuring(screen);
    int wanted = draw_message(&explorer->message, &nowhere);
    return (int)max_u64(2, min_u64((uint64_t)wanted, (uint64_t)screen->area.height / 6));
}

void status_draw(const struct explorer *explorer, const struct canvas *rows)
{
    struct message message = explorer->message;
    if (!*message.text.text && explorer->range.stage != RANGE_NONE)
        message = (struct message){ ROLE_RANGE, { "range" }, range_text(explorer) };
    int y = draw_message(&message, rows);
    if (y > rows->area.height)
        canvas_text(rows, rows->area.width - 1, rows->area.height - 1, ROLE_TEXT, "…");
    bool is_searching = search_is_running(explorer);
    unsigned percent =
        job_runner_progress(explorer->runners[is_searching ? JOB_SEARCH : JOB_RECORD_WINDOW]);
    if (explorer->search.is_in_rows)
        percent = 0;
    if (percent == NO_PROGRESS ||
        (cursor_record_window_index(explorer) != SIZE_MAX && !is_searching)) {
        canvas_text(rows, 1, y, ROLE_FAINT, "%s", cursor_text(explorer).text);
        return;
    }
    struct canvas row =
        canvas_row(rows, y < rows->area.height ? y : rows->area.height - 1, ROLE_TEXT);
    canvas_text(&row, 1, 0, ROLE_NOTE, "%-*s", row.area.width - 1,
                str512_printf("%s  Esc stops",
                              progress_text(is_searching ? "searching" : "seeking", percent).text)
                    .text);
}

void key_bar_draw(const struct explorer *explorer, const struct canvas *row)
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
