#include "find_next.h"

enum {
    RECORDS_PER_UPDATE = 1 << 18
};

static bool find_by_reading(struct reader *reader, struct matcher *matcher, uint64_t last,
                            struct decoded_record *decoded)
{
    while (reader_tell(reader) < last && !matcher_hit_match_limit(matcher) &&
           reader_next(reader, &decoded->record)) {
        if (!matcher_passes_record(matcher, &decoded->record))
            continue;
        reader_decode(reader, decoded);
        if (matcher_passes_text(matcher, decoded->text.text))
            return true;
    }
    return false;
}

enum search_end find_until(struct reader *reader, struct matcher *matcher, uint64_t last,
                           struct progress_cb progress, struct decoded_record *decoded)
{
    uint64_t stride = reader->ops->find_next ? RECORDS_PER_UPDATE : RECORDS_PER_UPDATE / 32;
    for (uint64_t until = 0; until < last;) {
        until = min_u64(last, sat_add(reader_tell(reader), stride));
        if (reader->ops->find_next
                ? reader->ops->find_next(reader, matcher, until, &decoded->record)
                : find_by_reading(reader, matcher, until, decoded)) {
            if (reader->ops->find_next)
                reader_decode(reader, decoded);
            return decoded->record.number <= last ? SEARCH_SATISFIED : SEARCH_EXHAUSTED;
        }
        if (matcher_hit_match_limit(matcher))
            return SEARCH_RUNAWAY;
        if (!progress_report(progress, reader_tell(reader), last))
            return SEARCH_CALLED_OFF;
        if (reader_tell(reader) < until)
            break;
    }
    return SEARCH_EXHAUSTED;
}
