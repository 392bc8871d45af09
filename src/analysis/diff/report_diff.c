/* Pairs the measurements of two reports, and sums up their differences. */
#include "weft/analysis/report_diff.h"

#include <stdlib.h>
#include <string.h>

static bool are_alike(const struct measurement *a, const struct measurement *b)
{
    return a->tool == b->tool && strcmp(a->grouping, b->grouping) == 0;
}

/* Pairs each measurement of one file with the first similar one, or else with the very first. */
static void pair_within(const struct report *report, struct report_diff *diff)
{
    struct measurement *const *items = report->measurements.items;
    for (size_t i = 1; i < report->measurements.count; i++) {
        size_t first = 0;
        while (!are_alike(items[first], items[i]))
            first++;
        if (first < i)
            VECTOR_PUSH(&diff->pairs,
                        (struct measurement_diff){ .sides = { items[first], items[i] } });
    }
    for (size_t i = diff->pairs.count > 0 ? SIZE_MAX : 1; i < report->measurements.count; i++)
        VECTOR_PUSH(&diff->pairs, (struct measurement_diff){ .sides = { items[0], items[i] } });
}

/* Pairs similar measurements in order, and then the remaining ones. */
static void pair_across(const struct report *a, const struct report *b, struct report_diff *diff)
{
    size_t count = b->measurements.count;
    bool *is_paired[] = { memory_zeroed(a->measurements.count, sizeof(bool)),
                          memory_zeroed(count, sizeof(bool)) };
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < a->measurements.count; i++) {
            const struct measurement *own = a->measurements.items[i];
            for (size_t k = 0; k < count && !is_paired[0][i]; k++) {
                if (is_paired[1][k] || (pass == 0 && !are_alike(own, b->measurements.items[k])))
                    continue;
                is_paired[0][i] = is_paired[1][k] = true;
                VECTOR_PUSH(&diff->pairs, (struct measurement_diff){
                                              .sides = { own, b->measurements.items[k] } });
            }
        }
    }
    diff->unmatched = a->measurements.count + count - 2 * diff->pairs.count;
    free(is_paired[0]);
    free(is_paired[1]);
}

struct report_diff report_diff_of(const struct trace *a, const struct trace *b)
{
    struct report_diff diff = { 0 };
    if (a->report == b->report)
        pair_within(a->report, &diff);
    else
        pair_across(a->report, b->report, &diff);
    bool has_lost_lines[2] = { false, false };
    bool is_incomplete[2] = { false, false };
    for (size_t side = 0; side < 2; side++) {
        const struct findings *findings = side == 0 ? &a->findings : &b->findings;
        for (size_t i = 0; i < findings->count; i++) {
            enum check check = findings->items[i].check;
            has_lost_lines[side] |= check_is_damage(check) || check == CHECK_UNREAD_LINES;
            is_incomplete[side] |= has_lost_lines[side] || check == CHECK_CUT_REPORT;
        }
    }
    size_t shorter = a->report->measurements.count < b->report->measurements.count ? 0 : 1;
    bool differs = diff.unmatched > 0 && !is_incomplete[shorter];
    diff.is_partial = is_incomplete[0] || is_incomplete[1];
    diff.equality = diff.is_partial ? EQUALITY_UNKNOWN : EQUALITY_EQUAL;
    for (size_t i = 0; i < diff.pairs.count; i++) {
        struct measurement_diff *pair = &diff.pairs.items[i];
        const bool is_partial[] = { has_lost_lines[0] || pair->sides[0]->is_cut,
                                    has_lost_lines[1] || pair->sides[1]->is_cut };
        *pair = measurement_diff_of(pair->sides[0], pair->sides[1], is_partial);
        pair->number = i + 1;
        diff.figures += pair->figures;
        diff.compared += pair->compared;
        diff.one_sided += pair->one_sided;
        differs |= pair->equality == EQUALITY_DIFFERENT;
        if (pair->equality == EQUALITY_UNKNOWN)
            diff.equality = EQUALITY_UNKNOWN;
    }
    if (differs)
        diff.equality = EQUALITY_DIFFERENT;
    return diff;
}

void report_diff_clear(struct report_diff *diff)
{
    for (size_t i = 0; i < diff->pairs.count; i++)
        free(diff->pairs.items[i].rows.items);
    free(diff->pairs.items);
}

struct str512 report_diff_verdict(const struct report_diff *diff)
{
    struct str64 share = str64_printf("%s of %s", text_count(diff->compared).text,
                                      text_counted(diff->figures, "figure").text);
    if (diff->equality == EQUALITY_DIFFERENT)
        return str512_printf("The reports differ.");
    if (diff->equality == EQUALITY_UNKNOWN && diff->is_partial)
        return str512_printf(
            "Cannot tell whether the reports are equal: no difference was found in %s, but a "
            "report is cut or not read in full. `weft check` says where.",
            share.text);
    if (diff->equality == EQUALITY_UNKNOWN)
        return str512_printf(
            "Cannot tell whether the reports are equal: too little can be compared (%s).",
            share.text);
    struct str512 verdict =
        diff->compared == diff->figures
            ? str512_printf("The reports are equal.")
            : str512_printf("The reports are equal in %s. The others have no value in either.",
                            share.text);
    if (diff->one_sided > 0)
        str512_append(&verdict, " Not compared: %s %s that only one of them has.",
                      text_count(diff->one_sided).text,
                      diff->one_sided == 1 ? "time or metric" : "times or metrics");
    return verdict;
}
