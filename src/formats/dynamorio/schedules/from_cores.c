/* The schedule that a replay's core files give.
 *
 * A core file says which thread took each turn and for how many instructions, but not which of the
 * thread's instructions those were. With no recording, the snapshot's order of turns stands.
 *
 * Each core's turns are in order, so a thread's story is a merge of one queue per core. The next
 * turn is the head whose CPU_ID markers fall where the recording has its next ones. Of several, it
 * is one that starts at the right PC; then the one whose addresses are the recording's; and then
 * the first in the snapshot. If none fits, work is missing or repeated, and a timestamp finds the
 * footing again. */
#include <stdlib.h>

#include "../cores/core_map.h"
#include "../cores/turn_chain.h"
#include "addresses.h"
#include "weft/formats/dynamorio/schedules.h"

enum {
    READER_BYTES = 1 << 20 /* for the seek points of each side */
};

struct turn {
    uint64_t first, end; /* rows of the replay's snapshot */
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

struct recorded_marker {
    uint64_t ordinal;
    uint64_t time;
    int64_t cpu;
    uint64_t entry;
};

TABLE_OF(recorded_marker)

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
    const struct snapshot *replay;
    const struct snapshot *recording;
    struct schedule *schedule;
    const int64_t *cpus; /* by stream */
    bool has_own_clock;
    struct readers *replay_readers, *recording_readers;

    /* For the thread at hand. */
    int64_t tid;
    struct table *turns;
    struct table *recorded_markers; /* its markers in the recording */
    VECTOR(struct queue) queues;
    uint64_t total; /* its instructions in the recording, or UNKNOWN */
    uint64_t ordinal;
    uint64_t recorded_marker;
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

static struct turn read_turn(const struct snapshot *replay, uint64_t first, uint64_t end)
{
    struct turn turn = { .first = first };
    for (turn.end = first; turn.end < end; turn.end++) {
        struct index_entry entry = index_entry_at(replay->entries, turn.end);
        if (turn.end == first) {
            turn.time = entry.time;
            turn.record = entry.record;
            turn.instruction = entry.instruction;
            turn.stream = entry.stream;
        } else if (entry.flags & INDEX_ENTRY_TURN) {
            break;
        }
        if (entry.flags & INDEX_ENTRY_MARKER && turn.markers++ == 0) {
            turn.first_marker_offset = turn.length;
            turn.first_marker_time = entry.time;
        }
        turn.length += entry.length;
        turn.flags |= entry.flags;
    }
    struct index_entry last = index_entry_at(replay->entries, turn.end - 1);
    struct index_entry indexed = turn_chain_entry(replay, &last);
    turn.first_pc = indexed.first_pc;
    turn.next_pc = indexed.next_pc;
    return turn;
}

static void list_turns(struct aligner *aligner, const struct thread_ref *thread)
{
    table_truncate(aligner->turns, 0);
    for (struct turn turn = { .end = thread->first }; turn.end < thread->end;) {
        turn = read_turn(aligner->replay, turn.end, thread->end);
        table_append(aligner->turns, &turn);
    }
}

static void list_recorded_markers(struct aligner *aligner)
{
    const struct thread_ref *thread = snapshot_thread(aligner->recording, aligner->tid);
    table_truncate(aligner->recorded_markers, 0);
    aligner->total = thread ? thread->instructions : UNKNOWN;
    for (uint64_t row = thread ? thread->first : 0; thread && row < thread->end; row++) {
        struct index_entry entry = index_entry_at(aligner->recording->entries, row);
        struct recorded_marker recorded_marker = { entry.start, entry.time, entry.cpu, row };
        if (entry.flags & INDEX_ENTRY_MARKER)
            table_append(aligner->recorded_markers, &recorded_marker);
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

static uint64_t recorded_marker_ordinal(const struct aligner *aligner, uint64_t index)
{
    return index < table_count(aligner->recorded_markers)
               ? recorded_marker_at(aligner->recorded_markers, index).ordinal
               : UNKNOWN;
}

static enum fit fit_of(const struct aligner *aligner, const struct turn *turn, uint64_t start,
                       uint64_t recorded_marker)
{
    uint64_t end = start + turn->length;
    uint64_t following = recorded_marker_ordinal(aligner, recorded_marker + turn->markers);
    bool ends_well = turn->flags & INDEX_ENTRY_THREAD_EXIT
                         ? end == aligner->total && following == UNKNOWN
                         : end <= aligner->total && end <= following;
    if (!ends_well || (turn->flags & INDEX_ENTRY_THREAD_START && start > 0))
        return FIT_NONE;
    enum fit fit = turn->markers == 0 ? FIT_BLANK : FIT_EXACT;
    for (uint64_t row = turn->first; row < turn->end; row++) {
        struct index_entry entry = index_entry_at(aligner->replay->entries, row);
        if (entry.flags & INDEX_ENTRY_MARKER) {
            if (recorded_marker_ordinal(aligner, recorded_marker) != start)
                return FIT_NONE;
            struct recorded_marker recorded =
                recorded_marker_at(aligner->recorded_markers, recorded_marker++);
            if (recorded.time != entry.time || recorded.cpu != entry.cpu)
                fit = FIT_ORDINALS;
        }
        start += entry.length;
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
        best = max_u64(best, weight);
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
        addresses_read(&queue->addresses, aligner->replay_readers, turn->stream,
                       turn->instruction + 1, turn->length);
    return addresses_agree(&queue->addresses, recorded);
}

static uint64_t by_snapshot(struct aligner *aligner, struct queue *queue, const void *context)
{
    (void)aligner;
    (void)context;
    return UINT64_MAX - queue->head.first;
}

static void narrow_by_addresses(struct aligner *aligner)
{
    const struct snapshot *recording = aligner->recording;
    const struct thread_ref *thread = snapshot_thread(recording, aligner->tid);
    uint64_t length = UNKNOWN;
    for (size_t i = 0; i < aligner->queues.count; i++) {
        const struct queue *queue = &aligner->queues.items[i];
        if (queue->is_candidate && queue->fit != FIT_NONE && queue->head.length > 0)
            length = min_u64(length, queue->head.length);
    }
    if (!thread || length == UNKNOWN || !trace_has(recording->trace, CAP_THREAD_STREAMS))
        return;
    struct location location =
        snapshot_instruction_location(recording, thread, aligner->ordinal + 1);
    struct addresses recorded = { 0 };
    addresses_read(&recorded, aligner->recording_readers, location.stream, location.instruction,
                   length);
    narrow(aligner, by_addresses, &recorded);
    free(recorded.items);
}

static struct queue *choose_queue(struct aligner *aligner)
{
    for (size_t i = 0; i < aligner->queues.count; i++) {
        struct queue *queue = &aligner->queues.items[i];
        queue->fit = fit_of(aligner, &queue->head, aligner->ordinal, aligner->recorded_marker);
        queue->is_candidate = true;
    }
    narrow(aligner, by_markers, NULL);
    if (narrow(aligner, by_pc, NULL) > 1)
        narrow_by_addresses(aligner);
    narrow(aligner, by_snapshot, NULL);
    struct queue *queue = aligner->queues.items;
    while (!queue->is_candidate)
        queue++;
    return queue;
}

static bool is_before_time(const void *row, const void *time)
{
    return ((const struct recorded_marker *)row)->time < *(const uint64_t *)time;
}

static bool is_before_ordinal(const void *row, const void *ordinal)
{
    return ((const struct recorded_marker *)row)->ordinal < *(const uint64_t *)ordinal;
}

/* Moves to where the recording has a turn's first timestamp. False if it has none. */
static bool find_by_timestamp(struct aligner *aligner, const struct turn *turn)
{
    uint64_t count = turn->markers > 0 ? table_count(aligner->recorded_markers) : 0;
    uint64_t found = UNKNOWN;
    for (uint64_t i = table_search(aligner->recorded_markers, 0, count, is_before_time,
                                   &turn->first_marker_time);
         i < count; i++) {
        struct recorded_marker recorded_marker = recorded_marker_at(aligner->recorded_markers, i);
        if (recorded_marker.time != turn->first_marker_time)
            break;
        if (recorded_marker.ordinal < turn->first_marker_offset)
            continue;
        bool fits = fit_of(aligner, turn, recorded_marker.ordinal - turn->first_marker_offset, i) !=
                    FIT_NONE;
        /* A simulator's own clock can hit a recorded timestamp by chance, so it has to fit too. */
        if (fits || (found == UNKNOWN && !aligner->has_own_clock))
            found = i;
        if (fits && i >= aligner->recorded_marker)
            break;
    }
    if (found == UNKNOWN)
        return false;
    aligner->recorded_marker = found;
    aligner->ordinal = recorded_marker_ordinal(aligner, found) - turn->first_marker_offset;
    return true;
}

static void find_footing(struct aligner *aligner, const struct turn *turn)
{
    if (find_by_timestamp(aligner, turn))
        return;
    if (turn->flags & INDEX_ENTRY_THREAD_START)
        aligner->ordinal = 0;
    else if (turn->flags & INDEX_ENTRY_THREAD_EXIT && aligner->total != UNKNOWN)
        aligner->ordinal = max_u64(aligner->ordinal, sat_sub(aligner->total, turn->length));
    uint64_t first_marker = aligner->ordinal + turn->first_marker_offset;
    aligner->recorded_marker =
        table_search(aligner->recorded_markers, 0, table_count(aligner->recorded_markers),
                     is_before_ordinal, &first_marker);
}

static void note_foreign_markers(struct aligner *aligner, const struct turn *turn)
{
    struct foreign_marker foreign = {
        .tid = aligner->tid,
        .ordinal = aligner->ordinal,
        .stream_cpu = aligner->cpus[turn->stream],
    };
    for (uint64_t row = turn->first, recorded_marker = aligner->recorded_marker; row < turn->end;
         row++) {
        struct index_entry entry = index_entry_at(aligner->replay->entries, row);
        if (entry.flags & INDEX_ENTRY_MARKER && entry.cpu != NO_ID &&
            entry.cpu != foreign.stream_cpu) {
            foreign.marker_cpu = entry.cpu;
            foreign.time = entry.time;
            foreign.entry = aligner->replay == aligner->recording ? row : UNKNOWN;
            if (recorded_marker_ordinal(aligner, recorded_marker) == foreign.ordinal)
                foreign.entry =
                    recorded_marker_at(aligner->recorded_markers, recorded_marker).entry;
            table_append(aligner->schedule->foreign, &foreign);
        }
        recorded_marker += (entry.flags & INDEX_ENTRY_MARKER) != 0;
        foreign.ordinal += entry.length;
    }
}

static void place_turn(struct aligner *aligner, const struct turn *turn)
{
    struct run run = run_unknown(aligner->tid, aligner->cpus[turn->stream]);
    run.start = aligner->ordinal;
    run.length = turn->length;
    run.time = turn->time;
    run.order = turn->record;
    run.entry = turn->first;
    table_append(aligner->schedule->runs, &run);
    note_foreign_markers(aligner, turn);
    aligner->ordinal += turn->length;
    aligner->recorded_marker += turn->markers;
    if (turn->length > 0 || turn->flags & INDEX_ENTRY_SIGNAL)
        aligner->next_pc = turn->next_pc;
}

static void align_thread(struct aligner *aligner, const struct thread_ref *thread)
{
    aligner->tid = thread->tid;
    aligner->ordinal = aligner->recorded_marker = 0;
    aligner->next_pc = UNKNOWN;
    list_turns(aligner, thread);
    if (aligner->replay == aligner->recording) {
        for (uint64_t i = 0; i < table_count(aligner->turns); i++) {
            struct turn turn = turn_at(aligner->turns, i);
            place_turn(aligner, &turn);
        }
        return;
    }
    list_recorded_markers(aligner);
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

static struct cpu_list cpus_of(const struct schedule *file_schedule)
{
    struct cpu_list cpus = { 0 };
    struct map seen = { .value_size = 1 };
    for (uint64_t i = 0; file_schedule && i < table_count(file_schedule->runs); i++) {
        int64_t cpu = run_at(file_schedule->runs, i).cpu;
        bool is_new = false;
        map_get_or_add(&seen, (uint64_t)cpu, &is_new);
        if (is_new && cpu != NO_ID)
            VECTOR_PUSH(&cpus, cpu);
    }
    map_clear(&seen);
    VECTOR_SORT(&cpus, compare_ids);
    return cpus;
}

struct schedule *schedule_from_replay(const struct snapshot *replay,
                                      const struct snapshot *recording,
                                      const struct schedule *file_schedule)
{
    const struct trace *trace = replay->trace;
    struct pager *pager = table_pager(replay->entries);
    struct schedule *schedule = schedule_new(SCHEDULE_FROM_REPLAY, "replay", pager);
    schedule->tells_markers = true;
    schedule->is_damaged = replay->damaged;

    int64_t *cpus = memory_zeroed(trace->streams.count, sizeof *cpus);
    struct cpu_list filed = cpus_of(file_schedule);
    schedule->as_traced = replay_map_cores(replay, recording, filed, cpus);
    free(filed.items);
    for (size_t i = 0; i < trace->streams.count; i++)
        VECTOR_PUSH(&schedule->mapping,
                    (struct core_mapping){ trace->streams.items[i].id, cpus[i] });

    struct aligner aligner = {
        .replay = replay,
        .recording = recording,
        .schedule = schedule,
        .cpus = cpus,
        .has_own_clock = replay_has_own_clock(replay, recording),
        .replay_readers = readers_new(trace, READER_BYTES),
        .recording_readers = readers_new(recording->trace, READER_BYTES),
        .turns = table_new(pager, sizeof(struct turn)),
        .recorded_markers = table_new(pager, sizeof(struct recorded_marker)),
    };
    for (size_t i = 0; i < replay->threads.count; i++)
        align_thread(&aligner, &replay->threads.items[i]);
    if (replay != recording)
        schedule_separate_repeats(schedule);
    readers_free(aligner.replay_readers);
    readers_free(aligner.recording_readers);
    table_free(aligner.turns);
    table_free(aligner.recorded_markers);
    free(aligner.queues.items);
    free(cpus);
    return schedule;
}
