/* `weft explain`: why the counts in reports and traces disagree. */
#include "weft/analysis/explain.h"

#include <stdlib.h>
#include <string.h>

#include "output.h"

enum {
    TEXT_COLUMNS = 100
};

static void write_json(const struct explanation *explanation)
{
    struct json json = output_json();
    json_begin_array(&json, "accounts");
    for (size_t i = 0; i < explanation->inputs.count; i++) {
        json_begin_object(&json, NULL);
        json_string(&json, "path", explanation->inputs.items[i].path);
        output_json_measurement(&json, explanation->inputs.items[i].measurement);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "caveats");
    for (size_t i = 0; i < explanation->caveats.count; i++)
        json_string(&json, NULL, explanation->caveats.items[i].text);
    json_end_array(&json);
    json_count(&json, "unasked", explanation->omitted);
    json_begin_array(&json, "conclusions");
    for (size_t i = 0; i < explanation->discrepancies.count; i++) {
        const struct discrepancy *discrepancy = &explanation->discrepancies.items[i];
        for (size_t k = 0; k < discrepancy->conclusions.count; k++) {
            const struct conclusion *conclusion = &discrepancy->conclusions.items[k];
            json_begin_object(&json, NULL);
            json_string(&json, "question", discrepancy->text.text);
            json_string(&json, "topic", discrepancy->topic);
            json_string(&json, "cause", conclusion->cause);
            json_string(&json, "verdict", verdict_name(conclusion->verdict));
            json_id(&json, "tid", discrepancy->tid);
            json_string(&json, "evidence", conclusion->evidence.text);
            json_string(&json, "next_step", conclusion->next_step);
            json_end_object(&json);
        }
    }
    json_end_array(&json);
    json_end_object(&json);
}

/* Returns the last blank at which a text can be broken to fit in `room` cells; NULL if the whole
 * text fits, or no such part does. */
static const char *find_break(const char *text, size_t room)
{
    const char *blank = NULL;
    for (size_t cells = 0; *text;) {
        blank = *text == ' ' ? text : blank;
        const char *start = text;
        text_next_character(&text);
        cells += text_cells(str64_printf("%.*s", (int)(text - start), start).text);
        if (cells > room)
            return blank;
    }
    return NULL;
}

/* Prints a paragraph with a hanging indent. The first line is already `indent` wide. */
static void write_wrapped(const struct invocation *invocation, enum style style, int indent,
                          const char *text)
{
    do {
        const char *blank = find_break(text, (size_t)(TEXT_COLUMNS - indent));
        size_t length = blank ? (size_t)(blank - text) : strlen(text);
        output_styled_line(invocation, style, "%.*s", (int)length, text);
        text += length + (blank != NULL);
        output_text(invocation, STYLE_PLAIN, "%*s", *text ? indent : 0, "");
    } while (*text);
}

static void write_conclusion(const struct invocation *invocation,
                             const struct conclusion *conclusion)
{
    enum {
        INDENT = 36
    };
    static const enum style styles[VERDICT_COUNT] = { STYLE_ERROR, STYLE_WARNING, STYLE_GOOD };
    output_text(invocation, styles[conclusion->verdict], "  %-12s",
                verdict_name(conclusion->verdict));
    output_text(invocation, STYLE_PLAIN, " %-21s", conclusion->cause);
    write_wrapped(invocation, STYLE_PLAIN, INDENT, conclusion->evidence.text);
    if (conclusion->verdict == VERDICT_CANNOT_TELL)
        output_styled_line(invocation, STYLE_NOTE, "%*s$ %s", INDENT, "", conclusion->next_step);
}

static void write_text(const struct invocation *invocation, const struct explanation *explanation)
{
    struct text_block inputs = { 0 };
    explanation_print_inputs(explanation, &inputs);
    output_text_block(invocation, &inputs);
    for (size_t i = 0; i < explanation->caveats.count; i++) {
        output_newline();
        write_wrapped(invocation, STYLE_PLAIN, 0, explanation->caveats.items[i].text);
    }
    for (size_t i = 0; i < explanation->discrepancies.count; i++) {
        const struct discrepancy *discrepancy = &explanation->discrepancies.items[i];
        output_newline();
        write_wrapped(invocation, STYLE_HEADING, 0, discrepancy->text.text);
        for (size_t k = 0; k < VERDICT_COUNT * discrepancy->conclusions.count; k++) {
            const struct conclusion *conclusion =
                &discrepancy->conclusions.items[k % discrepancy->conclusions.count];
            if (conclusion->verdict == k / discrepancy->conclusions.count)
                write_conclusion(invocation, conclusion);
        }
    }
    if (explanation->omitted > 0 || explanation->discrepancies.count == 0)
        output_newline();
    if (explanation->omitted > 0)
        output_line("Left out: %s like these.",
                    text_counted(explanation->omitted, "more question").text);
    if (explanation->discrepancies.count == 0)
        write_wrapped(invocation, STYLE_PLAIN, 0,
                      "weft finds nothing to explain in these files. It can explain why Pin or a "
                      "drmemtrace counts other instructions than perf stat or VTune, why VTune "
                      "lacks a thread, and why perf stat did not count an event.");
}

static bool add_input(struct invocation *invocation, const struct trace *trace,
                      struct explanation *explanation, struct error *error)
{
    if (trace_has(trace, CAP_RUN_RECORDS))
        return error_set(error,
                         "%s: a %s has no counts to explain; name its trace, or see weft diff",
                         trace->path, trace->format_name);
    if (trace_has(trace, CAP_COUNTERS)) {
        explanation_add_report(explanation, trace->path, trace->report);
        output_damage(&trace->findings);
        return true;
    }
    struct loaded_trace loaded = scan_trace(invocation, trace, SNAPSHOT_TOTALS);
    explanation_add_snapshot(explanation, trace->path, loaded.snapshot);
    output_damage(&loaded.snapshot->findings);
    loaded_trace_close(&loaded);
    return true;
}

static enum exit_status run(struct invocation *invocation, struct error *error)
{
    struct explanation explanation = { 0 };
    VECTOR(struct trace *) traces = { 0 };
    bool is_read = true;
    for (size_t i = 0; i < invocation->path_count && is_read; i++) {
        VECTOR_PUSH(&traces, open_path(invocation, invocation->paths[i], error));
        is_read = traces.items[i] && add_input(invocation, traces.items[i], &explanation, error);
    }
    if (is_read) {
        explanation_conclude(&explanation);
        if (given(invocation, OPTION_JSON))
            write_json(&explanation);
        else
            write_text(invocation, &explanation);
    }
    explanation_clear(&explanation);
    for (size_t i = 0; i < traces.count; i++)
        trace_close(traces.items[i]);
    free((void *)traces.items);
    return is_read ? STATUS_CLEAN : STATUS_TROUBLE;
}

const struct command command_explain = {
    .name = "explain",
    .operands = "FILE...",
    .summary = "why the counts of Pin, VTune, perf and traces disagree",
    .example = "weft explain samples/puzzles/missing-thread/*",
    .max_paths = 64,
    .run = run,
};
