/* What `weft diff` prints for two different runs. */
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
    render_json(view_of_thread_pairs(thread_diff), &json);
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
    output_table(invocation, view_head(view_of_thread_pair_sides(&comparison->thread_diff),
                                       sat_mul(invocation->count, SIDE_COUNT)));
}
