/* A report as a format: it is read whole when it is opened, and its records are its readings. */
#include <stdlib.h>

#include "draft.h"
#include "weft/format.h"

static void close_report(struct trace *trace)
{
    if (trace->sheet)
        sheet_clear(trace->sheet);
    free(trace->sheet);
    trace->sheet = NULL;
}

static bool is_within_limits(const struct draft *draft, const char *path, struct error *error)
{
    if (draft->is_too_long)
        return error_set(
            error, "%s: weft reads a report of at most %d MiB; cut away the program's own output",
            path, MOST_REPORT_BYTES >> 20);
    if (draft->is_too_full)
        return error_set(
            error,
            "%s: weft reads at most %s figures in %s reports of %s columns; make one with fewer "
            "rows, columns or intervals",
            path, text_count(MOST_READINGS).text, text_count(MOST_MEASUREMENTS).text,
            text_count(MOST_COLUMNS).text);
    return true;
}

/* Zeros may have taken rows of any report, and a stop those of the one that starts last. */
static void mark_damaged_reports(const struct draft *draft)
{
    struct measurement *last = NULL;
    for (size_t i = 0; i < draft->sheet->measurements.count; i++) {
        struct measurement *measurement = draft->sheet->measurements.items[i];
        measurement->is_cut |= draft->has_zeros;
        last = !last || measurement->line > last->line ? measurement : last;
    }
    if (last)
        last->is_cut |= draft->is_stopped;
}

static void complete(struct trace *trace, const struct container *container)
{
    struct sheet *sheet = trace->sheet;
    uint64_t record = 1;
    for (size_t i = 0; i < sheet->measurements.count; i++) {
        struct measurement *measurement = sheet->measurements.items[i];
        measurement->first_record = record;
        record += measurement->readings.count;
        measurement_total(sheet, measurement);
    }
    sheet_check(sheet, &trace->findings);
    format_begin_single(trace, container, BY_FIGURE,
                        tool_entry(sheet->measurements.items[0]->tool)->format_name);
}

static enum opening open_report(struct trace *trace, const char *path, struct error *error)
{
    struct container container;
    if (!format_open_text(&container, path))
        return OPENING_NOT_MINE;
    trace->sheet = memory_zeroed(1, sizeof *trace->sheet);
    struct draft draft = { .trace = trace, .sheet = trace->sheet };
    draft_load(&draft, &container);
    read_perf_stat(&draft);
    read_vtune(&draft);
    read_pin_counts(&draft);
    mark_damaged_reports(&draft);
    enum opening opening = OPENING_NOT_MINE;
    if (trace->sheet->measurements.count > 0 || draft.is_too_full)
        opening = is_within_limits(&draft, path, error) ? OPENING_DONE : OPENING_FAILED;
    draft_clear(&draft);
    if (opening == OPENING_DONE) {
        complete(trace, &container);
    } else {
        close_report(trace);
        findings_clear(&trace->findings);
    }
    container_close(&container);
    return opening;
}

static void scan_report(const struct trace *trace, uint32_t stream, uint32_t part,
                        struct index *index)
{
    (void)part;
    struct summary summary = {
        .records = trace->sheet->readings,
        .instructions = sheet_instructions(trace->sheet),
        .done = true,
        .counts = (uint64_t[MAX_COUNTERS]){ 0 },
    };
    index_publish(index, stream, &summary, &(struct findings){ 0 });
}

struct reader {
    const struct sheet *sheet;
    uint64_t number; /* of the latest record */
};

static struct reader *open_reader(const struct trace *trace, uint32_t stream, uint64_t memory)
{
    (void)stream;
    (void)memory;
    struct reader *reader = memory_zeroed(1, sizeof *reader);
    reader->sheet = trace->sheet;
    return reader;
}

static void close_reader(struct reader *reader)
{
    free(reader);
}

static bool seek_reading(struct reader *reader, struct goal goal, struct onlooker onlooker)
{
    (void)onlooker;
    reader->number = lesser(capped_difference(goal.ordinal, 1), reader->sheet->readings);
    return true;
}

static bool next_reading(struct reader *reader, struct record *record)
{
    size_t index;
    const struct measurement *measurement = sheet_find(reader->sheet, reader->number + 1, &index);
    if (!measurement)
        return false;
    *record = (struct record){
        .number = ++reader->number,
        .instruction = UNKNOWN,
        .tid = measurement->scopes.items[measurement->readings.items[index].scope].tid,
        .address = UNKNOWN,
        .timestamp = UNKNOWN,
        .class = RECORD_INSTRUCTION,
    };
    return true;
}

static uint64_t tell_reading(const struct reader *reader)
{
    return reader->number;
}

static const char *problem_of(const struct reader *reader)
{
    (void)reader;
    return NULL;
}

static const char *type_of(const struct record *record)
{
    (void)record;
    return "figure";
}

static struct sentence text_of(const struct trace *trace, uint32_t stream,
                               const struct record *record)
{
    size_t index;
    (void)stream;
    const struct measurement *measurement = sheet_find(trace->sheet, record->number, &index);
    const struct reading *reading = &measurement->readings.items[index];
    const char *label = measurement->scopes.items[reading->scope].label;
    struct sentence text = { "" };
    if (reading->interval_ns != UNKNOWN || reading->repeats_intervals)
        text_append(&text, "%s  ",
                    reading->repeats_intervals ? "summary"
                                               : text_offset(reading->interval_ns, 3).text);
    text_append(&text, "%.250s%s%s = %s", label, *label ? "  " : "",
                series_name(&measurement->series.items[reading->series]).text,
                reading_value(reading).text);
    if (reading->counted_percent < 100)
        text_append(&text, "  (%.2f%%)", reading->counted_percent);
    return text;
}

const struct format format_report = {
    .open = open_report,
    .close = close_report,
    .scan = scan_report,
    .reader_open = open_reader,
    .reader_close = close_reader,
    .reader_seek = seek_reading,
    .reader_next = next_reading,
    .reader_tell = tell_reading,
    .reader_problem = problem_of,
    .record_type = type_of,
    .record_text = text_of,
};
