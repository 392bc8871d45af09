#include "turns.h"

#include <stdlib.h>

#include "cores.h"
#include "turn_order.h"
#include "weft/model/snapshot_build.h"
#include "weft/model/thread_text.h"

static int by_stream(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    ORDER_BY(a->stream, b->stream);
    ORDER_BY(a->first_row, b->first_row);
    return 0;
}

static int by_thread(const void *left, const void *right)
{
    ORDER_BY(((const struct turn *)left)->tid, ((const struct turn *)right)->tid);
    return by_stream(left, right);
}

static int by_rank(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->rank, b->rank);
    return 0;
}

static struct turn read_turn(const struct snapshot *snapshot, uint32_t number, uint64_t row)
{
    const struct snapshot_stream *stream = &snapshot->streams[number];
    struct index_entry entry = index_entry_at(stream->entries, row);
    struct turn turn = { .tid = entry.tid, .stream = number, .first_row = row, .time = entry.time };
    do {
        turn.flags |= entry.flags;
        turn.has_instructions |= entry.length > 0;
        turn.end_time = entry.end_time != UNKNOWN ? entry.end_time : entry.time;
        if (++row < stream->summary.entry_count)
            entry = index_entry_at(stream->entries, row);
    } while (row < stream->summary.entry_count && entry.tid == turn.tid &&
             !(entry.flags & INDEX_ENTRY_TURN));
    struct index_entry last = index_entry_at(stream->indexed_entries, row - 1);
    turn.end_row = row;
    turn.first_pc = last.first_pc;
    turn.next_pc = last.next_pc;
    turn.is_dated = snapshot->has_simulated_clock || turn.flags & INDEX_ENTRY_TIMESTAMP;
    return turn;
}

static struct table *list_turns(const struct snapshot *snapshot)
{
    struct table *turns = table_new(table_pager(snapshot->entries), sizeof(struct turn));
    for (uint32_t i = 0; i < snapshot->trace->streams.count; i++) {
        for (struct turn turn = { 0 }; turn.end_row < snapshot->streams[i].summary.entry_count;) {
            turn = read_turn(snapshot, i, turn.end_row);
            if (turn.tid != NO_ID)
                table_append(turns, &turn);
        }
    }
    return turns;
}

static void report_order(struct snapshot *snapshot, int64_t tid, enum turn_certainty certainty)
{
    struct location location = location_nowhere();
    location.tid = tid;
    if (certainty == TURNS_AMBIGUOUS)
        findings_fold(&snapshot->findings, 0, finding_at(CHECK_TURN_ORDER, location),
                      "the runs of %s on different cores fit together in more than one order, so "
                      "its migrations and instruction numbers are inferred",
                      text_thread(tid).text);
    else if (certainty == TURNS_BROKEN)
        findings_fold(&snapshot->findings, 0, finding_at(CHECK_TURN_ORDER, location),
                      "the runs of %s on different cores do not join up, so some of its work is "
                      "missing or repeated",
                      text_thread(tid).text);
}

static void rank_turns(struct snapshot *snapshot, struct table *turns)
{
    struct turn_evidence evidence = {
        .share_a_clock = !snapshot->cpus_are_cores,
        .is_whole = snapshot->complete && !snapshot->damaged,
    };
    table_sort(turns, by_thread);
    for (uint64_t first = 0, end = 0; first < table_count(turns); first = end) {
        int64_t tid = turn_at(turns, first).tid;
        while (end < table_count(turns) && turn_at(turns, end).tid == tid)
            end++;
        enum turn_certainty certainty = turn_order_find(turns, first, end, evidence);
        if (evidence.is_whole && snapshot->trace->has_all_streams)
            report_order(snapshot, tid, certainty);
    }
}

/* A turn with no timestamp takes its core's latest, but starts after its thread's previous turn. */
static void date_undated_turns(struct table *turns)
{
    table_sort(turns, by_rank);
    uint64_t reached = UNKNOWN;
    for (uint64_t row = 0; row < table_count(turns); row++) {
        struct turn turn = turn_at(turns, row);
        if (!turn.is_dated && turn.rank > 0 && reached != UNKNOWN &&
            (turn.time == UNKNOWN || turn.time < reached)) {
            turn.time = turn.end_time = reached;
            table_write(turns, row, 1, &turn);
        }
        reached = turn.end_time;
    }
}

static void write_turn(struct table *entries, const struct turn *turn)
{
    for (uint64_t row = turn->first_row; row < turn->end_row; row++) {
        struct index_entry entry = index_entry_at(entries, row);
        entry.turn_time = turn->rank;
        entry.time = turn->is_dated ? entry.time : turn->time;
        table_write(entries, row, 1, &entry);
    }
}

/* Copies the streams' index entries, without the idle ones, over the snapshot's. */
static void update_snapshot(struct snapshot *snapshot)
{
    uint64_t *next_rows = memory_zeroed(snapshot->trace->streams.count, sizeof *next_rows);
    for (uint64_t row = 0; row < table_count(snapshot->entries); row++) {
        struct index_entry entry = index_entry_at(snapshot->entries, row);
        struct index_entry arranged;
        do
            arranged =
                index_entry_at(snapshot->streams[entry.stream].entries, next_rows[entry.stream]++);
        while (arranged.tid == NO_ID);
        arranged.cpu = entry.cpu; /* the snapshot may have dropped the cpu */
        table_write(snapshot->entries, row, 1, &arranged);
    }
    free(next_rows);
}

static void map_own_cores(struct snapshot *snapshot)
{
    size_t count = snapshot->trace->streams.count;
    int64_t *cpus = memory_zeroed(count, sizeof *cpus);
    replay_map_cores(snapshot, snapshot, (struct cpu_list){ 0 }, cpus);
    for (size_t i = 0; i < count; i++)
        snapshot->streams[i].cpu = cpus[i];
    free(cpus);
}

/* Sets each index entry's `turn_time` to the rank of its turn among its thread's. */
static void order_turns(struct snapshot *snapshot)
{
    core_clocks_align(snapshot);
    struct table *turns = list_turns(snapshot);
    rank_turns(snapshot, turns);
    date_undated_turns(turns);
    table_sort(turns, by_stream);
    for (uint64_t i = 0; i < table_count(turns); i++) {
        struct turn turn = turn_at(turns, i);
        write_turn(snapshot->streams[turn.stream].own_entries, &turn);
    }
    table_free(turns);
    update_snapshot(snapshot);
}

static bool is_before_record(const void *row, const void *record)
{
    return ((const struct index_entry *)row)->record < *(const uint64_t *)record;
}

struct index_entry turns_indexed_entry(const struct snapshot *snapshot,
                                       const struct index_entry *entry)
{
    const struct snapshot_stream *stream = &snapshot->streams[entry->stream];
    return index_entry_at(stream->indexed_entries,
                          table_search(stream->indexed_entries, 0, stream->summary.entry_count,
                                       is_before_record, &entry->record));
}

/* Returns the row of a thread's first index entry after work that the files lack, or UNKNOWN. From
 * there on its instructions cannot be numbered. */
static uint64_t find_break(const struct snapshot *snapshot, const struct thread_ref *thread)
{
    struct index_entry before = { 0 };
    uint64_t next_pc = UNKNOWN;
    bool has_header = false;
    bool starts_turn = false; /* the current turn has had no instruction yet */
    uint64_t turn_row = thread->first;
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct index_entry entry = index_entry_at(snapshot->entries, row);
        struct index_entry indexed = turns_indexed_entry(snapshot, &entry);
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

void turns_add_threads(struct snapshot *snapshot)
{
    map_own_cores(snapshot);
    order_turns(snapshot);
    snapshot_add_threads(snapshot);
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        struct thread_ref *thread = &snapshot->threads.items[i];
        thread->first_unnumbered = find_break(snapshot, thread);
    }
}

bool turns_may_skip_work(const struct snapshot *snapshot, uint64_t row)
{
    struct index_entry entry = index_entry_at(snapshot->entries, row);
    const struct thread_ref *thread = snapshot_thread(snapshot, entry.tid);
    if (!thread || row == thread->first || row < thread->first_unnumbered ||
        !(entry.flags & INDEX_ENTRY_TURN))
        return false;
    struct index_entry before = index_entry_at(snapshot->entries, row - 1);
    uint64_t next_pc = turns_indexed_entry(snapshot, &before).next_pc;
    return next_pc == UNKNOWN || next_pc != turns_indexed_entry(snapshot, &entry).first_pc;
}
