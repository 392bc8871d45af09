#include "header.h"

#include <string.h>

#include "weft/base/path.h"

enum {
    PROGRESS_CELLS = 10
};

/* Returns the last two parts of a path, which tell traces apart well enough. */
static const char *short_path(const char *path)
{
    const char *parts[2] = { path, path };
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        parts[0] = parts[1];
        parts[1] = slash + 1;
    }
    return parts[0];
}

struct str512 progress_text(const char *verb, unsigned percent)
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

static struct verdict check_verdict(const struct results *results)
{
    const struct findings *findings = &results->analysis->results.findings;
    size_t errors = findings_with_severity(findings, SEVERITY_ERROR);
    size_t warnings = findings_with_severity(findings, SEVERITY_WARNING);
    struct verdict verdict = { .role = results->snapshot->complete ? ROLE_GOOD : ROLE_NOTE };
    if (results->trace->texts.how_to_check && errors == 0)
        return (struct verdict){ str512_printf("not checked against a trace"), ROLE_NOTE };
    if (errors > 0 || warnings > 0)
        verdict.role = errors > 0 ? ROLE_ERROR : ROLE_WARNING;
    if (results->trace->window_count > 1)
        str512_append(&verdict.text, "window %u of %u: ", results->trace->window_number,
                      results->trace->window_count);
    /* "0 errors" beside a scan that has barely begun would read as a clean trace. */
    if (results->snapshot->complete || errors > 0 || warnings > 0)
        str512_append(&verdict.text, "%s  %s  ", text_counted(errors, "error").text,
                      text_counted(warnings, "warning").text);
    if (results->snapshot->complete)
        str512_append(&verdict.text, "checked");
    else
        str512_append(&verdict.text, "%s",
                      progress_text("checking", (unsigned)min_u64(
                                                    session_progress(results->session).percent, 99))
                          .text);
    return verdict;
}

static struct verdict diff_verdict(const struct results *results)
{
    const struct diff *diff = results->diff;
    static const char *const of_pairs[] = { [EQUALITY_UNKNOWN] = "too little compared",
                                            [EQUALITY_EQUAL] = "equal totals",
                                            [EQUALITY_DIFFERENT] = "different runs" };
    if (shows_pairs(results))
        return (struct verdict){
            str512_printf("%s", of_pairs[results->diff_result->comparison->thread_diff.equality]),
            ROLE_NOTE
        };
    if (!diff) {
        struct scan_progress progress = session_progress(results->session);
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

static void draw_trace_summary(const struct results *results, const struct canvas *row)
{
    const struct snapshot *snapshot = results->snapshot;
    int x = canvas_text(row, 0, 0, ROLE_BAR, " weft ");
    if (results->mode == MODE_DIFF) {
        canvas_text(row, x + 1, 0, ROLE_TITLE, "A %s  B %s",
                    short_path(diff_inputs_side_path(results->inputs, SIDE_A)),
                    short_path(diff_inputs_side_path(results->inputs, SIDE_B)));
        return;
    }
    x = canvas_text(row, x + 1, 0, ROLE_TITLE, "%s", short_path(results->trace->path));
    if (results->options->driver)
        x = canvas_text(row, x, 0, ROLE_TITLE, " by %s",
                        path_name(diff_inputs_side_path(results->options->driver, SIDE_B)));
    if (!trace_has(results->trace, CAP_TIMES)) {
        x = draw_figure(row, x, true, results->trace->format_name);
        if (snapshot->complete && snapshot->instructions != UNKNOWN)
            draw_figure(row, x, false, text_counted(snapshot->instructions, "instruction").text);
        else if (snapshot->complete)
            draw_figure(row, x, false, text_counted(snapshot->records, "record").text);
        return;
    }
    x = draw_figure(row, x, true, text_counted(snapshot->threads.count, "thread").text);
    const struct lanes *lanes = results->analysis->lanes;
    if (lanes->subject != LANES_OF_THREADS)
        x = draw_figure(
            row, x, false,
            text_counted(lanes->list.count, lanes->subject == LANES_OF_CORES ? "core" : "cpu")
                .text);
    if (!snapshot->complete)
        return;
    if (results->trace->texts.record_noun)
        x = draw_figure(row, x, false,
                        text_counted(snapshot->records, results->trace->texts.record_noun).text);
    if (snapshot->instructions != UNKNOWN)
        x = draw_figure(row, x, false, text_counted(snapshot->instructions, "instruction").text);
    if (snapshot->end_time != UNKNOWN)
        draw_figure(row, x, false, snapshot_duration_text(snapshot).text);
}

void header_draw(const struct results *results, const struct canvas *row)
{
    struct verdict verdict =
        results->mode == MODE_DIFF ? diff_verdict(results) : check_verdict(results);
    int verdict_x = row->area.width - canvas_measure(verdict.text.text) - 1;
    struct canvas left = canvas_cells(row, 0, 0, verdict_x - 2);
    draw_trace_summary(results, &left);
    canvas_text(row, verdict_x > 0 ? verdict_x : 0, 0, verdict.role, "%s", verdict.text.text);
}
