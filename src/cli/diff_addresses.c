/* What `weft diff` prints for two Pin traces. */
#include "diff.h"
#include "weft/parting.h"

enum {
    CONTEXT_RECORDS = 5
};

struct difference {
    const char *kind;
    uint64_t record;
    struct sentence message;
};

struct outcome {
    struct parting parting;
    struct difference differences[2];
    size_t count;
    enum equality equality;
};

/* Sets the texts of so many records from `first`; those past the end stay empty. */
static void read_texts(const struct trace *trace, uint64_t first, size_t count,
                       struct sentence *texts)
{
    const struct format *format = trace->format;
    struct reader *reader = format->reader_open(trace, 0, 0);
    struct record record;
    format->reader_seek(reader, (struct goal){ GOAL_RECORD, first }, NO_ONLOOKER);
    for (size_t i = 0; i < count; i++)
        texts[i] = format->reader_next(reader, &record) ? format->record_text(trace, 0, &record)
                                                        : (struct sentence){ "" };
    format->reader_close(reader);
}

static struct difference difference_at(const struct pairing *pairing, const struct parting *parting,
                                       uint64_t record)
{
    const char *unit = pairing->recording->lists_instructions ? "instruction" : "access";
    struct sentence texts[SIDE_COUNT];
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        read_texts(pairing->sides[side].trace, record, 1, &texts[side]);
    if (record == parting->record && (parting->has_ended[SIDE_A] || parting->has_ended[SIDE_B])) {
        enum side shorter = parting->has_ended[SIDE_A] ? SIDE_A : SIDE_B;
        return (struct difference){
            shorter == SIDE_A ? "extra" : "missing", record,
            text_sentence("%c %s after %s %s, and %c goes on with %.100s", "AB"[shorter],
                          *parting -> problems[shorter].text ? "is cut short" : "ends", unit,
                          text_count(parting->shared).text, "BA"[shorter], texts[1 - shorter].text)
        };
    }
    return (struct difference){
        record == parting->record ? "path" : "address", record,
        text_sentence("%s at %s %s: A has %.100s, and B %.100s",
                      record == parting->record ? "they part" : "the data's addresses first differ",
                      unit, text_count(record).text, texts[SIDE_A].text, texts[SIDE_B].text)
    };
}

static bool is_damaged(const struct parting *parting)
{
    return *parting->problems[SIDE_A].text || *parting->problems[SIDE_B].text;
}

/* For traces in which no difference was found. */
static struct sentence verdict_of(const struct outcome *outcome)
{
    const struct parting *parting = &outcome->parting;
    struct word records = text_counted(parting->shared, "record");
    if (parting->shared == 0)
        return text_sentence("No record could be compared.");
    if (outcome->equality == EQUALITY_UNKNOWN)
        return text_sentence(
            "No verdict: a trace is damaged. There is no difference in the %s that could be read.",
            records.text);
    return text_sentence("The traces are equal in all their %s (100%%).", records.text);
}

static void write_json(const struct pairing *pairing, const struct outcome *outcome)
{
    const struct trace *trace = pairing->recording;
    const struct parting *parting = &outcome->parting;
    const struct difference *differences = outcome->differences;
    size_t count = outcome->count;
    struct json json = diff_begin_json(pairing, outcome->equality);
    json_string(&json, "verdict", count > 0 ? "The traces differ." : verdict_of(outcome).text);
    json_number(&json, "compared_percent",
                outcome->equality == EQUALITY_EQUAL ? 100 : figure_of_count(UNKNOWN), 1);
    json_bool(&json, "damaged", is_damaged(parting));
    json_bool(&json, "relocated", parting->is_relocated);
    json_count(&json, "shared_records", parting->shared);
    json_begin_array(&json, "divergences");
    for (const struct difference *difference = differences; difference < differences + count;
         difference++) {
        struct place place = place_nowhere();
        place.stream = 0;
        place.record = difference->record;
        json_begin_object(&json, NULL);
        json_string(&json, "kind", difference->kind);
        json_string(&json, "cause", "unknown");
        json_bool(&json, "benign", false);
        json_string(&json, "message", difference->message.text);
        json_id(&json, "tid", NO_ID);
        json_count(&json, "instruction", trace->lists_instructions ? difference->record : UNKNOWN);
        json_count(&json, "record", difference->record);
        json_count(&json, "length", UNKNOWN);
        json_id(&json, "cpu_a", NO_ID);
        json_id(&json, "cpu_b", NO_ID);
        json_string(&json, "position", position_text(trace, &place).text);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void write_difference(const struct invocation *invocation, const struct pairing *pairing,
                             const struct difference *difference)
{
    struct sentence texts[SIDE_COUNT][2 * CONTEXT_RECORDS + 1];
    uint64_t first = greater(capped_difference(difference->record, CONTEXT_RECORDS), 1);
    struct grid grid = { 0 };
    struct printout printout = { 0 };
    grid_add_column(&grid, "", false);
    grid_add_column(&grid, "record", true);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        grid_add_column(&grid, side == SIDE_A ? "A" : "B", false);
        read_texts(pairing->sides[side].trace, first, LENGTH(texts[side]), texts[side]);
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
    grid_print(&grid, &printout);
    output_printout(invocation, &printout);
}

static bool show_progress(void *context, unsigned percent)
{
    return output_progress(context, NULL, percent);
}

/* A reader steps over a torn line, so only a scan shows that records were left out. */
static struct sentence skipped_damage(const struct invocation *invocation,
                                      const struct trace *trace)
{
    struct subject subject = subject_open(trace, &invocation->workspace);
    subject_complete(&subject, &invocation->workspace);
    const struct findings *findings = &subject.survey->findings;
    struct sentence problem = { "" };
    for (size_t i = 0; i < findings->count && !*problem.text; i++) {
        if (check_is_damage(findings->items[i].check))
            problem = text_sentence("%s", findings->items[i].message);
        else if (findings->items[i].check == CHECK_TORN_LINE)
            problem = text_sentence("%s: %s", trace->path, findings->items[i].message);
    }
    subject_close(&subject);
    return problem;
}

static struct outcome compare(const struct invocation *invocation, const struct pairing *pairing)
{
    struct outcome outcome = {
        .parting = parting_of(pairing->sides[SIDE_A].trace, pairing->sides[SIDE_B].trace,
                              (struct onlooker){ show_progress, NULL }),
        .equality = EQUALITY_DIFFERENT,
    };
    struct parting *parting = &outcome.parting;
    output_progress(NULL, NULL, 100);
    if (parting->data_record != UNKNOWN)
        outcome.differences[outcome.count++] =
            difference_at(pairing, parting, parting->data_record);
    if (parting->record != UNKNOWN)
        outcome.differences[outcome.count++] = difference_at(pairing, parting, parting->record);
    if (outcome.count > 0)
        return outcome;
    for (enum side side = SIDE_A; side < SIDE_COUNT && !is_damaged(parting); side++)
        parting->problems[side] = skipped_damage(invocation, pairing->sides[side].trace);
    bool is_whole = parting->shared > 0 && !parting->was_called_off && !is_damaged(parting);
    outcome.equality = is_whole ? EQUALITY_EQUAL : EQUALITY_UNKNOWN;
    return outcome;
}

static void write_text(const struct invocation *invocation, const struct pairing *pairing,
                       const struct outcome *outcome)
{
    output_line("A  %s", pairing_side_path(pairing, SIDE_A));
    output_line("B  %s", pairing_side_path(pairing, SIDE_B));
    if (outcome->parting.is_relocated)
        output_line("The code was loaded at different addresses, so it is compared page by page%s.",
                    pairing->recording->lists_instructions ? ""
                                                           : ", and the data's addresses are not");
    for (size_t i = 0; i < outcome->count; i++)
        write_difference(invocation, pairing, &outcome->differences[i]);
    if (outcome->count == 0)
        output_line("%s", verdict_of(outcome).text);
}

enum status diff_addresses(const struct invocation *invocation, const struct pairing *pairing)
{
    struct outcome outcome = compare(invocation, pairing);
    if (given(invocation, OPTION_JSON))
        write_json(pairing, &outcome);
    else
        write_text(invocation, pairing, &outcome);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (*outcome.parting.problems[side].text)
            output_complaint("%s", outcome.parting.problems[side].text);
    }
    return diff_status(outcome.equality);
}
