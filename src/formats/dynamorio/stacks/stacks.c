#include "stacks.h"

#include <stdlib.h>

#include "../drmemtrace/modules.h"
#include "weft/model/format.h"

static const char *const gap_notes[STACK_GAPS] = {
    [STACK_GAP_NONE] = "",
    [STACK_GAP_START] = "The trace does not show the thread's start, so any calls from before it "
                        "are unknown.",
    [STACK_GAP_WINDOW] = "Calls from before this tracing window are unknown.",
    [STACK_GAP_DAMAGE] = "Some of the thread's records are lost, so the calls from before them are "
                         "unknown.",
    [STACK_GAP_SWITCH] =
        "The thread has changed to another stack, whose earlier calls are unknown.",
    [STACK_GAP_DEPTH] = "The stack has been more than 65,536 calls deep, and weft has dropped the "
                        "outer ones.",
    [STACK_GAP_FILTER] = "The trace is filtered. It lacks most calls and returns, so the callers "
                         "are unknown.",
};

static struct stacks *open_stacks(const struct trace *trace, const struct workspace *workspace)
{
    struct rebuilt_stacks *stacks = memory_zeroed(1, sizeof *stacks);
    *stacks = (struct rebuilt_stacks){ { &drmemtrace_stack_ops, trace, workspace },
                                       checkpoints_new(trace, workspace) };
    return &stacks->base;
}

static void close_stacks(struct stacks *stacks)
{
    checkpoints_free(((struct rebuilt_stacks *)stacks)->checkpoints);
    free(stacks);
}

struct batch_replay batch_replay_new(struct stacks *stacks, const struct stack_query *query)
{
    return (struct batch_replay){ ((struct rebuilt_stacks *)stacks)->checkpoints, query,
                                  .batch_reader.probe = NO_PROBE };
}

void batch_replay_clear(struct batch_replay *replay)
{
    batch_reader_clear(&replay->batch_reader);
    free(replay->batch.transfers.items);
    free(replay->stack.frames.items);
}

enum batch_result batch_replay_start(struct batch_replay *replay)
{
    uint64_t record = checkpoints_restore(replay->checkpoints, replay->id, &replay->stack);
    struct reader *reader = readers_get_or_add(replay->query->readers, (uint32_t)replay->id.stream);
    enum batch_result result =
        batch_read(&replay->batch_reader, reader, record, replay->query->progress, &replay->batch);
    replay->applied = 0;
    if (result == BATCH_READ)
        shadow_stack_begin_batch(&replay->stack, &replay->batch);
    return result;
}

/* Replays the batch that has a location, up to the location's instruction. */
static enum batch_result replay_to(struct batch_replay *replay, const struct location *location)
{
    struct seek_target target = position_seek_target(location);
    enum batch_result result =
        checkpoints_find(replay->checkpoints, replay->query, location->stream, target, &replay->id);
    replay->batch_reader.probe = target;
    if (result == BATCH_READ)
        result = batch_replay_start(replay);
    replay->batch_reader.probe = NO_PROBE;
    if (result == BATCH_READ && replay->batch.probed.stream == NO_STREAM)
        return BATCH_END;
    while (result == BATCH_READ && replay->applied < replay->batch.transfers_before_probe)
        batch_replay_apply_next(replay);
    return result;
}

static struct location location_of_frame(const struct shadow_frame *frame, int64_t tid)
{
    return (
        struct location){ frame->stream, tid, NO_ID, frame->record, frame->instruction, UNKNOWN };
}

/* Returns true if calls show their stack pointers, by which a longjmp is noticed. */
static bool shows_stack_pointers(const struct shard *shard)
{
    return !shard_has(shard, FILE_INSTRUCTION_ONLY | FILE_DFILTERED) &&
           (shard_has(shard, FILE_ENCODINGS) || !shard_has(shard, FILE_AARCH64 | FILE_ARM32));
}

/* Checks the binaries against a stack's calls. With checkpoints from the cache, no reader has
 * passed those. */
static void observe_calls(const struct trace *trace, const struct shadow_stack *stack)
{
    struct seen_code calls = { 0 };
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct shadow_frame *frame = &stack->frames.items[i];
        if (frame->exit == FRAME_CALLS && frame->size > 0 && frame->size <= MAX_INSTRUCTION_BYTES)
            seen_code_add(&calls, (struct seen_instruction){ frame->pc, .size = frame->size });
    }
    modules_observe_all(trace, calls);
}

static void fill_stack(const struct trace *trace, const struct batch_replay *replay,
                       struct call_stack *stack)
{
    const struct batch *batch = &replay->batch;
    uint64_t gap = replay->stack.state.gap;
    observe_calls(trace, &replay->stack);
    VECTOR_PUSH(&stack->frames, (struct stack_frame){ trace_frame_at(trace, batch->probed_pc),
                                                      FRAME_CALLS, batch->probed });
    for (size_t i = replay->stack.frames.count; i-- > 0;) {
        const struct shadow_frame *frame = &replay->stack.frames.items[i];
        VECTOR_PUSH(&stack->frames, (struct stack_frame){ trace_frame_at(trace, frame->pc),
                                                          (enum frame_exit)frame->exit,
                                                          location_of_frame(frame, batch->tid) });
    }
    stack->location = batch->probed;
    stack->is_complete = gap == STACK_GAP_NONE;
    stack->note = str512_printf("%s", gap_notes[gap]);
    if (gap != STACK_GAP_FILTER && !shows_stack_pointers(shard_of(trace, batch->probed.stream)))
        str512_append(&stack->note,
                      "%sThe trace does not show stack pointers, so frames that a longjmp or an "
                      "exception has ended stay until the next return.",
                      gap == STACK_GAP_NONE ? "" : " ");
}

static bool stack_at(struct stacks *stacks, const struct stack_query *query,
                     const struct location *location, struct call_stack *stack)
{
    struct batch_replay replay = batch_replay_new(stacks, query);
    enum batch_result result = replay_to(&replay, location);
    stack->location = *location;
    if (result == BATCH_READ)
        fill_stack(stacks->trace, &replay, stack);
    else if (result == BATCH_END && replay.id.row == UNKNOWN)
        stack->note = str512_printf("The file ends before this position.");
    else if (result == BATCH_END)
        stack->note =
            str512_printf("%s", replay.batch.tid == NO_ID ? "The core is idle."
                                                          : "The thread runs no instruction here.");
    batch_replay_clear(&replay);
    return result != BATCH_CANCELLED;
}

static struct location location_of_instruction(struct batch_id id, int64_t tid, uint64_t ordinal)
{
    return (struct location){ (uint32_t)id.stream, tid, NO_ID, UNKNOWN, ordinal, UNKNOWN };
}

/* Finds the first instruction of a batch after the ordinal `after` whose level is at most `level`.
 */
static bool find_level_in_batch(struct batch_replay *replay, uint64_t after, int64_t level,
                                struct location *location)
{
    const struct batch *batch = &replay->batch;
    while (after < batch->instructions.last) {
        while (replay->applied < batch->transfers.count &&
               batch->transfers.items[replay->applied].instruction <= after)
            batch_replay_apply_next(replay);
        if (replay->stack.state.level <= level) {
            *location = location_of_instruction(replay->id, batch->tid, after + 1);
            return true;
        }
        if (replay->applied == batch->transfers.count)
            break;
        after = batch->transfers.items[replay->applied].instruction;
    }
    return false;
}

/* Finds the thread's next instruction whose level is at most `level`. Batches that stay deeper are
 * not read. */
static enum batch_result step_forward(struct batch_replay *replay, int64_t level,
                                      struct location *location)
{
    uint64_t after = replay->batch.probed.instruction;
    while (!find_level_in_batch(replay, after, level, location)) {
        enum batch_result result;
        struct checkpoint next;
        do {
            result = checkpoints_find_next(replay->checkpoints, replay->query, &replay->id);
            if (result != BATCH_READ)
                return result;
            next = checkpoints_get(replay->checkpoints, replay->id);
        } while (next.lowest_level > level);
        if ((result = batch_replay_start(replay)) != BATCH_READ)
            return result;
        after = replay->batch.instructions.first - 1;
    }
    return BATCH_READ;
}

/* Finds the thread's instruction before the probed one. Returns false if it has none. */
static bool find_previous_instruction(const struct batch_replay *replay, struct location *location)
{
    const struct batch *batch = &replay->batch;
    if (batch->probed.instruction > batch->instructions.first) {
        *location = location_of_instruction(replay->id, batch->tid, batch->probed.instruction - 1);
        return true;
    }
    struct batch_id id = checkpoints_get(replay->checkpoints, replay->id).previous;
    while (id.row != UNKNOWN) {
        struct checkpoint batch_end = checkpoints_get(replay->checkpoints, id);
        uint64_t before =
            batch_end.previous.row == UNKNOWN
                ? 0
                : checkpoints_get(replay->checkpoints, batch_end.previous).state.instructions;
        if (batch_end.state.instructions > before) {
            *location = location_of_instruction(id, batch->tid, batch_end.last_instruction);
            return true;
        }
        id = batch_end.previous;
    }
    return false;
}

/* If the previous instruction is within a call or a handler, the step goes on to where that began.
 */
static enum batch_result step_back(struct batch_replay *replay, struct location *location)
{
    int64_t level = replay->stack.state.level;
    struct location previous;
    if (!find_previous_instruction(replay, &previous))
        return BATCH_END;
    enum batch_result result = replay_to(replay, &previous);
    if (result != BATCH_READ)
        return result;
    const struct shadow_stack *stack = &replay->stack;
    int64_t deeper = stack->state.level - level;
    *location = deeper > 0 && (uint64_t)deeper <= stack->frames.count
                    ? location_of_frame(&stack->frames.items[stack->frames.count - (size_t)deeper],
                                        replay->batch.tid)
                    : replay->batch.probed;
    return BATCH_READ;
}

static enum step_result step(struct stacks *stacks, const struct stack_query *query,
                             enum stack_step step, struct location *location)
{
    struct batch_replay replay = batch_replay_new(stacks, query);
    enum batch_result result = replay_to(&replay, location);
    if (result == BATCH_READ && step == STEP_BACK_OVER)
        result = step_back(&replay, location);
    else if (result == BATCH_READ)
        result = step_forward(&replay, replay.stack.state.level - (step == STEP_OUT), location);
    batch_replay_clear(&replay);
    return result == BATCH_READ ? STEP_FOUND : result == BATCH_END ? STEP_NONE : STEP_CANCELLED;
}

static uint32_t count_streams(const struct trace *trace)
{
    return (uint32_t)trace->streams.count;
}

static bool index_stream(struct stacks *stacks, const struct stack_query *query, uint32_t stream,
                         struct error *error)
{
    struct checkpoints *checkpoints = ((struct rebuilt_stacks *)stacks)->checkpoints;
    const struct snapshot *snapshot = query->snapshot;
    uint64_t records = stacks_need_snapshot(stacks->trace)
                           ? snapshot->records
                           : snapshot->streams[stream].summary.records;
    if (records < MIN_CACHED_RECORDS ||
        shard_has(shard_of(stacks->trace, stream), FILE_INSTRUCTIONS_FILTERED))
        return true;
    checkpoints_complete(checkpoints, query, stream);
    return checkpoints_save(checkpoints, stream, error);
}

const struct stack_ops drmemtrace_stack_ops = {
    .open = open_stacks,
    .close = close_stacks,
    .at = stack_at,
    .profile = drmemtrace_profile,
    .profile_parts = count_streams,
    .step = step,
    .index = index_stream,
};
