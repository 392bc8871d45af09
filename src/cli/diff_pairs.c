/* The report on two different runs. */
#include "diff.h"

static void write_json(const struct pairing *pairing, const struct comparison *comparison)
{
    const struct pairs *pairs = &comparison->pairs;
    struct json json = diff_begin_json(pairing, pairs->equality);
    json_string(&json, "verdict", pairs_verdict(pairs).text);
    json_count(&json, "compared_percent", pairs->are_by_name ? pairs->compared_percent : UNKNOWN);
    json_bool(&json, "damaged", comparison_is_damaged(comparison));
    json_begin_array(&json, "caveats");
    for (size_t i = 0; i < comparison->caveats.count; i++)
        json_string(&json, NULL, comparison->caveats.items[i].message);
    json_end_array(&json);
    json_begin_array(&json, "divergences");
    json_end_array(&json);
    json_begin_array(&json, "threads");
    for (uint64_t row = 0; row < table_count(pairs->rows); row++) {
        struct pair pair = pair_at(pairs->rows, row);
        json_begin_object(&json, NULL);
        enum measure changed = pair_most_changed(&pair);
        json_string(&json, "changed_most", changed < MEASURE_COUNT ? measure_key(changed) : NULL);
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
            const struct totals *totals = &pair.sides[side];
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

void diff_write_pairs(const struct invocation *invocation, const struct pairing *pairing,
                      const struct comparison *comparison)
{
    if (given(invocation, OPTION_JSON)) {
        write_json(pairing, comparison);
        return;
    }
    output_line("A  %s", pairing_side_path(pairing, SIDE_A));
    output_line("B  %s", pairing_side_path(pairing, SIDE_B));
    output_newline();
    output_line("%s", pairs_verdict(&comparison->pairs).text);
    for (size_t i = 0; i < comparison->caveats.count; i++)
        output_line("Beware, %s.", comparison->caveats.items[i].message);
    output_newline();
    output_heading(invocation, "%s", pairs_heading(&comparison->pairs).text);
    for (uint64_t i = 0; i < lesser(table_count(comparison->pairs.rows), invocation->count); i++) {
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
            output_line("%s", pairs_row(&comparison->pairs, i, side).text);
    }
}
