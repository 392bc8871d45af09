#include "diff.h"

#include <stdlib.h>

enum {
    DEFAULT_COUNT = 50
};

struct json diff_begin_json(const struct pairing *pairing, enum equality equality)
{
    struct json json = output_json();
    diff_json_equality(&json, equality);
    json_bool(&json, "same_run", false);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        json_begin_object(&json, diff_side_key(side));
        json_string(&json, "path", pairing_side_path(pairing, side));
        json_end_object(&json);
    }
    json_count(&json, "displaced_instructions", UNKNOWN);
    json_count(&json, "foreign_markers", UNKNOWN);
    json_count(&json, "predicted_foreign_markers", UNKNOWN);
    return json;
}

static void write_json_divergence(struct json *json, const struct diff *diff,
                                  const struct divergence *divergence)
{
    json_begin_object(json, NULL);
    json_string(json, "kind", divergence_kind_id(divergence->kind));
    json_string(json, "cause", cause_id(divergence->cause));
    json_string(json, "fault", fault_id(divergence->fault));
    json_bool(json, "benign", divergence->benign);
    json_string(json, "message", divergence_message(diff, divergence).text);
    json_id(json, "tid", divergence->tid);
    json_count(json, "instruction", divergence->instruction);
    json_count(json, "length", divergence->length);
    json_id(json, "cpu_a", divergence->cpus[SIDE_A]);
    json_id(json, "cpu_b", divergence->cpus[SIDE_B]);
    output_json_place(json, diff->recording.survey, &divergence->place);
    struct accounts accounts = diff_accounts_of(diff, divergence);
    json_begin_object(json, "accounts");
    json_id(json, "markers", accounts.markers);
    json_id(json, "serial_file", accounts.serial_file);
    json_id(json, "schedule_file", accounts.schedule_file);
    json_id(json, "predicted", accounts.predicted);
    json_id(json, "replay", accounts.replay);
    json_id(json, "replay_a", accounts.replay_a);
    json_end_object(json);
    json_end_object(json);
}

static void write_json_subtotals(struct json *json, const struct subtotals *subtotals)
{
    static const char *const keys[GROUPING_COUNT][2] = { { "by_cause", "cause" },
                                                         { "by_thread", "tid" },
                                                         { "by_cpu", "cpu" } };
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        json_begin_array(json, keys[grouping][0]);
        for (size_t i = 0; i < subtotals->count; i++) {
            const struct subtotal *subtotal = &subtotals->items[i];
            if (subtotal->grouping != grouping || subtotal->divergences == 0)
                continue;
            json_begin_object(json, NULL);
            if (grouping == GROUP_BY_CAUSE)
                json_string(json, keys[grouping][1], cause_id((enum cause)subtotal->id));
            else
                json_id(json, keys[grouping][1], subtotal->id);
            json_count(json, "divergences", subtotal->divergences);
            json_count(json, "instructions", subtotal->instructions);
            json_end_object(json);
        }
        json_end_array(json);
    }
}

static void write_json_side(struct json *json, const struct pairing *pairing,
                            const struct comparison *comparison, enum side side)
{
    const struct schedule *schedule = comparison->diff->sides[side];
    json_begin_object(json, side == SIDE_A ? "a" : "b");
    json_string(json, "path", pairing_side_path(pairing, side));
    json_string(json, "account", schedule->name);
    json_count(json, "unread_lines", comparison->unread_lines[side]);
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
    diff_json_equality(&json, diff_equality(diff));
    json_string(&json, "verdict", diff_equality_text(diff).text);
    json_string(&json, "trace", pairing->recording->path);
    json_bool(&json, "same_run", true);
    json_bool(&json, "compared", diff->compared_instructions > 0);
    json_count(&json, "compared_instructions", diff->compared_instructions);
    json_number(&json, "compared_percent", diff_compared_percent(diff), 1);
    write_json_side(&json, pairing, comparison, SIDE_A);
    write_json_side(&json, pairing, comparison, SIDE_B);
    json_bool(&json, "damaged", comparison_is_damaged(comparison));
    json_count(&json, "displaced_instructions", diff->displaced_instructions);
    json_count(&json, "benign_instructions", diff->benign_instructions);
    json_count(&json, "uncompared_instructions", diff->uncompared_instructions);
    json_count(&json, "missing_instructions", diff->instructions[DIVERGENCE_MISSING]);
    json_count(&json, "extra_instructions", diff->instructions[DIVERGENCE_EXTRA]);
    json_count(&json, "reordered_instructions", diff->instructions[DIVERGENCE_ORDER]);
    json_count(&json, "foreign_markers", diff->foreign_markers);
    json_count(&json, "predicted_foreign_markers", comparison->predicted_foreign_markers);
    write_json_subtotals(&json, &comparison->subtotals);
    json_begin_array(&json, "divergences");
    for (uint64_t i = 0; i < lesser(table_count(diff->divergences), invocation->count); i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        write_json_divergence(&json, diff, &divergence);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void write_side(const struct invocation *invocation, const struct pairing *pairing,
                       const struct comparison *comparison, enum side side)
{
    const struct schedule *schedule = comparison->diff->sides[side];
    uint64_t unread = comparison->unread_lines[side];
    output_text(invocation, STYLE_HEADING, "%c", side == SIDE_A ? 'A' : 'B');
    output_line("  %s: %s", pairing_side_path(pairing, side), schedule->name);
    if (unread != UNKNOWN && unread > 0)
        output_line("   %s of other kinds, skipped", text_counted(unread, "line").text);
    if (schedule->mapping.count == 0)
        return;
    char *mapping = schedule_mapping_text(schedule);
    output_line("   %s", mapping);
    free(mapping);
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

static bool is_simulated(const struct schedule *schedule)
{
    return schedule->account == ACCOUNT_REPLAY && !schedule->as_traced;
}

static void write_totals(const struct invocation *invocation, const struct comparison *comparison)
{
    const struct diff *diff = comparison->diff;
    output_text(invocation, diff_equality(diff) == EQUALITY_EQUAL ? STYLE_GOOD : STYLE_WARNING,
                "%s", diff_equality_text(diff).text);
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
        output_line("  %s not compared: a side skips them or does not say where they ran, or two "
                    "files have their tid",
                    text_counted(diff->uncompared_instructions, "instruction").text);
    if (diff->foreign_markers != UNKNOWN)
        output_line("  %s%s", text_counted(diff->foreign_markers, "foreign marker").text,
                    by_cause(diff->by_cause[DIVERGENCE_FOREIGN_MARKER]).text);
    if (comparison->predicted_foreign_markers != UNKNOWN &&
        !(is_simulated(diff->sides[SIDE_A]) && is_simulated(diff->sides[SIDE_B])))
        output_line("  %s predicted for a replay of cpu_schedule%s",
                    text_counted(comparison->predicted_foreign_markers, "foreign marker").text,
                    by_cause(comparison->predicted_by_cause).text);
}

static void write_stops(const struct invocation *invocation, const struct diff *diff)
{
    const struct survey *survey = diff->recording.survey;
    uint64_t total = diff->stop_count;
    uint64_t shown =
        lesser(total, given(invocation, OPTION_COUNT) ? invocation->count : DEFAULT_COUNT);
    bool explained[CAUSE_COUNT] = { false };
    bool blamed[FAULT_COUNT] = { false };
    output_newline();
    for (uint64_t i = 0; i < shown; i++) {
        struct divergence stop = divergence_at(diff->stops, i);
        struct word position = position_text(survey->trace, &stop.place);
        output_text(invocation, STYLE_WARNING, "%s", divergence_kind_id(stop.kind));
        output_text(invocation, STYLE_HEADING, " %s", cause_id(stop.cause));
        if (*position.text)
            output_text(invocation, STYLE_PLAIN, "  at %s, %s", position.text,
                        survey_time_text(survey, stop.place.time).text);
        if (stop.count > 1)
            output_text(invocation, STYLE_PLAIN, "  (the first of %s)",
                        text_count(stop.count).text);
        output_newline();
        output_line("    %s", divergence_message(diff, &stop).text);
        struct sentence accounts = accounts_text(diff_accounts_of(diff, &stop));
        bool has_culprit = stop.fault != FAULT_UNKNOWN && stop.fault != FAULT_NOBODY;
        if (has_culprit)
            output_line("    %s%sat fault: %s", accounts.text, *accounts.text ? "; " : "",
                        fault_id(stop.fault));
        explained[stop.cause] = stop.fault != FAULT_NOBODY || explained[stop.cause];
        blamed[stop.fault] = true;
    }
    if (shown < total)
        output_line("and %s more; -n COUNT or --json lists them", text_count(total - shown).text);
    output_newline();
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (explained[cause])
            output_line("%s: %s", cause_id(cause), cause_explanation(cause));
    }
    for (enum fault fault = FAULT_UNKNOWN + 1; fault < FAULT_COUNT; fault++) {
        if (blamed[fault])
            output_line("at fault, %s: %s", fault_id(fault), fault_explanation(fault));
    }
}

static void write_text(const struct invocation *invocation, const struct pairing *pairing,
                       const struct comparison *comparison)
{
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        write_side(invocation, pairing, comparison, side);
    if (pairing->recording->sharding == BY_CORE)
        output_line("No recorded trace was found; --trace names it, and tells who is at fault.");
    output_newline();
    write_totals(invocation, comparison);
    if (diff_equality(comparison->diff) == EQUALITY_DIFFERENT)
        write_stops(invocation, comparison->diff);
}

static enum status report(const struct invocation *invocation, const struct pairing *pairing,
                          struct error *error)
{
    struct subject subject = subject_open(pairing->recording, &invocation->workspace);
    subject.depth = SURVEY_TOTALS;
    subject_complete(&subject, &invocation->workspace);
    struct schedule *markers = schedule_from_markers(subject.survey);
    struct comparison *comparison =
        comparison_run(pairing, (struct recording){ subject.survey, markers, NULL },
                       &invocation->workspace, error);
    enum status status = STATUS_TROUBLE;
    if (comparison) {
        if (!comparison->diff)
            diff_write_pairs(invocation, pairing, comparison);
        else if (given(invocation, OPTION_JSON))
            write_json(invocation, pairing, comparison);
        else
            write_text(invocation, pairing, comparison);
        output_damage(&comparison->damage);
        if (comparison->diff)
            output_damage(&comparison->caveats);
        if (comparison->diff && comparison->diff->compared_instructions == 0 &&
            invocation->pattern && comparison->diff->foreign_markers == UNKNOWN)
            output_complaint("nothing was compared: to place a run, --pattern needs a group "
                             "(?<instruction>...), or (?<time>...) with the trace's timestamps");
        status = diff_status(comparison->diff ? diff_equality(comparison->diff)
                                              : comparison->pairs.equality);
    }
    comparison_free(comparison);
    schedule_free(markers);
    subject_close(&subject);
    return status;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    struct pairing pairing;
    struct pairing_hints hints = { invocation->trace_path, invocation->pattern };
    if (!pairing_open(&pairing, invocation->paths[0], invocation->paths[1], hints, error))
        return STATUS_TROUBLE;
    uint64_t streams = 0;
    for (size_t i = 0; i < LENGTH(pairing.owned); i++)
        streams += pairing.owned[i] ? pairing.owned[i]->streams.count : 0;
    make_room_for(invocation, pairing.recording, streams);
    struct explorer_options options = { .trace = pairing.recording, .pairing = &pairing };
    enum status status;
    /* This stands if the status is trouble because there is no verdict; a failure replaces it. */
    error_set(error, "%s and %s: too little could be compared to call them equal",
              pairing_side_path(&pairing, SIDE_A), pairing_side_path(&pairing, SIDE_B));
    if (trace_is_flat(pairing.recording))
        status = (trace_is_report(pairing.recording) ? diff_reports : diff_addresses)(invocation,
                                                                                      &pairing);
    else
        status = is_interactive(invocation) ? explore(invocation, options, error)
                                            : report(invocation, &pairing, error);
    pairing_close(&pairing);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .operands = "A [B]",
    .summary = "where two schedules, Pin traces or reports differ",
    .example = "weft diff samples/pool8/trace samples/pool8/replay",
    .options = OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_COUNT),
    .most_paths = 2,
    .run = run,
};
