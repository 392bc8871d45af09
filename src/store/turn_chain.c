#include "weft/turn_chain.h"

static bool is_before_record(const void *row, const void *record)
{
    return ((const struct slice *)row)->record < *(const uint64_t *)record;
}

struct slice turn_chain_slice(const struct survey *survey, const struct slice *slice)
{
    const struct surveyed_stream *stream = &survey->streams[slice->stream];
    return slice_at(stream->indexed_slices,
                    table_search(stream->indexed_slices, 0, stream->summary.slice_count,
                                 is_before_record, &slice->record));
}

uint64_t turn_chain_find_break(const struct survey *survey, const struct thread *thread)
{
    struct slice before = { 0 };
    uint64_t next_pc = UNKNOWN;
    bool has_header = false;
    bool starts_turn = false; /* the turn at hand has had no instruction yet */
    uint64_t turn_row = thread->first;
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct slice slice = slice_at(survey->slices, row);
        struct slice indexed = turn_chain_slice(survey, &slice);
        has_header |= (slice.flags & SLICE_THREAD_START) != 0;
        starts_turn |= (slice.flags & SLICE_TURN) != 0;
        turn_row = slice.flags & SLICE_TURN ? row : turn_row;
        bool follows_hole =
            !(slice.flags & SLICE_TURN) && slice.instruction != before.instruction + before.length;
        bool jumps = starts_turn && next_pc != UNKNOWN && indexed.first_pc != UNKNOWN &&
                     indexed.first_pc != next_pc;
        if (follows_hole || jumps || (slice.length > 0 && !has_header))
            return follows_hole ? row : turn_row;
        if (slice.length > 0 || slice.flags & (SLICE_SIGNAL | SLICE_NEW_WINDOW) || !starts_turn) {
            next_pc = indexed.next_pc;
            starts_turn = false;
        }
        before = slice;
    }
    return UNKNOWN;
}
