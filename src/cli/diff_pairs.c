/* The report on two different runs. */
#include "diff.h"

struct json diff_begin_plain_json(const struct pairing *pairing, bool is_equal)
{
    struct json json = output_json();
    json_bool(&json, "equal", is_equal);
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

static void write_json(const struct pairing *pairing, const struct comparison *comparison)
{
    struct json json = diff_begin_plain_json(pairing, comparison->pairs.are_equal);
    json_bool(&json, "damaged", comparison->damage.count > 0);
    json_begin_array(&json, "caveats");
    for (size_t i = 0; i < comparison->caveats.count; i++)
        json_string(&json, NULL, comparison->caveats.items[i].message);
    json_end_array(&json);
    json_begin_array(&json, "divergences");
    json_end_array(&json);
    json_begin_array(&json, "threads");
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        json_begin_object(&json, NULL);
        enum measure changed = pair_most_changed(&comparison->pairs.items[i]);
        json_string(&json, "changed_most", changed < MEASURE_COUNT ? measure_key(changed) : NULL);
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
            const struct totals *totals = &comparison->pairs.items[i].sides[side];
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
    if (comparison->pairs.are_equal)
        output_line("The captures are equal in every thread's totals.");
    else if (comparison->pairs.are_by_name)
        output_line(
            "Threads are paired by name. Those whose running and waiting changed most come first.");
    else
        output_line("These are different runs, so their threads are paired in order of creation.");
    for (size_t i = 0; i < comparison->caveats.count; i++)
        output_line("Beware, %s.", comparison->caveats.items[i].message);
    output_newline();
    output_heading(invocation, "%s", pairs_heading(&comparison->pairs).text);
    for (size_t i = 0; i < lesser(comparison->pairs.count, invocation->count); i++) {
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
            output_line("%s", pairs_row(&comparison->pairs, i, side).text);
    }
}
