/* The profile of one stream. Between two transfers the path of calls stays the same, so the weight
 * of those instructions is added at once. A batch has a transfer also wherever the pc leaves the
 * *range* that it was in: a function, or else nameless code up to the next function. */
#include <stdlib.h>

#include "../drmemtrace/modules.h"
#include "stacks.h"

enum {
    CACHE_BITS = 12,
    NO_FUNCTION = INT32_MAX,
};

struct code_range {
    struct interval addresses;
    uint32_t function; /* or NO_FUNCTION, if nothing says that it is one */
};

/* Direct-mapped, by a pc. */
struct range_slot {
    uint64_t pc;
    struct code_range range;
    uint32_t function_here; /* the nameless function that is entered at the pc, or NO_FUNCTION */
    bool is_set;
};

/* Instructions that have weight: each one for itself, or the last for a wait after it. */
struct weighted {
    struct interval instructions;
    uint64_t wait_ns;
    struct location wait;
};

struct profiler {
    const struct trace *trace;
    const struct snapshot *snapshot;
    const struct record_filter *filter;
    enum profile_unit unit;
    uint32_t stream;
    struct profile_builder *builder;
    struct batch_replay replay;

    uint64_t next_row; /* of the stream's index entries */
    struct weighted weighted;
    bool has_weighted; /* false once there are no more */

    uint64_t pc;           /* some pc in the current range */
    VECTOR(uint32_t) path; /* as the builder has it */
    unsigned gaps;         /* 1 << enum stack_gap, for each that some weight had */
    struct range_slot slots[1 << CACHE_BITS];
};

static struct code_range find_range(const struct profiler *profiler, uint64_t pc)
{
    struct module_range mapping = modules_range_at(profiler->trace, pc);
    struct code_range range = { { mapping.start, mapping.last }, NO_FUNCTION };
    if (!mapping.module)
        return range;
    struct symbol symbol = module_symbol_at(mapping.module, pc - mapping.base);
    range.addresses.first = max_u64(mapping.start, sat_add(mapping.base, symbol.start));
    range.addresses.last = min_u64(mapping.last, sat_add(mapping.base, symbol.end - 1));
    if (symbol.is_function) {
        struct frame frame = trace_frame_at(profiler->trace, range.addresses.first);
        frame.function = symbol.name;
        range.function = profile_function(profiler->builder, &frame);
    }
    return range;
}

static struct range_slot *slot_for(struct profiler *profiler, uint64_t pc)
{
    struct range_slot *slot =
        &profiler->slots[pc * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
    if (!slot->is_set || slot->pc != pc)
        *slot = (struct range_slot){ pc, find_range(profiler, pc), NO_FUNCTION, true };
    return slot;
}

static struct interval range_of(void *context, uint64_t pc)
{
    return slot_for(context, pc)->range.addresses;
}

/* Returns the function at a pc. Without a symbol, it is known by where it was entered. */
static uint32_t function_at(struct profiler *profiler, uint64_t pc, uint64_t entry)
{
    struct code_range range = slot_for(profiler, pc)->range;
    if (range.function != NO_FUNCTION)
        return range.function;
    if (entry == UNKNOWN || !interval_holds(range.addresses, entry))
        entry = pc != UNKNOWN && modules_range_at(profiler->trace, pc).module
                    ? range.addresses.first
                    : UNKNOWN;
    struct range_slot *slot = slot_for(profiler, entry);
    if (slot->function_here == NO_FUNCTION) {
        struct frame frame = trace_frame_at(profiler->trace, entry);
        slot->function_here = profile_function(profiler->builder, &frame);
    }
    return slot->function_here;
}

static void set_path_at(struct profiler *profiler, size_t depth, uint32_t function)
{
    if (depth < profiler->path.count && profiler->path.items[depth] == function)
        return;
    profiler->path.count = depth;
    VECTOR_PUSH(&profiler->path, function);
    profile_truncate_path(profiler->builder, depth);
    profile_extend_path(profiler->builder, function);
}

/* Makes the builder's path that of the shadow stack. */
static void update_path(struct profiler *profiler)
{
    struct shadow_stack *stack = &profiler->replay.stack;
    size_t depth = stack->frames.count;
    for (size_t i = stack->unchanged; i < depth; i++) {
        const struct shadow_frame *frame = &stack->frames.items[i];
        set_path_at(profiler, i, function_at(profiler, frame->pc, frame->caller_entry));
    }
    set_path_at(profiler, depth, function_at(profiler, profiler->pc, stack->state.entry));
    profiler->path.count = depth + 1;
    profile_truncate_path(profiler->builder, depth + 1);
    stack->unchanged = depth;
    profiler->gaps |= 1U << stack->state.gap;
}

/* Returns the part of an entry's time within the filter that its thread spent in a call that may
 * block. */
static uint64_t wait_in(const struct profiler *profiler, const struct index_entry *entry,
                        const struct index_entry *next)
{
    struct interval times = profiler->filter->scope.times;
    bool is_in_call = entry->flags & INDEX_ENTRY_SYSCALL ||
                      (entry->flags & INDEX_ENTRY_IN_SYSCALL && entry->length == 0);
    bool may_block =
        entry->flags & INDEX_ENTRY_BLOCKING ||
        !shard_has(shard_of(profiler->trace, profiler->stream), FILE_BLOCKING_SYSCALLS);
    if (!is_in_call || !may_block || next->tid != entry->tid ||
        next->flags & INDEX_ENTRY_NEW_WINDOW || entry->time == UNKNOWN || next->time == UNKNOWN)
        return 0;
    return clock_elapsed_ns(&profiler->trace->clock, max_u64(entry->time, times.first),
                            min_u64(next->time, times.last));
}

/* Moves on to the next index entry that has weight. */
static void find_weighted(struct profiler *profiler)
{
    const struct snapshot_stream *stream = &profiler->snapshot->streams[profiler->stream];
    struct scope scope = profiler->filter->scope;
    bool is_off_cpu = profiler->unit == PROFILE_OFF_CPU_NS;
    scope.times = is_off_cpu ? ANY_INTERVAL : scope.times;
    profiler->has_weighted = false;
    while (!profiler->has_weighted && profiler->next_row < stream->summary.entry_count) {
        struct index_entry entry = index_entry_at(stream->entries, profiler->next_row++);
        struct weighted *weighted = &profiler->weighted;
        if (!scope_has_entry(&scope, profiler->snapshot, &entry))
            continue;
        if (!is_off_cpu) {
            weighted->instructions =
                (struct interval){ entry.instruction + 1, entry.instruction + entry.length };
            profiler->has_weighted = entry.length > 0;
        } else if (profiler->next_row < stream->summary.entry_count) {
            struct index_entry next = index_entry_at(stream->entries, profiler->next_row);
            /* A wait that the stream starts in goes to its first instruction. */
            uint64_t call = max_u64(entry.instruction, 1);
            *weighted = (struct weighted){ { call, call },
                                           wait_in(profiler, &entry, &next),
                                           index_entry_location(&entry) };
            profiler->has_weighted = weighted->wait_ns > 0;
        }
    }
}

/* Adds the weight of some instructions to the current path. */
static void add_instructions(struct profiler *profiler, uint64_t first, uint64_t last)
{
    while (first <= last && profiler->has_weighted) {
        const struct weighted *weighted = &profiler->weighted;
        uint64_t from = max_u64(first, weighted->instructions.first);
        uint64_t to = min_u64(last, weighted->instructions.last);
        if (from <= to) {
            struct location location = {
                profiler->stream, profiler->replay.batch.tid, NO_ID, UNKNOWN, from, UNKNOWN
            };
            update_path(profiler);
            if (profiler->unit == PROFILE_OFF_CPU_NS)
                profile_add(profiler->builder, weighted->wait_ns, &weighted->wait);
            else
                profile_add(profiler->builder, to + 1 - from, &location);
        }
        if (weighted->instructions.last > last)
            return;
        find_weighted(profiler);
    }
}

static void add_batch(struct profiler *profiler)
{
    struct batch_replay *replay = &profiler->replay;
    const struct batch *batch = &replay->batch;
    uint64_t first = batch->instructions.first;
    while (replay->applied < batch->transfers.count) {
        const struct transfer *transfer = &batch->transfers.items[replay->applied];
        add_instructions(profiler, first, transfer->instruction);
        first = transfer->instruction + 1;
        if (transfer->kind == TRANSFER_NEW_RANGE)
            profiler->pc = transfer->target;
        batch_replay_apply_next(replay);
    }
    add_instructions(profiler, first, batch->instructions.last);
}

/* Reads the next batch that has weight. While one thread runs on, that needs no checkpoint. */
static enum batch_result next_batch(struct profiler *profiler)
{
    struct batch_replay *replay = &profiler->replay;
    const struct stack_query *query = replay->query;
    struct reader *reader = readers_get_or_add(query->readers, profiler->stream);
    const struct shard_reader *position = (const struct shard_reader *)reader;
    uint64_t wanted =
        max_u64(profiler->weighted.instructions.first, replay->batch.instructions.last + 1);
    bool has_begun = replay->batch.records.last > 0;
    if (has_begun && !position->is_ahead)
        return BATCH_END;
    bool has_other_threads = trace_has(profiler->trace, CAP_CORE_STREAMS) ||
                             (has_begun && position->latest.tid != replay->batch.tid);
    if (has_begun && !has_other_threads &&
        wanted - replay->batch.instructions.last < MIN_CACHED_RECORDS) {
        enum batch_result result =
            batch_read(&replay->batch_reader, reader, position->latest.number, query->progress,
                       &replay->batch);
        replay->applied = 0;
        shadow_stack_begin_batch(&replay->stack, &replay->batch);
        return result;
    }
    /* Making checkpoints moves the reader, so it is done all at once. */
    if (has_other_threads && !checkpoints_complete(replay->checkpoints, query, profiler->stream))
        return BATCH_CANCELLED;
    enum batch_result result =
        checkpoints_find(replay->checkpoints, query, profiler->stream,
                         (struct seek_target){ SEEK_INSTRUCTION, wanted }, &replay->id);
    return result == BATCH_READ ? batch_replay_start(replay) : result;
}

static void add_notes(const struct profiler *profiler, const struct reader *reader)
{
    const unsigned partial =
        (1U << STACK_GAPS) - 1 - (1U << STACK_GAP_NONE | 1U << STACK_GAP_FILTER);
    if (reader_problem(reader))
        profile_add_note(profiler->builder, reader_problem(reader));
    if (profiler->gaps && !trace_has(profiler->trace, CAP_FUNCTION_NAMES))
        profile_add_note(profiler->builder, "The trace has no modules.log, so a function is known "
                                            "only by the address at which it is entered.");
    if (profiler->gaps & 1U << STACK_GAP_FILTER)
        profile_add_note(profiler->builder,
                         "The trace is filtered, so it has only the instructions that missed the "
                         "cache, and not their callers.");
    if (profiler->gaps & partial)
        profile_add_note(profiler->builder,
                         "Some stacks lack their outer calls, as at the start of a trace or a "
                         "window, so the totals of outer functions may be too low.");
}

static bool report_progress(const struct profiler *profiler)
{
    const struct stack_query *query = profiler->replay.query;
    return progress_report(query->progress, profiler->replay.batch.file_offset,
                           max_u64(profiler->trace->streams.items[profiler->stream].bytes, 1));
}

/* Returns why a trace has nothing to weigh in a unit, or NULL. */
static const char *why_no_weight(const struct trace *trace, enum profile_unit unit)
{
    if (unit != PROFILE_OFF_CPU_NS)
        return NULL;
    if (trace_has(trace, CAP_CORE_STREAMS))
        return "Core files do not show how long a system call took; use their recording.";
    return shard_has(shard_of(trace, 0), FILE_SYSCALL_NUMBERS)
               ? NULL
               : "The trace does not mark its system calls, so it shows no waits.";
}

bool drmemtrace_profile(struct stacks *stacks, const struct stack_query *query,
                        const struct record_filter *filter, enum profile_unit unit, uint32_t stream,
                        struct profile_builder *builder)
{
    const struct trace *trace = stacks->trace;
    if (why_no_weight(trace, unit)) {
        profile_add_note(builder, why_no_weight(trace, unit));
        return true;
    }
    bool is_whole = unit == PROFILE_INSTRUCTIONS && !record_filter_needs_entries(filter, trace);
    if (is_whole && !scope_has_thread(&filter->scope, trace->streams.items[stream].tid, UNKNOWN))
        return true;
    struct profiler *profiler = memory_zeroed(1, sizeof *profiler);
    profiler->trace = trace;
    profiler->snapshot = query->snapshot;
    profiler->filter = filter;
    profiler->unit = unit;
    profiler->stream = stream;
    profiler->builder = builder;
    profiler->replay = batch_replay_new(stacks, query);
    profiler->replay.batch_reader.range_of = range_of;
    profiler->replay.batch_reader.context = profiler;
    profiler->weighted.instructions = (struct interval){ 1, UNKNOWN };
    profiler->has_weighted = true;
    if (!is_whole)
        find_weighted(profiler);
    enum batch_result result = BATCH_READ;
    while (profiler->has_weighted && (result = next_batch(profiler)) == BATCH_READ) {
        add_batch(profiler);
        if (!report_progress(profiler)) {
            result = BATCH_CANCELLED;
            break;
        }
    }
    add_notes(profiler, readers_get_or_add(query->readers, stream));
    batch_replay_clear(&profiler->replay);
    free(profiler->path.items);
    free(profiler);
    return result != BATCH_CANCELLED;
}
