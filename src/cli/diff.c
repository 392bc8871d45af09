#include "output.h"

enum {
    DEFAULT_COUNT = 50
};

static void write_json_divergence(struct json *json, const struct diff *diff,
                                  const struct divergence *divergence)
{
    json_begin_object(json, NULL);
    json_string(json, "kind", divergence_kind_id(divergence->kind));
    json_string(json, "cause", cause_id(divergence->cause));
    json_bool(json, "benign", divergence->benign);
    json_string(json, "message", divergence_message(diff, divergence).text);
    json_id(json, "tid", divergence->tid);
    json_count(json, "instruction", divergence->instruction);
    json_count(json, "length", divergence->length);
    json_id(json, "cpu_a", divergence->cpus[SIDE_A]);
    json_id(json, "cpu_b", divergence->cpus[SIDE_B]);
    output_json_place(json, diff->recording.survey, &divergence->place);
    json_end_object(json);
}

static void write_json_side(struct json *json, const char *key, const char *path,
                            const struct schedule *schedule)
{
    json_begin_object(json, key);
    json_string(json, "path", path);
    json_string(json, "account", schedule->name);
    json_begin_array(json, "mapping");
    for (size_t i = 0; i < schedule->mapping.count; i++) {
        json_begin_object(json, NULL);
        json_id(json, "stream", schedule->mapping.items[i].core);
        json_id(json, "cpu", schedule->mapping.items[i].cpu);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_json(const struct invocation *invocation, const struct pairing *pairing,
                       const struct comparison *comparison)
{
    const struct diff *diff = comparison->diff;
    struct json json = output_json();
    json_bool(&json, "equal", diff_is_equal(diff));
    json_string(&json, "trace", pairing->recording->path);
    write_json_side(&json, "a", pairing_side_path(pairing, SIDE_A), diff->sides[SIDE_A]);
    write_json_side(&json, "b", pairing_side_path(pairing, SIDE_B), diff->sides[SIDE_B]);
    json_bool(&json, "damaged", comparison->damage.count > 0);
    json_count(&json, "displaced_instructions", diff->displaced_instructions);
    json_count(&json, "benign_instructions", diff->benign_instructions);
    json_count(&json, "uncompared_instructions", diff->uncompared_instructions);
    json_count(&json, "missing_instructions", diff->instructions[DIVERGENCE_MISSING]);
    json_count(&json, "extra_instructions", diff->instructions[DIVERGENCE_EXTRA]);
    json_count(&json, "reordered_instructions", diff->instructions[DIVERGENCE_ORDER]);
    json_count(&json, "foreign_markers", diff->foreign_markers);
    json_count(&json, "predicted_foreign_markers", comparison->predicted_foreign_markers);
    json_begin_array(&json, "divergences");
    for (uint64_t i = 0; i < lesser(table_count(diff->divergences), invocation->count); i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        write_json_divergence(&json, diff, &divergence);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void write_side(const struct invocation *invocation, const struct pairing *pairing,
                       const struct diff *diff, enum side side)
{
    const struct schedule *schedule = diff->sides[side];
    output_text(invocation, STYLE_HEADING, "%c", side == SIDE_A ? 'A' : 'B');
    output_line("  %s: %s", pairing_side_path(pairing, side), schedule->name);
    if (schedule->mapping.count == 0)
        return;
    output_text(invocation, STYLE_PLAIN, "   %s, so stream=cpu is",
                schedule->as_traced ? "as traced" : "not as traced");
    for (size_t i = 0; i < schedule->mapping.count; i++)
        output_text(invocation, STYLE_PLAIN, " %s=%s",
                    text_id(schedule->mapping.items[i].core).text,
                    text_id(schedule->mapping.items[i].cpu).text);
    output_newline();
}

/* ": 8 boundary-shift, 1 lost-return". */
static struct sentence by_cause(const uint64_t *counts)
{
    struct sentence list = { "" };
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (counts[cause] > 0)
            text_append(&list, "%s %s %s", *list.text ? "," : ":", text_count(counts[cause]).text,
                        cause_id(cause));
    }
    return list;
}

static void write_totals(const struct invocation *invocation, const struct comparison *comparison)
{
    const struct diff *diff = comparison->diff;
    output_text(invocation, diff_is_equal(diff) ? STYLE_GOOD : STYLE_WARNING, "The schedules %s%s.",
                diff_is_equal(diff) ? "are equal" : "differ",
                comparison->damage.count > 0 ? ", as far as they can be read" : "");
    output_newline();
    struct sentence benign = { "" };
    if (diff->benign_instructions > 0)
        benign = text_sentence(", of which %s by the benign shift at a switch",
                               text_count(diff->benign_instructions).text);
    output_line("  %s%s", text_counted(diff->displaced_instructions, "displaced instruction").text,
                benign.text);
    static const char *const totals[DIVERGENCE_KINDS] = {
        [DIVERGENCE_ORDER] = "that B runs ahead of their turn",
        [DIVERGENCE_MISSING] = "missing from B",
        [DIVERGENCE_EXTRA] = "extra in B",
    };
    for (enum divergence_kind kind = DIVERGENCE_ORDER; kind < DIVERGENCE_KINDS; kind++) {
        if (diff->instructions[kind] > 0)
            output_line("  %s %s", text_counted(diff->instructions[kind], "instruction").text,
                        totals[kind]);
    }
    if (diff->uncompared_instructions > 0)
        output_line("  %s not compared: their cpu is unknown, or two files have their tid",
                    text_counted(diff->uncompared_instructions, "instruction").text);
    if (diff->foreign_markers != UNKNOWN)
        output_line("  %s%s", text_counted(diff->foreign_markers, "foreign marker").text,
                    by_cause(diff->by_cause[DIVERGENCE_FOREIGN_MARKER]).text);
    if (comparison->predicted_foreign_markers != UNKNOWN)
        output_line("  %s predicted for a replay of cpu_schedule%s",
                    text_counted(comparison->predicted_foreign_markers, "foreign marker").text,
                    by_cause(comparison->predicted_by_cause).text);
}

static void write_stops(const struct invocation *invocation, const struct diff *diff)
{
    const struct survey *survey = diff->recording.survey;
    uint64_t total = table_count(diff->stops);
    uint64_t shown =
        lesser(total, given(invocation, OPTION_COUNT) ? invocation->count : DEFAULT_COUNT);
    bool explained[CAUSE_COUNT] = { false };
    output_newline();
    for (uint64_t i = 0; i < shown; i++) {
        struct divergence stop = divergence_at(diff->stops, i);
        struct word position = position_text(survey->trace, &stop.place);
        output_text(invocation, STYLE_WARNING, "%s", divergence_kind_id(stop.kind));
        output_text(invocation, STYLE_HEADING, " %s", cause_id(stop.cause));
        if (*position.text)
            output_text(invocation, STYLE_PLAIN, "  at %s, %s", position.text,
                        output_time(survey, stop.place.time).text);
        if (stop.count > 1)
            output_text(invocation, STYLE_PLAIN, "  (the first of %s)",
                        text_count(stop.count).text);
        output_newline();
        output_line("    %s", divergence_message(diff, &stop).text);
        explained[stop.cause] = true;
    }
    if (shown < total)
        output_line("and %s more; -n COUNT or --json lists them", text_count(total - shown).text);
    output_newline();
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (explained[cause])
            output_line("%s: %s", cause_id(cause), cause_explanation(cause));
    }
}

static void write_text(const struct invocation *invocation, const struct pairing *pairing,
                       const struct comparison *comparison)
{
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        write_side(invocation, pairing, comparison->diff, side);
    output_newline();
    write_totals(invocation, comparison);
    if (!diff_is_equal(comparison->diff))
        write_stops(invocation, comparison->diff);
}

static enum status report(const struct invocation *invocation, const struct pairing *pairing,
                          struct error *error)
{
    struct subject subject = subject_open(pairing->recording, &invocation->workspace);
    subject_complete(&subject, &invocation->workspace);
    struct schedule *markers = schedule_from_markers(subject.survey);
    struct comparison *comparison = comparison_run(
        pairing, (struct recording){ subject.survey, markers }, &invocation->workspace, error);
    enum status status = STATUS_TROUBLE;
    if (comparison) {
        if (given(invocation, OPTION_JSON))
            write_json(invocation, pairing, comparison);
        else
            write_text(invocation, pairing, comparison);
        output_damage(&comparison->damage);
        status = diff_is_equal(comparison->diff) ? STATUS_CLEAN : STATUS_FOUND;
    }
    comparison_free(comparison);
    schedule_free(markers);
    subject_close(&subject);
    return status;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    struct pairing pairing;
    if (!pairing_open(&pairing, invocation->paths[0], invocation->paths[1], invocation->trace_path,
                      error))
        return STATUS_TROUBLE;
    struct explorer_options options = { .trace = pairing.recording, .pairing = &pairing };
    enum status status = is_interactive(invocation) ? explore(invocation, options, error)
                                                    : report(invocation, &pairing, error);
    pairing_close(&pairing);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .operands = "A [B]",
    .summary = "where two schedules diverge; on a terminal, in diff mode",
    .example = "weft diff samples/pool8/trace samples/pool8/replay",
    .options = OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_COUNT),
    .most_paths = 2,
    .run = run,
};
