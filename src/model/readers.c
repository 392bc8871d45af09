#include "weft/model/readers.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_READERS = 4
};

struct readers {
    const struct trace *trace;
    uint64_t memory;
    size_t most;
    struct open_reader {
        uint32_t stream;
        struct reader *reader;
    } open[MAX_READERS]; /* the latest first */

    struct cached_turns turns;
};

struct readers *readers_new(const struct trace *trace, uint64_t memory)
{
    struct readers *readers = memory_zeroed(1, sizeof *readers);
    /* Each holds what its file's compression asks for, and that may be much. */
    uint64_t affordable = memory / max_u64(trace->decompression_bytes, 1);
    readers->trace = trace;
    readers->memory = memory;
    readers->most =
        (size_t)max_u64(min_u64(min_u64(MAX_READERS, trace->streams.count), affordable), 1);
    for (size_t i = 0; i < MAX_READERS; i++)
        readers->open[i].stream = NO_STREAM;
    return readers;
}

void readers_free(struct readers *readers)
{
    for (size_t i = 0; readers && i < MAX_READERS; i++)
        readers->trace->format->reader_close(readers->open[i].reader);
    if (readers)
        table_free(readers->turns.table);
    free(readers);
}

struct reader *readers_get_or_add(struct readers *readers, uint32_t stream)
{
    const struct format *format = readers->trace->format;
    size_t slot = 0;
    while (slot + 1 < readers->most && readers->open[slot].stream != stream)
        slot++;
    struct open_reader found = readers->open[slot];
    if (found.stream != stream) {
        format->reader_close(found.reader);
        found =
            (struct open_reader){ stream, format->reader_open(readers->trace, stream,
                                                              readers->memory / readers->most) };
        if (format->reader_allow_estimates)
            format->reader_allow_estimates(found.reader);
    }
    memmove(&readers->open[1], &readers->open[0], slot * sizeof found);
    readers->open[0] = found;
    return found.reader;
}

struct cached_turns *readers_cached_turns(struct readers *readers)
{
    return &readers->turns;
}

void decoded_record_of(struct decoded_record *decoded, const struct trace *trace,
                       const struct reader *reader)
{
    const struct format *format = trace->format;
    decoded->text = format->reader_text
                        ? format->reader_text(reader)
                        : format->record_text(trace, decoded->stream, &decoded->record);
    decoded->raw = format->reader_raw_record ? format->reader_raw_record(reader)
                                             : (struct raw_record){ .offset = UNKNOWN };
}
