#include "find_next.h"

enum {
    RECORDS_PER_UPDATE = 1 << 18
};

static bool find_by_reading(const struct trace *trace, struct reader *reader,
                            struct matcher *matcher, uint64_t last, struct decoded_record *decoded)
{
    const struct format *format = trace->format;
    while (format->reader_tell(reader) < last && !matcher_hit_match_limit(matcher) &&
           format->reader_next(reader, &decoded->record)) {
        if (!matcher_passes_record(matcher, &decoded->record))
            continue;
        decoded_record_of(decoded, trace, reader);
        if (matcher_passes_text(matcher, decoded->text.text))
            return true;
    }
    return false;
}

enum search_end find_until(const struct trace *trace, struct reader *reader,
                           struct matcher *matcher, uint64_t last, struct progress_cb progress,
                           struct decoded_record *decoded)
{
    const struct format *format = trace->format;
    uint64_t stride = format->reader_find_next ? RECORDS_PER_UPDATE : RECORDS_PER_UPDATE / 32;
    for (uint64_t until = 0; until < last;) {
        until = min_u64(last, sat_add(format->reader_tell(reader), stride));
        if (format->reader_find_next
                ? format->reader_find_next(reader, matcher, until, &decoded->record)
                : find_by_reading(trace, reader, matcher, until, decoded)) {
            if (format->reader_find_next)
                decoded_record_of(decoded, trace, reader);
            return decoded->record.number <= last ? SEARCH_SATISFIED : SEARCH_EXHAUSTED;
        }
        if (matcher_hit_match_limit(matcher))
            return SEARCH_RUNAWAY;
        if (!progress_report(progress, format->reader_tell(reader), last))
            return SEARCH_CALLED_OFF;
        if (format->reader_tell(reader) < until)
            break;
    }
    return SEARCH_EXHAUSTED;
}
