/* What `weft diff` prints for two reports. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff.h"
#include "weft/analysis/report_diff.h"

struct match {
    const struct measurement *sides[2];
    struct report_diff report_diff;
};

struct matches {
    struct match *items;
    size_t count, capacity;
    size_t unmatched; /* measurements that one file has more than the other */
    size_t figures, compared, one_sided;
    bool is_partial; /* a side is cut, or has lines that are not read */
    enum equality equality;
};

static const struct report_diff_side *either(const struct report_diff_row *row)
{
    return &row->sides[row->sides[0].scope ? 0 : 1];
}

/* That of one interval says nothing of their sum. */
static const char *shown_metric(const struct report_diff_side *side)
{
    return side->counter_value.interval_ns == UNKNOWN ? side->counter_value.metric : "";
}

static struct str512 verdict_of(const struct matches *matches)
{
    struct str64 share = str64_printf("%s of %s", text_count(matches->compared).text,
                                      text_counted(matches->figures, "figure").text);
    if (matches->equality == EQUALITY_DIFFERENT)
        return str512_printf("The reports differ.");
    if (matches->equality == EQUALITY_UNKNOWN && matches->is_partial)
        return str512_printf(
            "Cannot tell whether the reports are equal: no difference was found in %s, but a "
            "report is cut or not read in full. `weft check` says where.",
            share.text);
    if (matches->equality == EQUALITY_UNKNOWN)
        return str512_printf(
            "Cannot tell whether the reports are equal: too little can be compared (%s).",
            share.text);
    struct str512 verdict =
        matches->compared == matches->figures
            ? str512_printf("The reports are equal.")
            : str512_printf("The reports are equal in %s. The others have no value in either.",
                            share.text);
    if (matches->one_sided > 0)
        str512_append(&verdict, " Not compared: %s %s that only one of them has.",
                      text_count(matches->one_sided).text,
                      matches->one_sided == 1 ? "time or metric" : "times or metrics");
    return verdict;
}

static void write_json_total(struct json *json, const struct report_diff_total *total,
                             size_t report)
{
    json_begin_object(json, NULL);
    json_count(json, "report", report + 1);
    json_string(json, "name", total->key);
    json_bool(json, "equal", total->values[SIDE_A] == total->values[SIDE_B]);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        json_count(json, diff_side_key(side), total->values[side]);
    json_end_object(json);
}

static void write_json_row(struct json *json, const struct report_diff_row *row, size_t report)
{
    json_begin_object(json, NULL);
    json_count(json, "report", report + 1);
    json_string(json, "event", either(row)->counter->event);
    diff_json_equality(json, row->equality);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct report_diff_side *own = &row->sides[side];
        if (!own->scope) {
            json_string(json, diff_side_key(side), NULL);
            continue;
        }
        json_begin_object(json, diff_side_key(side));
        json_string(json, "scope", *own->scope->label ? own->scope->label : NULL);
        json_id(json, "tid", own->scope->tid);
        json_number(json, "value", own->counter_value.value, own->counter_value.decimals);
        json_string(json, "state", counter_value_state_name(own->counter_value.state));
        json_string(json, "metric", *shown_metric(own) ? shown_metric(own) : NULL);
        json_count(json, "line", own->counter_value.line);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_json(const struct diff_inputs *inputs, const struct matches *matches)
{
    struct json json = diff_begin_json(inputs, matches->equality);
    json_string(&json, "verdict", verdict_of(matches).text);
    json_begin_array(&json, "divergences");
    json_end_array(&json);
    json_count(&json, "unmatched_reports", matches->unmatched);
    json_count(&json, "figures", matches->figures);
    json_count(&json, "compared_figures", matches->compared);
    json_begin_array(&json, "totals");
    for (size_t i = 0; i < matches->count; i++) {
        for (size_t k = 0; k < matches->items[i].report_diff.total_count; k++)
            write_json_total(&json, &matches->items[i].report_diff.totals[k], i);
    }
    json_end_array(&json);
    json_begin_array(&json, "rows");
    for (size_t i = 0; i < matches->count; i++) {
        for (size_t k = 0; k < matches->items[i].report_diff.rows.count; k++)
            write_json_row(&json, &matches->items[i].report_diff.rows.items[k], i);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static struct str64 change_between(double a, double b)
{
    double ratio = b / a;
    if (!isfinite(ratio) || fabs(ratio - 1) < 0.00005)
        return str64_printf("differs");
    return ratio >= 2 ? str64_printf("x%.2f", ratio) : str64_printf("%+.2f%%", (ratio - 1) * 100);
}

static struct str64 change_in(const struct report_diff_row *row)
{
    if (!row->sides[0].scope || !row->sides[1].scope)
        return str64_printf("only in %s", row->sides[0].scope ? "A" : "B");
    if (row->equality != EQUALITY_DIFFERENT)
        return str64_printf(row->equality == EQUALITY_EQUAL ? "=" : "?");
    return change_between(row->sides[0].counter_value.value, row->sides[1].counter_value.value);
}

static void print_match(const struct match *match, uint64_t most, struct text_block *text_block)
{
    struct grid grid = { 0 };
    grid_add_column(&grid, match->sides[0]->grouping, false);
    grid_add_column(&grid, "in B", false);
    grid_add_column(&grid, "event", false);
    grid_add_column(&grid, "A", true);
    grid_add_column(&grid, "B", true);
    grid_add_column(&grid, "change", true);
    grid_add_column(&grid, "metric", false);
    for (size_t i = 0; i < min_u64(match->report_diff.rows.count, most); i++) {
        const struct report_diff_row *row = &match->report_diff.rows.items[i];
        grid_add_row(&grid, 0);
        grid_set(&grid, i, 0, "%s", either(row)->scope->label);
        if (row->sides[1].scope && row->sides[1].scope->tid != either(row)->scope->tid)
            grid_set(&grid, i, 1, "%s", text_thread(row->sides[1].scope->tid).text);
        grid_set(&grid, i, 2, "%s", counter_name(either(row)->counter).text);
        for (size_t side = 0; side < 2; side++)
            grid_set(&grid, i, 3 + side, "%s",
                     row->sides[side].scope
                         ? counter_value_number(&row->sides[side].counter_value).text
                         : "-");
        grid_set(&grid, i, 5, "%s", change_in(row).text);
        if (row->differs_in_metric)
            grid_set(&grid, i, 6, "%s -> %s", row->sides[0].counter_value.metric,
                     row->sides[1].counter_value.metric);
    }
    for (size_t i = 0; i < match->report_diff.total_count; i++) {
        const struct report_diff_total *total = &match->report_diff.totals[i];
        size_t row = grid_add_row(&grid, 0);
        grid_set(&grid, row, 2, "%s", total->name);
        for (size_t side = 0; side < 2; side++)
            grid_set(&grid, row, 3 + side, "%s",
                     (total->is_time ? text_duration : text_count)(total->values[side]).text);
        grid_set(&grid, row, 5, "%s",
                 total->values[0] == total->values[1]
                     ? "="
                     : change_between((double)total->values[0], (double)total->values[1]).text);
    }
    grid_print(&grid, text_block);
}

static void write_text(const struct invocation *invocation, const struct diff_inputs *inputs,
                       const struct matches *matches)
{
    for (const struct match *match = matches->items; match < matches->items + matches->count;
         match++) {
        struct text_block text_block = { 0 };
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
            output_line("%c  %s, line %s: %s%s%s", side == SIDE_A ? 'A' : 'B',
                        diff_inputs_side_path(inputs, side),
                        text_count(match->sides[side]->line).text,
                        tool_entry(match->sides[side]->tool)->name,
                        *match->sides[side]->title ? " of " : "", match->sides[side]->title);
        if (match->sides[0]->instructions.total != UNKNOWN &&
            match->sides[1]->instructions.total != UNKNOWN)
            output_line("In all, A has %s and B %s.",
                        text_counted(match->sides[0]->instructions.total, "instruction").text,
                        text_count(match->sides[1]->instructions.total).text);
        if (match->report_diff.pairs_by_name)
            output_line(
                "Their tids cannot be matched, so threads are paired by name, and then in order.");
        output_newline();
        print_match(match, invocation->count, &text_block);
        output_text_block(invocation, &text_block);
        output_newline();
    }
    if (matches->unmatched > 0)
        output_line("One file has %s more, with nothing to compare.",
                    text_counted(matches->unmatched, "report").text);
    output_line("%s", verdict_of(matches).text);
}

/* True if something may be missing from any of its reports. */
static bool has_lost_lines(const struct trace *trace)
{
    for (size_t i = 0; i < trace->findings.count; i++) {
        enum check check = trace->findings.items[i].check;
        if (check_is_damage(check) || check == CHECK_UNREAD_LINES)
            return true;
    }
    return false;
}

static bool is_cut(const struct trace *trace)
{
    for (size_t i = 0; i < trace->findings.count; i++) {
        if (trace->findings.items[i].check == CHECK_CUT_REPORT)
            return true;
    }
    return false;
}

static bool are_alike(const struct measurement *a, const struct measurement *b)
{
    return a->tool == b->tool && strcmp(a->grouping, b->grouping) == 0;
}

/* Within one file, each report is compared with the first like it. If no two are alike, each is
 * compared with the first. */
static void pair_within(const struct report *report, struct matches *matches)
{
    struct measurement *const *items = report->measurements.items;
    for (size_t i = 1; i < report->measurements.count; i++) {
        size_t first = 0;
        while (!are_alike(items[first], items[i]))
            first++;
        if (first < i)
            VECTOR_PUSH(matches, (struct match){ .sides = { items[first], items[i] } });
    }
    for (size_t i = matches->count > 0 ? SIZE_MAX : 1; i < report->measurements.count; i++)
        VECTOR_PUSH(matches, (struct match){ .sides = { items[0], items[i] } });
}

/* Reports that are alike are paired in order, and then the others. */
static void pair_across(const struct report *a, const struct report *b, struct matches *matches)
{
    size_t count = b->measurements.count;
    bool *is_paired[] = { memory_zeroed(a->measurements.count, sizeof(bool)),
                          memory_zeroed(count, sizeof(bool)) };
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < a->measurements.count; i++) {
            const struct measurement *own = a->measurements.items[i];
            for (size_t k = 0; k < count && !is_paired[SIDE_A][i]; k++) {
                if (is_paired[SIDE_B][k] ||
                    (pass == 0 && !are_alike(own, b->measurements.items[k])))
                    continue;
                is_paired[SIDE_A][i] = is_paired[SIDE_B][k] = true;
                VECTOR_PUSH(matches, (struct match){ .sides = { own, b->measurements.items[k] } });
            }
        }
    }
    matches->unmatched = a->measurements.count + count - 2 * matches->count;
    free(is_paired[SIDE_A]);
    free(is_paired[SIDE_B]);
}

static void compare(const struct trace *const *traces, struct matches *matches)
{
    bool has_lost[] = { has_lost_lines(traces[SIDE_A]), has_lost_lines(traces[SIDE_B]) };
    enum side shorter =
        traces[SIDE_A]->report->measurements.count < traces[SIDE_B]->report->measurements.count
            ? SIDE_A
            : SIDE_B;
    bool differs = matches->unmatched > 0 && !has_lost[shorter] && !is_cut(traces[shorter]);
    matches->is_partial =
        has_lost[SIDE_A] || has_lost[SIDE_B] || is_cut(traces[SIDE_A]) || is_cut(traces[SIDE_B]);
    matches->equality = matches->is_partial ? EQUALITY_UNKNOWN : EQUALITY_EQUAL;
    for (size_t i = 0; i < matches->count; i++) {
        struct match *match = &matches->items[i];
        const bool is_partial[] = { has_lost[SIDE_A] || match->sides[SIDE_A]->is_cut,
                                    has_lost[SIDE_B] || match->sides[SIDE_B]->is_cut };
        match->report_diff = report_diff_of(match->sides[SIDE_A], match->sides[SIDE_B], is_partial);
        matches->figures += match->report_diff.figures;
        matches->compared += match->report_diff.compared;
        matches->one_sided += match->report_diff.one_sided;
        differs |= match->report_diff.equality == EQUALITY_DIFFERENT;
        if (match->report_diff.equality == EQUALITY_UNKNOWN)
            matches->equality = EQUALITY_UNKNOWN;
    }
    if (differs)
        matches->equality = EQUALITY_DIFFERENT;
}

enum status diff_reports(const struct invocation *invocation, const struct diff_inputs *inputs)
{
    const struct trace *traces[] = { inputs->sides[SIDE_A].trace, inputs->sides[SIDE_B].trace };
    const struct report *a = traces[0]->report;
    const struct report *b = traces[1]->report;
    struct matches matches = { 0 };
    if (a == b)
        pair_within(a, &matches);
    else
        pair_across(a, b, &matches);
    compare(traces, &matches);
    if (given(invocation, OPTION_JSON))
        write_json(inputs, &matches);
    else
        write_text(invocation, inputs, &matches);
    for (size_t side = 0; side < (a == b ? 1U : 2U); side++)
        output_damage(&traces[side]->findings);
    for (size_t i = 0; i < matches.count; i++)
        free(matches.items[i].report_diff.rows.items);
    free(matches.items);
    return diff_status(matches.equality);
}
