#include "slicer.h"

struct thread_state {
    uint64_t time;
    int64_t cpu;
    uint64_t window;
    uint32_t carried_flags; /* for its next slice */
    uint32_t carried_syscall;
    uint32_t closed_flags; /* of its latest slice */
    uint32_t closed_syscall;
    uint64_t function; /* of its latest FUNC_ID marker */
};

void slicer_start(struct slicer *slicer, const struct trace *trace, uint32_t stream,
                  struct index *index)
{
    *slicer = (struct slicer){
        .shard = shard_of(trace, stream),
        .clock = &trace->clock,
        .index = index,
        .stream = stream,
        .slice = { .tid = NO_ID, .cpu = NO_ID, .time = UNKNOWN },
        .turn_is_new = true,
        .turn_time = trace->streams.items[stream].time,
        .latest_time = UNKNOWN,
        .threads.value_size = sizeof(struct thread_state),
    };
}

void slicer_clear(struct slicer *slicer)
{
    map_clear(&slicer->threads);
}

static bool is_core(const struct slicer *slicer)
{
    return shard_has(slicer->shard, FILE_CORE_SHARDED);
}

static struct thread_state *state_of(struct slicer *slicer, int64_t tid)
{
    bool added;
    struct thread_state *state = map_obtain(&slicer->threads, (uint64_t)tid, &added);
    if (added)
        *state = (struct thread_state){ .time = UNKNOWN, .cpu = NO_ID, .window = UNKNOWN };
    return state;
}

void slicer_close(struct slicer *slicer)
{
    struct slice *slice = &slicer->slice;
    if (!slicer->is_open)
        return;
    if (is_core(slicer) && slice->flags & SLICE_TURN)
        slicer->turn_time = slice->flags & SLICE_THREAD_START ? 0 : slice->time;
    slice->turn_time = slicer->turn_time;
    if (is_core(slicer)) {
        slice->first_pc = slicer->pcs.first;
        slice->next_pc = slicer->pcs.in_kernel ? UNKNOWN : slicer->pcs.next;
    }
    index_add_slice(slicer->index, slice);
    slicer->is_open = false;

    struct thread_state *state = state_of(slicer, slice->tid);
    state->time = slice->time;
    state->cpu = slice->cpu;
    state->closed_flags = slice->flags;
    state->closed_syscall = slice->syscall;
}

static void open_slice(struct slicer *slicer, int64_t tid, uint64_t record, uint64_t instruction)
{
    slicer->turn_is_new |= tid != slicer->slice.tid;
    slicer_close(slicer);
    struct thread_state *state = state_of(slicer, tid);
    slicer->slice = (struct slice){
        .record = record,
        .instruction = instruction,
        .time = state->time,
        .tid = tid,
        .cpu = state->cpu,
        .stream = slicer->stream,
        .syscall = state->carried_syscall,
        .flags = state->carried_flags | (slicer->turn_is_new ? SLICE_TURN : 0U) |
                 (slicer->thread_is_new ? SLICE_THREAD_START : 0U),
    };
    if (slicer->turn_is_new && is_core(slicer)) {
        /* The thread has been elsewhere since this core last saw it. */
        slicer->slice.time = slicer->latest_time;
        slicer->slice.cpu = NO_ID;
        slicer->pcs = turn_pcs_start();
        state->closed_flags = 0;
    }
    state->carried_flags = 0;
    slicer->is_open = true;
    slicer->turn_is_new = false;
    slicer->thread_is_new = false;
}

static void ensure_open(struct slicer *slicer, int64_t tid, uint64_t record, uint64_t instruction)
{
    if (!slicer->is_open || tid != slicer->slice.tid)
        open_slice(slicer, tid, record, instruction);
}

void slicer_plain(struct slicer *slicer, const struct decoder *decoder,
                  const struct stretch *stretch)
{
    ensure_open(slicer, decoder->tid, decoder->record + 1, decoder->instruction);
    slicer->slice.length += stretch->fetched;
    if (stretch->non_fetched > 0)
        slicer->slice.flags |= SLICE_REPEATS;
    if (is_core(slicer) && stretch->fetched + stretch->non_fetched > 0)
        turn_pcs_instruction(&slicer->pcs, slicer->shard, &stretch->last_instruction);
}

static void take_thread(struct slicer *slicer, int64_t tid)
{
    struct slice *slice = &slicer->slice;
    if (slicer->in_header && slicer->is_open && slice->tid != tid) {
        /* The header's first markers came before its thread was named. */
        const struct thread_state *state = state_of(slicer, tid);
        slice->tid = tid;
        slice->cpu = state->cpu;
    } else if (!slicer->in_header && is_core(slicer)) {
        slicer_close(slicer);
        slicer->turn_is_new = true;
    }
    slicer->in_header = false;
}

void slicer_hidden(struct slicer *slicer, struct raw raw)
{
    if (raw.type == TYPE_THREAD) {
        take_thread(slicer, id_from_value(raw.value));
    } else if (raw.type == TYPE_HEADER) {
        slicer_close(slicer);
        slicer->in_header = slicer->turn_is_new = slicer->thread_is_new = true;
    }
}

/* Gives a timestamp or marker to the open slice if it has none of `conflicts`, else to a new one.
 */
static uint16_t claim_slice(struct slicer *slicer, const struct record *record, uint32_t conflicts)
{
    const struct slice *slice = &slicer->slice;
    if (slice->length > 0 || slice->flags & (conflicts | SLICE_REPEATS | SLICE_SIGNAL) ||
        record->number - slice->record > UINT16_MAX)
        open_slice(slicer, record->tid, record->number, record->instruction);
    return (uint16_t)(record->number - slice->record);
}

static void take_timestamp(struct slicer *slicer, const struct record *record)
{
    struct slice *slice = &slicer->slice;
    uint64_t timestamp = shard_timestamp(slicer->shard, record->value);
    if (timestamp == UNKNOWN)
        return;
    uint64_t time = clock_time(slicer->clock, timestamp, slicer->latest_time);
    if (is_core(slicer) && slice->flags & SLICE_TURN && !(slice->flags & SLICE_STAMP))
        slice->time = time; /* the nearest time that is this thread's own */
    uint16_t offset = claim_slice(slicer, record, SLICE_STAMP | SLICE_MARKER);
    slice->stamp_offset = offset;
    slice->flags |= SLICE_STAMP;
    slice->time = slicer->latest_time = time;
}

static void take_cpu(struct slicer *slicer, const struct record *record)
{
    uint16_t offset = claim_slice(slicer, record, SLICE_MARKER);
    slicer->slice.marker_offset = offset;
    slicer->slice.flags |= SLICE_MARKER;
    slicer->slice.cpu = id_from_value(record->value);
}

static void take_syscall(struct slicer *slicer, const struct record *record, uint32_t flag)
{
    uint32_t *flags = &slicer->slice.flags;
    uint32_t *number = &slicer->slice.syscall;
    if (slicer->shard->version < VERSION_WITH_FREQUENT_STAMPS) {
        /* The stamp after a call held the time before it, so the next slice has the wait. */
        struct thread_state *state = state_of(slicer, record->tid);
        flags = &state->carried_flags;
        number = &state->carried_syscall;
    }
    *flags |= flag;
    if (flag == SLICE_SYSCALL)
        *number = (uint32_t)record->value;
}

static void take_window(struct slicer *slicer, const struct record *record)
{
    struct thread_state *state = state_of(slicer, record->tid);
    /* A thread begins in window 0, but a core may meet it in any. */
    uint64_t before = state->window == UNKNOWN && !is_core(slicer) ? 0 : state->window;
    if (before != UNKNOWN && before != record->value)
        slicer->slice.flags |= SLICE_NEW_WINDOW;
    if (state->window != record->value)
        turn_pcs_jump(&slicer->pcs);
    state->window = record->value;

    /* Only a buffer's first timestamp has a window. The recorder of short windows writes its buffer
     * out just before each call, which then runs after this timestamp. */
    if (state->closed_flags & SLICE_SYSCALL && slicer->slice.length == 0 &&
        slicer->shard->version >= VERSION_WITH_FREQUENT_STAMPS) {
        slicer->slice.flags |= SLICE_IN_SYSCALL | (state->closed_flags & SLICE_BLOCKING);
        slicer->slice.syscall = state->closed_syscall;
    }
}

/* A call's return value shows that it was under way, even if its own marker is in another window's
 * file. */
static void take_return_value(struct slicer *slicer, const struct record *record)
{
    struct slice *slice = &slicer->slice;
    const struct thread_state *state = state_of(slicer, record->tid);
    uint64_t first = shard_first_syscall_function(slicer->shard);
    if (state->function < first || slice->flags & SLICE_SYSCALL || slice->length > 0 ||
        slicer->shard->version < VERSION_WITH_FREQUENT_STAMPS)
        return;
    slice->flags |= SLICE_IN_SYSCALL;
    slice->flags |= state->closed_flags & SLICE_SYSCALL ? state->closed_flags & SLICE_BLOCKING : 0U;
    slice->syscall = (uint32_t)(state->function - first);
}

static void follow_pcs(struct slicer *slicer, const struct record *record,
                       const struct annotated *entry)
{
    struct raw raw = { (uint16_t)record->type, (uint16_t)record->size, record->address };
    if (record->class == RECORD_INSTRUCTION)
        turn_pcs_instruction(&slicer->pcs, slicer->shard,
                             &(struct annotated){ raw, entry->facts, entry->target });
    else if (record->type == TYPE_MARKER)
        turn_pcs_marker(&slicer->pcs, record);
}

void slicer_record(struct slicer *slicer, const struct record *record,
                   const struct annotated *entry)
{
    bool fetched = record->class == RECORD_INSTRUCTION && record->type != TYPE_NO_FETCH;
    ensure_open(slicer, record->tid, record->number, record->instruction - fetched);
    struct slice *slice = &slicer->slice;
    if (is_core(slicer))
        follow_pcs(slicer, record, entry);
    if (record->class == RECORD_INSTRUCTION) {
        slice->length = record->instruction - slice->instruction;
        slice->flags |= fetched ? 0U : SLICE_REPEATS;
    } else if (record->class == RECORD_TIMESTAMP) {
        take_timestamp(slicer, record);
    } else if (record->class == RECORD_CPU) {
        take_cpu(slicer, record);
    } else if (record_is_marker(record, MARKER_SYSCALL)) {
        take_syscall(slicer, record, SLICE_SYSCALL);
    } else if (record_is_marker(record, MARKER_MAYBE_BLOCKING)) {
        take_syscall(slicer, record, SLICE_BLOCKING);
    } else if (record_is_marker(record, MARKER_WINDOW_ID)) {
        take_window(slicer, record);
    } else if (record_is_marker(record, MARKER_FUNC_ID)) {
        state_of(slicer, record->tid)->function = record->value;
    } else if (record_is_marker(record, MARKER_FUNC_RETVAL)) {
        take_return_value(slicer, record);
    } else if (record_is_marker(record, MARKER_KERNEL_EVENT) ||
               record_is_marker(record, MARKER_KERNEL_XFER)) {
        slice->flags |= SLICE_SIGNAL;
    } else if (record->type == TYPE_THREAD_EXIT) {
        slice->flags |= SLICE_THREAD_EXIT;
    }
}

void slicer_garbled(struct slicer *slicer, const struct record *record)
{
    bool fetched = record->class == RECORD_INSTRUCTION && record->type != TYPE_NO_FETCH;
    int64_t tid =
        is_core(slicer) || slicer->slice.tid != NO_ID ? slicer->slice.tid : slicer->shard->tid;
    ensure_open(slicer, tid, record->number, record->instruction - fetched);
    slicer->slice.length = record->instruction - slicer->slice.instruction;
}

struct place slicer_place(const struct slicer *slicer, uint64_t record, uint64_t instruction)
{
    struct place place = slice_place(&slicer->slice);
    place.stream = slicer->stream;
    place.record = record;
    place.instruction = instruction;
    return place;
}

bool slicer_is_mixed(const struct slicer *slicer)
{
    return slicer->threads.count > 1;
}
