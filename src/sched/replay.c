/* The schedule that a replay's core files give.
 *
 * A core file says which thread took each turn and for how many instructions, but not which of the
 * thread's instructions those were. With no recording, the survey's order of turns stands.
 *
 * Each core's turns are in order, so a thread's story is a merge of one queue per core. The next
 * turn is the head whose CPU_ID markers fall where the recording has its next ones. Of several, it
 * is one that starts at the right PC; then the one whose addresses are the recording's; and then
 * the first in the survey. If none fits, work is missing or repeated, and a timestamp finds the
 * footing again. */
#include <stdlib.h>

#include "addresses.h"
#include "weft/schedule.h"
#include "weft/turn_chain.h"

enum {
    READER_BYTES = 1 << 20 /* for the checkpoints of each side */
};

struct turn {
    uint64_t first, end; /* rows of the replay's survey */
    uint64_t length;
    uint64_t markers;
    uint64_t first_marker_offset; /* in instructions from its start */
    uint64_t first_marker_time;
    uint64_t time;
    uint64_t record;
    uint64_t instruction;       /* its stream's, before it */
    uint64_t first_pc, next_pc; /* or UNKNOWN */
    uint32_t stream;
    uint32_t flags;
};

TABLE_OF(turn)

struct landmark {
    uint64_t ordinal;
    uint64_t time;
    int64_t cpu;
    uint64_t slice;
};

TABLE_OF(landmark)

enum fit {
    FIT_NONE,
    FIT_BLANK, /* it has no marker, and the recording has none there either */
    FIT_ORDINALS,
    FIT_EXACT, /* in timestamps and cpus too */
};

struct queue {
    struct turn head;
    uint64_t next, end;         /* the turns behind it */
    enum fit fit;               /* of the head, at the thread's next instruction */
    bool is_candidate;          /* to come next */
    struct addresses addresses; /* of the head; empty until they are needed */
};

struct aligner {
    const struct survey *replay;
    const struct survey *recording;
    struct schedule *schedule;
    const int64_t *cpus; /* by stream */
    bool has_own_clock;
    struct readers *replay_readers, *recording_readers;

    /* For the thread at hand. */
    int64_t tid;
    struct table *turns;
    struct table *landmarks; /* its markers in the recording */
    VECTOR(struct queue) queues;
    uint64_t total; /* its instructions in the recording, or UNKNOWN */
    uint64_t ordinal;
    uint64_t landmark;
    uint64_t next_pc; /* by the latest turn, or UNKNOWN */
};

static int by_core(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    ORDER_BY(a->stream, b->stream);
    ORDER_BY(a->record, b->record);
    return 0;
}

static struct turn read_turn(const struct survey *replay, uint64_t first, uint64_t end)
{
    struct turn turn = { .first = first };
    for (turn.end = first; turn.end < end; turn.end++) {
        struct slice slice = slice_at(replay->slices, turn.end);
        if (turn.end == first) {
            turn.time = slice.time;
            turn.record = slice.record;
            turn.instruction = slice.instruction;
            turn.stream = slice.stream;
        } else if (slice.flags & SLICE_TURN) {
            break;
        }
        if (slice.flags & SLICE_MARKER && turn.markers++ == 0) {
            turn.first_marker_offset = turn.length;
            turn.first_marker_time = slice.time;
        }
        turn.length += slice.length;
        turn.flags |= slice.flags;
    }
    struct slice last = slice_at(replay->slices, turn.end - 1);
    struct slice indexed = turn_chain_slice(replay, &last);
    turn.first_pc = indexed.first_pc;
    turn.next_pc = indexed.next_pc;
    return turn;
}

static void list_turns(struct aligner *aligner, const struct thread *thread)
{
    table_truncate(aligner->turns, 0);
    for (struct turn turn = { .end = thread->first }; turn.end < thread->end;) {
        turn = read_turn(aligner->replay, turn.end, thread->end);
        table_append(aligner->turns, &turn);
    }
}

static void list_landmarks(struct aligner *aligner)
{
    const struct thread *thread = survey_thread(aligner->recording, aligner->tid);
    table_truncate(aligner->landmarks, 0);
    aligner->total = thread ? thread->instructions : UNKNOWN;
    for (uint64_t row = thread ? thread->first : 0; thread && row < thread->end; row++) {
        struct slice slice = slice_at(aligner->recording->slices, row);
        struct landmark landmark = { slice.start, slice.time, slice.cpu, row };
        if (slice.flags & SLICE_MARKER)
            table_append(aligner->landmarks, &landmark);
    }
}

static void form_queues(struct aligner *aligner)
{
    table_sort(aligner->turns, by_core);
    aligner->queues.count = 0;
    for (uint64_t i = 0; i < table_count(aligner->turns); i++) {
        struct turn turn = turn_at(aligner->turns, i);
        size_t count = aligner->queues.count;
        if (count > 0 && aligner->queues.items[count - 1].head.stream == turn.stream)
            aligner->queues.items[count - 1].end++;
        else
            VECTOR_PUSH(&aligner->queues,
                        (struct queue){ .head = turn, .next = i + 1, .end = i + 1 });
    }
}

static uint64_t landmark_ordinal(const struct aligner *aligner, uint64_t index)
{
    return index < table_count(aligner->landmarks) ? landmark_at(aligner->landmarks, index).ordinal
                                                   : UNKNOWN;
}

static enum fit fit_of(const struct aligner *aligner, const struct turn *turn, uint64_t start,
                       uint64_t landmark)
{
    uint64_t end = start + turn->length;
    uint64_t following = landmark_ordinal(aligner, landmark + turn->markers);
    bool ends_well = turn->flags & SLICE_THREAD_EXIT ? end == aligner->total && following == UNKNOWN
                                                     : end <= aligner->total && end <= following;
    if (!ends_well || (turn->flags & SLICE_THREAD_START && start > 0))
        return FIT_NONE;
    enum fit fit = turn->markers == 0 ? FIT_BLANK : FIT_EXACT;
    for (uint64_t row = turn->first; row < turn->end; row++) {
        struct slice slice = slice_at(aligner->replay->slices, row);
        if (slice.flags & SLICE_MARKER) {
            if (landmark_ordinal(aligner, landmark) != start)
                return FIT_NONE;
            struct landmark recorded = landmark_at(aligner->landmarks, landmark++);
            if (recorded.time != slice.time || recorded.cpu != slice.cpu)
                fit = FIT_ORDINALS;
        }
        start += slice.length;
    }
    return fit;
}

/* How well the head of a queue would come next, by one kind of evidence. More is better. */
typedef uint64_t evidence(struct aligner *aligner, struct queue *queue, const void *context);

/* Keeps the candidates that do best. Returns how many there are. */
static size_t narrow(struct aligner *aligner, evidence *weigh, const void *context)
{
    size_t count = 0;
    uint64_t best = 0;
    for (size_t i = 0; i < aligner->queues.count; i++) {
        struct queue *queue = &aligner->queues.items[i];
        uint64_t weight = queue->is_candidate ? weigh(aligner, queue, context) : 0;
        queue->is_candidate &= weight >= best;
        for (size_t k = 0; k < i && weight > best && count > 0; k++)
            aligner->queues.items[k].is_candidate = false;
        count = weight > best ? 1 : count + queue->is_candidate;
        best = greater(best, weight);
    }
    return count;
}

static uint64_t by_markers(struct aligner *aligner, struct queue *queue, const void *context)
{
    (void)context;
    /* In a loop, markers at the right distances are no better evidence than none. */
    return aligner->has_own_clock ? queue->fit != FIT_NONE : queue->fit;
}

static uint64_t by_pc(struct aligner *aligner, struct queue *queue, const void *context)
{
    (void)context;
    return queue->head.first_pc == aligner->next_pc || queue->head.first_pc == UNKNOWN ||
           aligner->next_pc == UNKNOWN;
}

static uint64_t by_addresses(struct aligner *aligner, struct queue *queue, const void *recorded)
{
    const struct turn *turn = &queue->head;
    if (queue->addresses.count == 0 && turn->length > 0)
        addresses_read(&queue->addresses, aligner->replay->trace, aligner->replay_readers,
                       turn->stream, turn->instruction + 1, turn->length);
    return addresses_agree(&queue->addresses, recorded);
}

static uint64_t by_survey(struct aligner *aligner, struct queue *queue, const void *context)
{
    (void)aligner;
    (void)context;
    return UINT64_MAX - queue->head.first;
}

static void narrow_by_addresses(struct aligner *aligner)
{
    const struct survey *recording = aligner->recording;
    const struct thread *thread = survey_thread(recording, aligner->tid);
    uint64_t length = UNKNOWN;
    for (size_t i = 0; i < aligner->queues.count; i++) {
        const struct queue *queue = &aligner->queues.items[i];
        if (queue->is_candidate && queue->fit != FIT_NONE && queue->head.length > 0)
            length = lesser(length, queue->head.length);
    }
    if (!thread || length == UNKNOWN || recording->trace->sharding != BY_THREAD)
        return;
    struct place place = survey_instruction_place(recording, thread, aligner->ordinal + 1);
    struct addresses recorded = { 0 };
    addresses_read(&recorded, recording->trace, aligner->recording_readers, place.stream,
                   place.instruction, length);
    narrow(aligner, by_addresses, &recorded);
    free(recorded.items);
}

static struct queue *choose_queue(struct aligner *aligner)
{
    for (size_t i = 0; i < aligner->queues.count; i++) {
        struct queue *queue = &aligner->queues.items[i];
        queue->fit = fit_of(aligner, &queue->head, aligner->ordinal, aligner->landmark);
        queue->is_candidate = true;
    }
    narrow(aligner, by_markers, NULL);
    if (narrow(aligner, by_pc, NULL) > 1)
        narrow_by_addresses(aligner);
    narrow(aligner, by_survey, NULL);
    struct queue *queue = aligner->queues.items;
    while (!queue->is_candidate)
        queue++;
    return queue;
}

static bool is_before_time(const void *row, const void *time)
{
    return ((const struct landmark *)row)->time < *(const uint64_t *)time;
}

static bool is_before_ordinal(const void *row, const void *ordinal)
{
    return ((const struct landmark *)row)->ordinal < *(const uint64_t *)ordinal;
}

/* Moves to where the recording has a turn's first timestamp. False if it has none. */
static bool find_by_timestamp(struct aligner *aligner, const struct turn *turn)
{
    uint64_t count = turn->markers > 0 ? table_count(aligner->landmarks) : 0;
    uint64_t found = UNKNOWN;
    for (uint64_t i =
             table_search(aligner->landmarks, 0, count, is_before_time, &turn->first_marker_time);
         i < count; i++) {
        struct landmark landmark = landmark_at(aligner->landmarks, i);
        if (landmark.time != turn->first_marker_time)
            break;
        if (landmark.ordinal < turn->first_marker_offset)
            continue;
        bool fits =
            fit_of(aligner, turn, landmark.ordinal - turn->first_marker_offset, i) != FIT_NONE;
        /* A simulator's own clock can hit a recorded timestamp by chance, so it has to fit too. */
        if (fits || (found == UNKNOWN && !aligner->has_own_clock))
            found = i;
        if (fits && i >= aligner->landmark)
            break;
    }
    if (found == UNKNOWN)
        return false;
    aligner->landmark = found;
    aligner->ordinal = landmark_ordinal(aligner, found) - turn->first_marker_offset;
    return true;
}

static void find_footing(struct aligner *aligner, const struct turn *turn)
{
    if (find_by_timestamp(aligner, turn))
        return;
    if (turn->flags & SLICE_THREAD_START)
        aligner->ordinal = 0;
    else if (turn->flags & SLICE_THREAD_EXIT && aligner->total != UNKNOWN)
        aligner->ordinal =
            greater(aligner->ordinal, capped_difference(aligner->total, turn->length));
    uint64_t first_marker = aligner->ordinal + turn->first_marker_offset;
    aligner->landmark = table_search(aligner->landmarks, 0, table_count(aligner->landmarks),
                                     is_before_ordinal, &first_marker);
}

static void note_foreign_markers(struct aligner *aligner, const struct turn *turn)
{
    struct foreign foreign = {
        .tid = aligner->tid,
        .ordinal = aligner->ordinal,
        .stream_cpu = aligner->cpus[turn->stream],
    };
    for (uint64_t row = turn->first, landmark = aligner->landmark; row < turn->end; row++) {
        struct slice slice = slice_at(aligner->replay->slices, row);
        if (slice.flags & SLICE_MARKER && slice.cpu != NO_ID && slice.cpu != foreign.stream_cpu) {
            foreign.marker_cpu = slice.cpu;
            foreign.time = slice.time;
            foreign.slice = aligner->replay == aligner->recording ? row : UNKNOWN;
            if (landmark_ordinal(aligner, landmark) == foreign.ordinal)
                foreign.slice = landmark_at(aligner->landmarks, landmark).slice;
            table_append(aligner->schedule->foreign, &foreign);
        }
        landmark += (slice.flags & SLICE_MARKER) != 0;
        foreign.ordinal += slice.length;
    }
}

static void place_turn(struct aligner *aligner, const struct turn *turn)
{
    struct run run = {
        .tid = aligner->tid,
        .cpu = aligner->cpus[turn->stream],
        .start = aligner->ordinal,
        .length = turn->length,
        .time = turn->time,
        .order = turn->record,
        .slice = turn->first,
        .filed_cpu = NO_ID,
    };
    table_append(aligner->schedule->runs, &run);
    note_foreign_markers(aligner, turn);
    aligner->ordinal += turn->length;
    aligner->landmark += turn->markers;
    if (turn->length > 0 || turn->flags & SLICE_SIGNAL)
        aligner->next_pc = turn->next_pc;
}

static void align_thread(struct aligner *aligner, const struct thread *thread)
{
    aligner->tid = thread->tid;
    aligner->ordinal = aligner->landmark = 0;
    aligner->next_pc = UNKNOWN;
    list_turns(aligner, thread);
    if (aligner->replay == aligner->recording) {
        for (uint64_t i = 0; i < table_count(aligner->turns); i++) {
            struct turn turn = turn_at(aligner->turns, i);
            place_turn(aligner, &turn);
        }
        return;
    }
    list_landmarks(aligner);
    form_queues(aligner);
    while (aligner->queues.count > 0) {
        struct queue *queue = choose_queue(aligner);
        if (queue->fit == FIT_NONE || (queue->fit == FIT_ORDINALS && !aligner->has_own_clock))
            find_footing(aligner, &queue->head);
        place_turn(aligner, &queue->head);
        free(queue->addresses.items);
        queue->addresses = (struct addresses){ 0 };
        if (queue->next < queue->end)
            queue->head = turn_at(aligner->turns, queue->next++);
        else
            *queue = aligner->queues.items[--aligner->queues.count];
    }
}

static struct cpu_list cpus_of(const struct schedule *claimed)
{
    struct cpu_list cpus = { 0 };
    struct map seen = { .value_size = 1 };
    for (uint64_t i = 0; claimed && i < table_count(claimed->runs); i++) {
        int64_t cpu = run_at(claimed->runs, i).cpu;
        bool is_new = false;
        map_obtain(&seen, (uint64_t)cpu, &is_new);
        if (is_new && cpu != NO_ID)
            VECTOR_PUSH(&cpus, cpu);
    }
    map_clear(&seen);
    VECTOR_SORT(&cpus, compare_ids);
    return cpus;
}

struct schedule *schedule_from_replay(const struct survey *replay, const struct survey *recording,
                                      const struct schedule *claimed)
{
    const struct trace *trace = replay->trace;
    struct pager *pager = table_pager(replay->slices);
    struct schedule *schedule = schedule_new(ACCOUNT_REPLAY, "replay", pager);
    schedule->tells_markers = true;
    schedule->is_damaged = replay->damaged;

    int64_t *cpus = memory_zeroed(trace->streams.count, sizeof *cpus);
    struct cpu_list filed = cpus_of(claimed);
    schedule->as_traced = survey_map_cores(replay, recording, filed, cpus);
    free(filed.items);
    for (size_t i = 0; i < trace->streams.count; i++)
        VECTOR_PUSH(&schedule->mapping,
                    (struct core_mapping){ trace->streams.items[i].id, cpus[i] });

    struct aligner aligner = {
        .replay = replay,
        .recording = recording,
        .schedule = schedule,
        .cpus = cpus,
        .has_own_clock = survey_has_own_clock(replay, recording),
        .replay_readers = readers_new(trace, READER_BYTES),
        .recording_readers = readers_new(recording->trace, READER_BYTES),
        .turns = table_new(pager, sizeof(struct turn)),
        .landmarks = table_new(pager, sizeof(struct landmark)),
    };
    for (size_t i = 0; i < replay->threads.count; i++)
        align_thread(&aligner, &replay->threads.items[i]);
    if (replay != recording)
        schedule_separate_repeats(schedule);
    readers_free(aligner.replay_readers);
    readers_free(aligner.recording_readers);
    table_free(aligner.turns);
    table_free(aligner.landmarks);
    free(aligner.queues.items);
    free(cpus);
    return schedule;
}
