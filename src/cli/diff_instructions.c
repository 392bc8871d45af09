/* What `weft diff` prints for two Pin traces. */
#include "diff.h"
#include "weft/analysis/instr_diff.h"

enum {
    CONTEXT_RECORDS = 5
};

struct difference {
    const char *kind;
    uint64_t record;
    struct str512 message;
};

struct result {
    struct instr_diff diff;
    struct side_names names; /* in the differences' messages */
    struct difference differences[2];
    size_t count;
    enum equality equality;
};

/* Reads the texts of `count` records from `first`. Those past the end are empty. */
static void read_texts(const struct trace *trace, uint64_t first, size_t count,
                       struct str512 *texts)
{
    struct reader *reader = reader_open(trace, 0, 0);
    struct record record;
    reader_seek(reader, (struct seek_target){ SEEK_RECORD, first }, NO_PROGRESS_CB);
    for (size_t i = 0; i < count; i++)
        texts[i] =
            reader_next(reader, &record) ? reader_text(reader, &record) : (struct str512){ "" };
    reader_close(reader);
}

static struct difference difference_at(const struct diff_inputs *inputs,
                                       const struct result *result, uint64_t record)
{
    const struct instr_diff *diff = &result->diff;
    const struct str64 *names = result->names.of;
    const char *unit =
        trace_has(inputs->recording, CAP_INSTRUCTION_RECORDS) ? "instruction" : "access";
    struct str512 texts[SIDE_COUNT];
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        read_texts(inputs->sides[side].trace, record, 1, &texts[side]);
    if (record == diff->record && (diff->has_ended[SIDE_A] || diff->has_ended[SIDE_B])) {
        enum side shorter = diff->has_ended[SIDE_A] ? SIDE_A : SIDE_B;
        return (struct difference){
            shorter == SIDE_A ? "extra" : "missing", record,
            str512_printf("%s %s after %s %s, and %s goes on with %s", names[shorter].text,
                          diff->problems[shorter].text[0] ? "is cut short" : "ends", unit,
                          text_count(diff->shared).text, names[!shorter].text,
                          texts[1 - shorter].text)
        };
    }
    return (struct difference){
        record == diff->record ? "path" : "address", record,
        str512_printf("%s at %s %s: %s has %s, and %s %s",
                      record == diff->record ? "they part" : "the data's addresses first differ",
                      unit, text_count(record).text, names[SIDE_A].text, texts[SIDE_A].text,
                      names[SIDE_B].text, texts[SIDE_B].text)
    };
}

static bool is_damaged(const struct instr_diff *diff)
{
    return *diff->problems[SIDE_A].text || *diff->problems[SIDE_B].text;
}

/* Returns the result as a sentence, for traces in which no difference was found. */
static struct str512 verdict_text(const struct result *result)
{
    const struct instr_diff *diff = &result->diff;
    struct str64 records = text_counted(diff->shared, "record");
    if (diff->shared == 0)
        return str512_printf("No record could be compared.");
    if (result->equality == EQUALITY_UNKNOWN)
        return str512_printf(
            "No verdict: a trace is damaged. There is no difference in the %s that could be read.",
            records.text);
    return str512_printf("The traces are equal in all their %s (100%%).", records.text);
}

static void write_json(const struct diff_inputs *inputs, const struct result *result)
{
    const struct trace *trace = inputs->recording;
    const struct instr_diff *diff = &result->diff;
    struct json json = diff_begin_json(inputs, result->equality);
    json_string(&json, "verdict",
                result->count > 0 ? "The traces differ." : verdict_text(result).text);
    json_number(&json, "compared_percent",
                result->equality == EQUALITY_EQUAL ? 100 : count_to_double(UNKNOWN), 1);
    json_bool(&json, "damaged", is_damaged(diff));
    json_bool(&json, "relocated", diff->is_relocated);
    json_count(&json, "shared_records", diff->shared);
    json_begin_array(&json, "divergences");
    for (size_t i = 0; i < result->count; i++) {
        const struct difference *difference = &result->differences[i];
        struct location location = location_nowhere();
        location.stream = 0;
        location.record = difference->record;
        json_begin_object(&json, NULL);
        json_string(&json, "kind", difference->kind);
        json_string(&json, "cause", "unknown");
        json_bool(&json, "benign", false);
        json_string(&json, "message", difference->message.text);
        json_id(&json, "tid", NO_ID);
        json_count(&json, "instruction",
                   trace_has(trace, CAP_INSTRUCTION_RECORDS) ? difference->record : UNKNOWN);
        json_count(&json, "record", difference->record);
        json_count(&json, "length", UNKNOWN);
        json_id(&json, "cpu_a", NO_ID);
        json_id(&json, "cpu_b", NO_ID);
        json_string(&json, "position", position_text(trace, &location).text);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void write_difference(const struct invocation *invocation, const struct diff_inputs *inputs,
                             const struct difference *difference)
{
    struct str512 texts[SIDE_COUNT][2 * CONTEXT_RECORDS + 1];
    uint64_t first = max_u64(sat_sub(difference->record, CONTEXT_RECORDS), 1);
    struct side_names names = diff_inputs_side_names(inputs);
    struct grid grid = { 0 };
    struct text_block text_block = { 0 };
    grid_add_column(&grid, "", false);
    grid_add_column(&grid, "record", true);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        grid_add_column(&grid, names.of[side].text, false);
        read_texts(inputs->sides[side].trace, first, LENGTH(texts[side]), texts[side]);
    }
    for (size_t i = 0; i < LENGTH(texts[0]) && (*texts[SIDE_A][i].text || *texts[SIDE_B][i].text);
         i++) {
        grid_add_row(&grid, 0);
        grid_set(&grid, i, 0, "%s", first + i == difference->record ? ">" : "");
        grid_set(&grid, i, 1, "%s", text_count(first + i).text);
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
            grid_set(&grid, i, 2U + side, "%s", texts[side][i].text);
    }
    output_newline();
    output_heading(invocation, "%s", difference->message.text);
    grid_print(&grid, &text_block);
    output_text_block(invocation, &text_block);
}

static bool show_progress(void *context, unsigned percent)
{
    return output_progress(context, NULL, percent);
}

/* Returns a trace's first damage, or an empty text. A reader steps over a torn line, so only a
 * scan shows that records were left out. */
static struct str512 scan_for_damage(const struct invocation *invocation, const struct trace *trace)
{
    struct loaded_trace loaded = scan_trace(invocation, trace, SNAPSHOT_ENTRIES);
    const struct findings *findings = &loaded.snapshot->findings;
    struct str512 problem = { "" };
    for (size_t i = 0; i < findings->count && !*problem.text; i++) {
        if (check_is_damage(findings->items[i].check))
            problem = str512_printf("%s", findings->items[i].message);
        else if (findings->items[i].check == CHECK_TORN_LINE)
            problem = str512_printf("%s: %s", trace->path, findings->items[i].message);
    }
    loaded_trace_close(&loaded);
    return problem;
}

static struct result compare(const struct invocation *invocation, const struct diff_inputs *inputs)
{
    struct result result = {
        .diff = instr_diff_of(inputs->sides[SIDE_A].trace, inputs->sides[SIDE_B].trace,
                              (struct progress_cb){ show_progress, NULL }),
        .names = given(invocation, OPTION_JSON) ? (struct side_names){ { { "A" }, { "B" } } }
                                                : diff_inputs_side_names(inputs),
        .equality = EQUALITY_DIFFERENT,
    };
    struct instr_diff *diff = &result.diff;
    output_progress(NULL, NULL, 100);
    if (diff->data_record != UNKNOWN)
        result.differences[result.count++] = difference_at(inputs, &result, diff->data_record);
    if (diff->record != UNKNOWN)
        result.differences[result.count++] = difference_at(inputs, &result, diff->record);
    if (result.count > 0)
        return result;
    for (enum side side = SIDE_A; side < SIDE_COUNT && !is_damaged(diff); side++)
        diff->problems[side] = scan_for_damage(invocation, inputs->sides[side].trace);
    bool is_whole = diff->shared > 0 && !diff->was_cancelled && !is_damaged(diff);
    result.equality = is_whole ? EQUALITY_EQUAL : EQUALITY_UNKNOWN;
    return result;
}

static void write_text(const struct invocation *invocation, const struct diff_inputs *inputs,
                       const struct result *result)
{
    diff_write_sides(invocation, inputs);
    if (result->diff.is_relocated)
        output_line("The code was loaded at different addresses, so it is compared page by page%s.",
                    trace_has(inputs->recording, CAP_INSTRUCTION_RECORDS)
                        ? ""
                        : ", and the data's addresses are not");
    for (size_t i = 0; i < result->count; i++)
        write_difference(invocation, inputs, &result->differences[i]);
    if (result->count == 0)
        output_line("%s", verdict_text(result).text);
}

enum exit_status diff_instructions(const struct invocation *invocation,
                                   const struct diff_inputs *inputs)
{
    struct result result = compare(invocation, inputs);
    if (given(invocation, OPTION_JSON))
        write_json(inputs, &result);
    else
        write_text(invocation, inputs, &result);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (*result.diff.problems[side].text)
            output_warning("%s", result.diff.problems[side].text);
    }
    return diff_status(result.equality);
}
