/* Recognising a Pin trace, and reading its records. */
#include "pin.h"

#include <inttypes.h>
#include <stdlib.h>

#include "weft/model/record_filter.h"

enum {
    LINES_TO_RECOGNISE = 1000,
    TELLING_STRETCH = 8, /* so many addresses in a row are a trace, whatever is around them */
    RECORDS_PER_UPDATE = 65536,
};

static const struct count_label counters[PIN_COUNTS] = {
    [PIN_COUNT_DISTINCT] = { "unique", "unique addresses of instructions" },
    [PIN_COUNT_REPEATS] = { "repeated",
                            "repeats of the address before, which hardware does not count" },
    [PIN_COUNT_READS] = { "loads", "reads" },
    [PIN_COUNT_WRITES] = { "stores", "writes" },
};

/* The name of the format, or NULL. */
static const char *recognise(const struct container *container, bool *lists_instructions)
{
    uint64_t seen[PIN_OTHER + 1] = { 0 };
    uint64_t stretch = 0;
    struct pasted_text head = { .lines = lines_open_head(container) };
    const char *text;
    for (int i = 0;
         i < LINES_TO_RECOGNISE && stretch < TELLING_STRETCH && (text = pasted_next_line(&head));
         i++) {
        struct pin_line line = pin_parse(text);
        seen[line.kind]++;
        stretch = line.kind == PIN_OTHER ? 0 : stretch + pin_is_record(&line);
    }
    lines_close(head.lines);
    uint64_t accesses = seen[PIN_READ] + seen[PIN_WRITE];
    uint64_t records = seen[PIN_INSTRUCTION] + accesses;
    *lists_instructions = seen[PIN_INSTRUCTION] >= accesses;
    if (stretch < TELLING_STRETCH && records <= seen[PIN_OTHER] &&
        !(seen[PIN_EOF] > 0 && (records > 0 || seen[PIN_OTHER] == 0)))
        return NULL;
    return *lists_instructions ? "pin-itrace" : "pin-pinatrace";
}

static enum opening open_trace(struct trace *trace, const char *path, struct error *error)
{
    struct container container;
    bool lists_instructions;
    (void)error;
    if (!format_open_text(&container, path))
        return OPENING_NOT_MINE;
    const char *name = recognise(&container, &lists_instructions);
    if (!name) {
        container_close(&container);
        return OPENING_NOT_MINE;
    }
    struct pin_trace *pin = memory_zeroed(1, sizeof *pin);
    pin->container = container;
    pin->seek_points.spacing = MIN_SPACING;
    pthread_mutex_init(&pin->seek_points.lock, NULL);
    trace->detail = pin;
    trace->capabilities = CAP_ADDRESSES | (lists_instructions ? CAP_INSTRUCTION_RECORDS : 0U);
    format_begin_single(trace, &pin->container, name);
    return OPENING_DONE;
}

static void close_trace(struct trace *trace)
{
    struct pin_trace *pin = trace->detail;
    if (!pin)
        return;
    container_close(&pin->container);
    pthread_mutex_destroy(&pin->seek_points.lock);
    free(pin->seek_points.offsets.items);
    free(pin);
}

static const struct container *stream_file(const struct trace *trace, uint32_t stream)
{
    (void)stream;
    return &((const struct pin_trace *)trace->detail)->container;
}

static bool restore(const struct trace *trace, uint32_t stream, const struct table *cache_extra)
{
    (void)stream;
    return pin_seek_points_read(&((struct pin_trace *)trace->detail)->seek_points, cache_extra);
}

struct reader {
    const struct trace *trace;
    struct pasted_text input;
    uint64_t number; /* of the latest record; UNKNOWN after a seek that was cancelled */
    bool has_eof;    /* since that record */
    struct str512 problem;
};

static struct reader *open_reader(const struct trace *trace, uint32_t stream, uint64_t memory)
{
    struct reader *reader = memory_zeroed(1, sizeof *reader);
    reader->trace = trace;

    reader->input.lines = lines_open_to_browse(stream_file(trace, stream), memory);
    return reader;
}

static void close_reader(struct reader *reader)
{
    if (!reader)
        return;
    lines_close(reader->input.lines);
    free(reader);
}

static bool next_record(struct reader *reader, struct record *record)
{
    struct pin_line line;
    while (pin_next_line(reader->trace, &reader->input, reader->number, &line)) {
        reader->has_eof = line.kind == PIN_EOF ||
                          (reader->has_eof && !pin_is_record(&line) && line.kind != PIN_CUT);
        if (!pin_is_record(&line))
            continue;
        bool is_instruction = line.kind == PIN_INSTRUCTION;
        *record = (struct record){
            .number = ++reader->number,
            .tid = NO_ID,
            .address = is_instruction ? line.pc : line.address,
            .timestamp = UNKNOWN,
            .class = is_instruction ? RECORD_INSTRUCTION : RECORD_DATA,
            .value = line.pc,
            .type = line.kind,
            .size = line.size,
        };
        record->instruction = is_instruction ? record->number : UNKNOWN;
        return true;
    }
    const char *problem = source_problem(lines_source(reader->input.lines));
    if (*problem || !reader->has_eof)
        reader->problem = str512_printf("%s: %s, after record %s", path_name(reader->trace->path),
                                        *problem ? problem : "the trace ends without its #eof",
                                        text_count(reader->number).text);
    return false;
}

static uint64_t bytes_read(const struct reader *reader)
{
    return source_progress(lines_source(reader->input.lines));
}

static uint64_t percent_read(const struct reader *reader)
{
    return scale_u64(100, bytes_read(reader), stream_file(reader->trace, 0)->size);
}

static bool seek_record(struct reader *reader, struct seek_target target,
                        struct progress_cb progress)
{
    uint64_t before = sat_sub(target.ordinal, 1);
    struct pin_trace *pin = reader->trace->detail;
    struct pin_seek_point point = pin_seek_points_before(&pin->seek_points, before);
    if (reader->number > before || reader->number < point.records) {
        reader->number = UNKNOWN;
        reader->has_eof = false;
        while (point.records > 0 && !pasted_approach(&reader->input, point.offset)) {
            if (!progress_report(progress, percent_read(reader), 100))
                return false;
        }
        if (point.records == 0)
            pasted_rewind(&reader->input);
        reader->number = point.records;
    }
    for (struct record passed; reader->number < before && next_record(reader, &passed);) {
        if (reader->number % RECORDS_PER_UPDATE == 0 &&
            !progress_report(progress,
                             max_u64(scale_u64(100, reader->number, before), percent_read(reader)),
                             100))
            return false;
    }
    return true;
}

static uint64_t tell_record(const struct reader *reader)
{
    return reader->number;
}

static const char *problem_of(const struct reader *reader)
{
    return *reader->problem.text ? reader->problem.text : NULL;
}

static const char *type_of(const struct record *record)
{
    static const char *const types[] = {
        [PIN_INSTRUCTION] = "ifetch", [PIN_READ] = "read", [PIN_WRITE] = "write"
    };
    return types[record->type];
}

static struct str512 text_of(const struct trace *trace, uint32_t stream,
                             const struct record *record)
{
    (void)trace;
    (void)stream;
    if (record->type == PIN_INSTRUCTION)
        return str512_printf("ifetch @ 0x%" PRIx64, record->value);
    struct str64 size = record->size == UNKNOWN
                            ? (struct str64){ "" }
                            : str64_printf(" %s", text_counted(record->size, "byte").text);
    return str512_printf("%s%s @ 0x%" PRIx64 " by pc 0x%" PRIx64, type_of(record), size.text,
                         record->address, record->value);
}

/* Making a text costs several times more than reading a line. */
struct rejections {
    bool has_screen;
    struct address_prefilter screen;
    uint64_t pcs[1 << 19]; /* of instructions; each is stored plus one */
};

static bool passes(const struct reader *reader, struct matcher *matcher,
                   const struct record *record)
{
    struct rejections *rejected = matcher_memo(matcher, sizeof *rejected);
    if (!rejected->has_screen)
        rejected->screen = matcher_address_prefilter(matcher, "read write bytes @ by pc");
    rejected->has_screen = true;
    bool is_data = record->class == RECORD_DATA;
    uint64_t *slot =
        &rejected->pcs[(record->value + (record->value >> 19)) % LENGTH(rejected->pcs)];
    uint64_t size = record->size == UNKNOWN ? 0 : record->size;
    if (is_data ? !address_prefilter_passes(&rejected->screen, record->address, record->value, size)
                : *slot != 0 && *slot == record->value + 1)
        return false;
    if (matcher_passes_record(matcher, record) &&
        matcher_passes_text(matcher, text_of(reader->trace, 0, record).text))
        return true;
    if (!is_data)
        *slot = record->value + 1;
    return false;
}

static bool find_next(struct reader *reader, struct matcher *matcher, uint64_t last,
                      struct record *record)
{
    while (reader->number < last && !matcher_hit_match_limit(matcher) &&
           next_record(reader, record)) {
        if (passes(reader, matcher, record))
            return true;
    }
    return false;
}

const struct format format_pin_trace = {
    .open = open_trace,
    .close = close_trace,
    .scan = pin_scan,
    .check_inputs = FOR_PIN_TRACES,
    .counters = counters,
    .counter_count = PIN_COUNTS,
    .stream_file = stream_file,
    .cache_key = format_cache_key_of_name,
    .restore = restore,
    .reader_open = open_reader,
    .reader_close = close_reader,
    .reader_seek = seek_record,
    .reader_next = next_record,
    .reader_find_next = find_next,
    .reader_tell = tell_record,
    .reader_progress = bytes_read,
    .reader_problem = problem_of,
    .record_type = type_of,
    .record_text = text_of,
};
