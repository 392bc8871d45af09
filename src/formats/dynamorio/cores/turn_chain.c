#include "turn_chain.h"

static bool is_before_record(const void *row, const void *record)
{
    return ((const struct index_entry *)row)->record < *(const uint64_t *)record;
}

struct index_entry turn_chain_entry(const struct snapshot *snapshot,
                                    const struct index_entry *entry)
{
    const struct snapshot_stream *stream = &snapshot->streams[entry->stream];
    return index_entry_at(stream->indexed_entries,
                          table_search(stream->indexed_entries, 0, stream->summary.entry_count,
                                       is_before_record, &entry->record));
}

uint64_t turn_chain_find_break(const struct snapshot *snapshot, const struct thread_ref *thread)
{
    struct index_entry before = { 0 };
    uint64_t next_pc = UNKNOWN;
    bool has_header = false;
    bool starts_turn = false; /* the turn at hand has had no instruction yet */
    uint64_t turn_row = thread->first;
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct index_entry entry = index_entry_at(snapshot->entries, row);
        struct index_entry indexed = turn_chain_entry(snapshot, &entry);
        has_header |= (entry.flags & INDEX_ENTRY_THREAD_START) != 0;
        starts_turn |= (entry.flags & INDEX_ENTRY_TURN) != 0;
        turn_row = entry.flags & INDEX_ENTRY_TURN ? row : turn_row;
        bool follows_hole = !(entry.flags & INDEX_ENTRY_TURN) &&
                            entry.instruction != before.instruction + before.length;
        bool jumps = starts_turn && next_pc != UNKNOWN && indexed.first_pc != UNKNOWN &&
                     indexed.first_pc != next_pc;
        if (follows_hole || jumps || (entry.length > 0 && !has_header))
            return follows_hole ? row : turn_row;
        if (entry.length > 0 || entry.flags & (INDEX_ENTRY_SIGNAL | INDEX_ENTRY_NEW_WINDOW) ||
            !starts_turn) {
            next_pc = indexed.next_pc;
            starts_turn = false;
        }
        before = entry;
    }
    return UNKNOWN;
}
