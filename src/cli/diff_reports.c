/* What `weft diff` prints for two reports. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff.h"
#include "weft/lineup.h"

struct match {
    const struct measurement *sides[2];
    struct lineup lineup;
};

struct matches {
    struct match *items;
    size_t count, capacity;
    size_t unmatched; /* measurements that one file has more than the other */
    bool is_equal;
};

static const struct lined_side *either(const struct lined_row *row)
{
    return &row->sides[row->sides[0].scope ? 0 : 1];
}

static void write_json_row(struct json *json, const struct lined_row *row, size_t report)
{
    json_begin_object(json, NULL);
    json_count(json, "report", report + 1);
    json_string(json, "event", either(row)->series->event);
    json_bool(json, "equal", lined_row_is_equal(row));
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct lined_side *own = &row->sides[side];
        if (!own->scope) {
            json_string(json, diff_side_key(side), NULL);
            continue;
        }
        json_begin_object(json, diff_side_key(side));
        json_string(json, "scope", *own->scope->label ? own->scope->label : NULL);
        json_id(json, "tid", own->scope->tid);
        json_number(json, "value", own->reading.value, own->reading.decimals);
        json_string(json, "state", reading_state_name(own->reading.state));
        json_count(json, "line", own->reading.line);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_json(const struct pairing *pairing, const struct matches *matches)
{
    struct json json = diff_begin_plain_json(pairing, matches->is_equal);
    json_begin_array(&json, "divergences");
    json_end_array(&json);
    json_count(&json, "unmatched_reports", matches->unmatched);
    json_begin_array(&json, "rows");
    for (size_t i = 0; i < matches->count; i++) {
        for (size_t k = 0; k < matches->items[i].lineup.rows.count; k++)
            write_json_row(&json, &matches->items[i].lineup.rows.items[k], i);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static struct word change_in(const struct lined_row *row)
{
    double ratio = row->sides[1].reading.value / row->sides[0].reading.value;
    if (!row->sides[0].scope || !row->sides[1].scope)
        return text_word("only in %s", row->sides[0].scope ? "A" : "B");
    if (lined_row_is_equal(row))
        return text_word("=");
    if (!isfinite(ratio))
        return text_word("differs");
    return ratio >= 2 ? text_word("x%.2f", ratio) : text_word("%+.2f%%", (ratio - 1) * 100);
}

static void print_match(const struct match *match, uint64_t most, struct printout *printout)
{
    struct grid grid = { 0 };
    grid_add_column(&grid, match->sides[0]->grouping, false);
    grid_add_column(&grid, "in B", false);
    grid_add_column(&grid, "event", false);
    grid_add_column(&grid, "A", true);
    grid_add_column(&grid, "B", true);
    grid_add_column(&grid, "change", true);
    for (size_t i = 0; i < lesser(match->lineup.rows.count, most); i++) {
        const struct lined_row *row = &match->lineup.rows.items[i];
        grid_add_row(&grid, 0);
        grid_set(&grid, i, 0, "%s", either(row)->scope->label);
        if (row->sides[1].scope && row->sides[1].scope->tid != either(row)->scope->tid)
            grid_set(&grid, i, 1, "%s", text_thread(row->sides[1].scope->tid).text);
        grid_set(&grid, i, 2, "%s", series_name(either(row)->series).text);
        for (size_t side = 0; side < 2; side++)
            grid_set(&grid, i, 3 + side, "%s",
                     row->sides[side].scope ? reading_value(&row->sides[side].reading).text : "-");
        grid_set(&grid, i, 5, "%s", change_in(row).text);
    }
    grid_print(&grid, printout);
}

static void write_text(const struct invocation *invocation, const struct pairing *pairing,
                       const struct matches *matches)
{
    for (const struct match *match = matches->items; match < matches->items + matches->count;
         match++) {
        struct printout printout = { 0 };
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
            output_line("%c  %s, line %s: %s%s%s", side == SIDE_A ? 'A' : 'B',
                        pairing_side_path(pairing, side), text_count(match->sides[side]->line).text,
                        tool_entry(match->sides[side]->tool)->name,
                        *match->sides[side]->title ? " of " : "", match->sides[side]->title);
        if (match->sides[0]->instructions.total != UNKNOWN &&
            match->sides[1]->instructions.total != UNKNOWN)
            output_line("In all, A has %s and B %s.",
                        text_counted(match->sides[0]->instructions.total, "instruction").text,
                        text_count(match->sides[1]->instructions.total).text);
        if (match->lineup.pairs_by_name)
            output_line(
                "Their tids cannot be matched, so threads are paired by name, and then in order.");
        output_newline();
        print_match(match, invocation->count, &printout);
        output_printout(invocation, &printout);
        output_newline();
    }
    if (matches->unmatched > 0)
        output_line("One file has %s more, with nothing to compare.",
                    text_counted(matches->unmatched, "report").text);
    output_line("The reports %s.", matches->is_equal ? "are equal" : "differ");
}

enum status diff_reports(const struct invocation *invocation, const struct pairing *pairing)
{
    const struct trace *traces[] = { pairing->sides[SIDE_A].trace, pairing->sides[SIDE_B].trace };
    const struct sheet *a = traces[0]->sheet;
    const struct sheet *b = traces[1]->sheet;
    size_t count = a == b ? a->measurements.count - 1
                          : (size_t)lesser(a->measurements.count, b->measurements.count);
    struct matches matches = {
        .unmatched = a == b ? 0 : a->measurements.count + b->measurements.count - 2 * count
    };
    matches.is_equal = matches.unmatched == 0;
    for (size_t i = 0; i < count; i++) {
        /* Within one file, the first is compared with each other one. */
        struct match match = { .sides = { a->measurements.items[a == b ? 0 : i],
                                          b->measurements.items[a == b ? i + 1 : i] } };
        match.lineup = lineup_of(match.sides[0], match.sides[1]);
        matches.is_equal &= match.lineup.is_equal;
        VECTOR_PUSH(&matches, match);
    }
    if (given(invocation, OPTION_JSON))
        write_json(pairing, &matches);
    else
        write_text(invocation, pairing, &matches);
    for (size_t side = 0; side < (a == b ? 1U : 2U); side++)
        output_damage(&traces[side]->findings);
    for (size_t i = 0; i < matches.count; i++)
        free(matches.items[i].lineup.rows.items);
    free(matches.items);
    return matches.is_equal ? STATUS_CLEAN : STATUS_FOUND;
}
