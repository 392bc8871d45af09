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

static void write_json(const struct pairing *pairing, const struct parting *parting,
                       const struct difference *differences, size_t count)
{
    const struct trace *trace = pairing->recording;
    struct json json = diff_begin_plain_json(pairing, count == 0);
    json_bool(&json, "damaged", *parting->problems[SIDE_A].text || *parting->problems[SIDE_B].text);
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

enum status diff_addresses(const struct invocation *invocation, const struct pairing *pairing)
{
    struct parting parting = parting_of(pairing->sides[SIDE_A].trace, pairing->sides[SIDE_B].trace,
                                        (struct onlooker){ show_progress, NULL });
    struct difference differences[2];
    size_t count = 0;
    output_progress(NULL, NULL, 100);
    if (parting.data_record != UNKNOWN)
        differences[count++] = difference_at(pairing, &parting, parting.data_record);
    if (parting.record != UNKNOWN)
        differences[count++] = difference_at(pairing, &parting, parting.record);
    if (given(invocation, OPTION_JSON)) {
        write_json(pairing, &parting, differences, count);
    } else {
        output_line("A  %s", pairing_side_path(pairing, SIDE_A));
        output_line("B  %s", pairing_side_path(pairing, SIDE_B));
        if (parting.is_relocated)
            output_line(
                "The code was loaded at different addresses, so it is compared page by page.");
        for (size_t i = 0; i < count; i++)
            write_difference(invocation, pairing, &differences[i]);
        if (count == 0)
            output_line("The traces are equal in all their %s.",
                        text_counted(parting.shared, "record").text);
    }
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (*parting.problems[side].text)
            output_complaint("%s", parting.problems[side].text);
    }
    return count == 0 ? STATUS_CLEAN : STATUS_FOUND;
}
