#include "sift.h"

enum {
    RECORDS_PER_LOOK = 1 << 18
};

static bool sift_plainly(const struct trace *trace, struct reader *reader, struct mesh *mesh,
                         uint64_t last, struct hit *hit)
{
    const struct format *format = trace->format;
    while (format->reader_tell(reader) < last && !mesh_has_run_away(mesh) &&
           format->reader_next(reader, &hit->record)) {
        if (!mesh_passes_record(mesh, &hit->record))
            continue;
        hit_describe(hit, trace, reader);
        if (mesh_passes_text(mesh, hit->text.text))
            return true;
    }
    return false;
}

enum search_end sift_until(const struct trace *trace, struct reader *reader, struct mesh *mesh,
                           uint64_t last, struct onlooker onlooker, struct hit *hit)
{
    const struct format *format = trace->format;
    uint64_t stride = format->reader_sift ? RECORDS_PER_LOOK : RECORDS_PER_LOOK / 32;
    for (uint64_t until = 0; until < last;) {
        until = lesser(last, capped_sum(format->reader_tell(reader), stride));
        if (format->reader_sift ? format->reader_sift(reader, mesh, until, &hit->record)
                                : sift_plainly(trace, reader, mesh, until, hit)) {
            if (format->reader_sift)
                hit_describe(hit, trace, reader);
            return hit->record.number <= last ? SEARCH_SATISFIED : SEARCH_EXHAUSTED;
        }
        if (mesh_has_run_away(mesh))
            return SEARCH_RUNAWAY;
        if (!onlooker_agrees(onlooker, format->reader_tell(reader), last))
            return SEARCH_CALLED_OFF;
        if (format->reader_tell(reader) < until)
            break;
    }
    return SEARCH_EXHAUSTED;
}
