/* The report on two different runs. */
#include "diff.h"

static void write_json(const struct diff_inputs *inputs, const struct comparison *comparison)
{
    const struct thread_diff *thread_diff = &comparison->thread_diff;
    struct json json = diff_begin_json(inputs, thread_diff->equality);
    json_string(&json, "verdict", thread_diff_verdict(thread_diff).text);
    json_count(&json, "compared_percent",
               thread_diff->are_by_name ? thread_diff->compared_percent : UNKNOWN);
    json_bool(&json, "damaged", comparison_is_damaged(comparison));
    json_begin_array(&json, "caveats");
    for (size_t i = 0; i < comparison->caveats.count; i++)
        json_string(&json, NULL, comparison->caveats.items[i].message);
    json_end_array(&json);
    json_begin_array(&json, "divergences");
    json_end_array(&json);
    json_begin_array(&json, "threads");
    for (uint64_t row = 0; row < table_count(thread_diff->rows); row++) {
        struct thread_pair pair = thread_pair_at(thread_diff->rows, row);
        json_begin_object(&json, NULL);
        enum measure changed = pair_most_changed(&pair);
        json_string(&json, "changed_most", changed < MEASURE_COUNT ? measure_key(changed) : NULL);
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
            const struct thread_totals *totals = &pair.sides[side];
            json_begin_object(&json, diff_side_key(side));
            json_id(&json, "tid", totals->tid);
            json_string(&json, "name", *totals->name ? totals->name : NULL);
            for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
                json_count(&json, measure_key(measure), totals->measures[measure]);
            json_end_object(&json);
        }
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

void diff_write_threads(const struct invocation *invocation, const struct diff_inputs *inputs,
                        const struct comparison *comparison)
{
    if (given(invocation, OPTION_JSON)) {
        write_json(inputs, comparison);
        return;
    }
    output_line("A  %s", diff_inputs_side_path(inputs, SIDE_A));
    output_line("B  %s", diff_inputs_side_path(inputs, SIDE_B));
    output_newline();
    output_line("%s", thread_diff_verdict(&comparison->thread_diff).text);
    for (size_t i = 0; i < comparison->caveats.count; i++)
        output_line("Beware, %s.", comparison->caveats.items[i].message);
    output_newline();
    output_heading(invocation, "%s", thread_diff_heading(&comparison->thread_diff).text);
    for (uint64_t i = 0; i < min_u64(table_count(comparison->thread_diff.rows), invocation->count);
         i++) {
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
            output_line("%s", thread_diff_row(&comparison->thread_diff, i, side).text);
    }
}
