#include "turns.h"

#include <stdlib.h>

#include "core_clocks.h"
#include "turn_order.h"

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

static struct turn read_turn(const struct survey *survey, uint32_t number, uint64_t row)
{
    const struct surveyed_stream *stream = &survey->streams[number];
    struct slice slice = slice_at(stream->slices, row);
    struct turn turn = { .tid = slice.tid, .stream = number, .first_row = row, .time = slice.time };
    do {
        turn.flags |= slice.flags;
        turn.has_instructions |= slice.length > 0;
        turn.end_time = slice.end_time != UNKNOWN ? slice.end_time : slice.time;
        if (++row < stream->summary.slice_count)
            slice = slice_at(stream->slices, row);
    } while (row < stream->summary.slice_count && slice.tid == turn.tid &&
             !(slice.flags & SLICE_TURN));
    struct slice last = slice_at(stream->indexed_slices, row - 1);
    turn.end_row = row;
    turn.first_pc = last.first_pc;
    turn.next_pc = last.next_pc;
    turn.is_dated = survey->has_simulated_clock || turn.flags & SLICE_STAMP;
    return turn;
}

static struct table *list_turns(const struct survey *survey)
{
    struct table *turns = table_new(table_pager(survey->slices), sizeof(struct turn));
    for (uint32_t i = 0; i < survey->trace->streams.count; i++) {
        for (struct turn turn = { 0 }; turn.end_row < survey->streams[i].summary.slice_count;) {
            turn = read_turn(survey, i, turn.end_row);
            if (turn.tid != NO_ID)
                table_append(turns, &turn);
        }
    }
    return turns;
}

static void report_order(struct survey *survey, int64_t tid, enum turn_certainty certainty)
{
    struct place place = place_nowhere();
    place.tid = tid;
    if (certainty == TURNS_AMBIGUOUS)
        findings_fold(&survey->findings, 0, finding_at(CHECK_TURN_ORDER, place),
                      "the turns of %s fit together in more than one order, so its migrations and "
                      "the numbers of its instructions are inferred",
                      text_thread(tid).text);
    else if (certainty == TURNS_BROKEN)
        findings_fold(&survey->findings, 0, finding_at(CHECK_TURN_ORDER, place),
                      "the turns of %s do not lead into each other, so some of its work is missing "
                      "or repeated",
                      text_thread(tid).text);
}

static void rank_turns(struct survey *survey, struct table *turns)
{
    struct turn_evidence evidence = {
        .share_a_clock = !survey->cpus_are_cores,
        .is_whole = survey->complete && !survey->damaged,
    };
    table_sort(turns, by_thread);
    for (uint64_t first = 0, end = 0; first < table_count(turns); first = end) {
        int64_t tid = turn_at(turns, first).tid;
        while (end < table_count(turns) && turn_at(turns, end).tid == tid)
            end++;
        enum turn_certainty certainty = turn_order_settle(turns, first, end, evidence);
        if (evidence.is_whole && survey->trace->whole)
            report_order(survey, tid, certainty);
    }
}

/* A turn with no timestamp has its core's latest, but cannot start before its thread's last ends.
 */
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

static void write_turn(struct table *slices, const struct turn *turn)
{
    for (uint64_t row = turn->first_row; row < turn->end_row; row++) {
        struct slice slice = slice_at(slices, row);
        slice.turn_time = turn->rank;
        slice.time = turn->is_dated ? slice.time : turn->time;
        table_write(slices, row, 1, &slice);
    }
}

/* The survey's slices are those of the streams, without the idle ones. */
static void update_survey(struct survey *survey)
{
    uint64_t *next_rows = memory_zeroed(survey->trace->streams.count, sizeof *next_rows);
    for (uint64_t row = 0; row < table_count(survey->slices); row++) {
        struct slice slice = slice_at(survey->slices, row);
        struct slice arranged;
        do
            arranged = slice_at(survey->streams[slice.stream].slices, next_rows[slice.stream]++);
        while (arranged.tid == NO_ID);
        arranged.cpu = slice.cpu; /* which the survey may have refused */
        table_write(survey->slices, row, 1, &arranged);
    }
    free(next_rows);
}

void turns_arrange(struct survey *survey)
{
    size_t count = survey->trace->streams.count;
    for (size_t i = 0; i < count; i++)
        survey->streams[i].indexed_slices = survey->streams[i].slices;
    core_clocks_detect(survey);
    for (uint32_t i = 0; i < count; i++)
        survey->streams[i].slices = survey->streams[i].own_slices = core_clocks_apply(survey, i);
    struct table *turns = list_turns(survey);
    rank_turns(survey, turns);
    date_undated_turns(turns);
    table_sort(turns, by_stream);
    for (uint64_t i = 0; i < table_count(turns); i++) {
        struct turn turn = turn_at(turns, i);
        write_turn(survey->streams[turn.stream].own_slices, &turn);
    }
    table_free(turns);
    update_survey(survey);
}
