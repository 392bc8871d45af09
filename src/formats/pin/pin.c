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

struct pin_reader {
    struct reader base;
    struct pasted_text input;
    uint64_t number; /* of the latest record; UNKNOWN after a seek that was cancelled */
    bool has_eof;    /* since that record */
    struct str512 problem;
};

static void close_reader(struct reader *base)
{
    struct pin_reader *reader = (struct pin_reader *)base;
    lines_close(reader->input.lines);
    free(reader);
}

static bool next_record(struct reader *base, struct record *record)
{
    struct pin_reader *reader = (struct pin_reader *)base;
    struct pin_line line;
    while (pin_next_line(reader->base.trace, &reader->input, reader->number, &line)) {
        reader->has_eof = line.kind == PIN_EOF ||
                          (reader->has_eof && !pin_is_record(&line) && line.kind != PIN_CUT);
        if (!pin_is_record(&line))
            continue;
        static const enum record_kind kinds[] = {
            [PIN_INSTRUCTION] = RECORD_IFETCH, [PIN_READ] = RECORD_READ, [PIN_WRITE] = RECORD_WRITE
        };
        *record = record_blank(kinds[line.kind], ++reader->number);
        record->pc = line.pc;
        record->size = line.size;
        if (record_is_data(record))
            record->data_address = line.address;
        else
            record->instruction = record->number;
        return true;
    }
    const char *problem = source_problem(lines_source(reader->input.lines));
    if (*problem || !reader->has_eof)
        reader->problem =
            str512_printf("%s: %s, after record %s", path_name(reader->base.trace->path),
                          *problem ? problem : "the trace ends without its #eof",
                          text_count(reader->number).text);
    return false;
}

static uint64_t bytes_read(const struct reader *base)
{
    const struct pin_reader *reader = (const struct pin_reader *)base;
    return source_progress(lines_source(reader->input.lines));
}

static uint64_t percent_read(const struct pin_reader *reader)
{
    return scale_u64(100, bytes_read(&reader->base), stream_file(reader->base.trace, 0)->size);
}

static bool seek_record(struct reader *base, struct seek_target target, struct progress_cb progress)
{
    struct pin_reader *reader = (struct pin_reader *)base;
    uint64_t before = sat_sub(target.ordinal, 1);
    struct pin_trace *pin = reader->base.trace->detail;
    struct pin_seek_point point = pin_seek_points_before(&pin->seek_points, before);
    if (reader->number > before || reader->number < point.records) {
        reader->number = UNKNOWN;
        reader->has_eof = false;
        while (point.records > 0 && !pasted_seek_step(&reader->input, point.offset)) {
            if (!progress_report(progress, percent_read(reader), 100))
                return false;
        }
        if (point.records == 0)
            pasted_rewind(&reader->input);
        reader->number = point.records;
    }
    for (struct record passed; reader->number < before && next_record(&reader->base, &passed);) {
        if (reader->number % RECORDS_PER_UPDATE == 0 &&
            !progress_report(progress,
                             max_u64(scale_u64(100, reader->number, before), percent_read(reader)),
                             100))
            return false;
    }
    return true;
}

static uint64_t tell_record(const struct reader *base)
{
    const struct pin_reader *reader = (const struct pin_reader *)base;
    return reader->number;
}

static const char *problem_of(const struct reader *base)
{
    const struct pin_reader *reader = (const struct pin_reader *)base;
    return *reader->problem.text ? reader->problem.text : NULL;
}

static struct str512 text_of(const struct reader *reader, const struct record *record)
{
    (void)reader;
    if (record->kind == RECORD_IFETCH)
        return str512_printf("ifetch @ 0x%" PRIx64, record->pc);
    struct str64 size = record->size == UNKNOWN
                            ? (struct str64){ "" }
                            : str64_printf(" %s", text_counted(record->size, "byte").text);
    return str512_printf("%s%s @ 0x%" PRIx64 " by pc 0x%" PRIx64, record_kind_name(record->kind),
                         size.text, record->data_address, record->pc);
}

/* Making a text costs several times more than reading a line. */
struct rejections {
    bool has_screen;
    struct address_prefilter screen;
    uint64_t pcs[1 << 19]; /* of instructions; each is stored plus one */
};

static bool passes(const struct pin_reader *reader, struct matcher *matcher,
                   const struct record *record)
{
    struct rejections *rejected = matcher_memo(matcher, sizeof *rejected);
    if (!rejected->has_screen)
        rejected->screen = matcher_address_prefilter(matcher, "read write bytes @ by pc");
    rejected->has_screen = true;
    bool is_data = record_is_data(record);
    uint64_t *slot = &rejected->pcs[(record->pc + (record->pc >> 19)) % LENGTH(rejected->pcs)];
    uint64_t size = record->size == UNKNOWN ? 0 : record->size;
    if (is_data
            ? !address_prefilter_passes(&rejected->screen, record->data_address, record->pc, size)
            : *slot != 0 && *slot == record->pc + 1)
        return false;
    if (matcher_passes_record(matcher, record) &&
        matcher_passes_text(matcher, text_of(&reader->base, record).text))
        return true;
    if (!is_data)
        *slot = record->pc + 1;
    return false;
}

static bool find_next(struct reader *base, struct matcher *matcher, uint64_t last,
                      struct record *record)
{
    struct pin_reader *reader = (struct pin_reader *)base;
    while (reader->number < last && !matcher_hit_match_limit(matcher) &&
           next_record(&reader->base, record)) {
        if (passes(reader, matcher, record))
            return true;
    }
    return false;
}

static const struct reader_ops reader_ops = {
    .close = close_reader,
    .seek = seek_record,
    .next = next_record,
    .tell = tell_record,
    .text = text_of,
    .problem = problem_of,
    .bytes_read = bytes_read,
    .find_next = find_next,
};

static struct reader *open_reader(const struct trace *trace, uint32_t stream, uint64_t memory)
{
    struct pin_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->base = (struct reader){ &reader_ops, trace, stream };
    reader->input.lines = lines_open_seekable(stream_file(trace, stream), memory);
    return &reader->base;
}

static const struct cache_ops cache_ops = { stream_file, format_cache_key_of_name, restore };

const struct format format_pin_trace = {
    .open = open_trace,
    .close = close_trace,
    .scan = pin_scan,
    .check_inputs = FOR_PIN_TRACES,
    .counters = counters,
    .counter_count = PIN_COUNTS,
    .cache = &cache_ops,
    .reader_open = open_reader,
};
