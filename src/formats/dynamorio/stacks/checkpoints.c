/* A *group* is the streams that share threads: all of a replay's core files, or else one stream.
 * Its pass reads each stream's batches in order, and holds a batch back until the thread's earlier
 * instructions, which are in other streams, have been passed. */
#include "checkpoints.h"

#include <stdlib.h>

#include "../cores/turns.h"
#include "weft/base/worker.h"

enum {
    LOCK_PATIENCE_MS = 20,
    OPEN_READER_BYTES = 256 << 10,
};

struct stored_frame {
    struct shadow_frame frame;
    uint64_t caller; /* 1 + a lower row, or 0 */
};

TABLE_OF(checkpoint)
TABLE_OF(stored_frame)

/* Where the pass is in one stream. */
struct stream_pass {
    struct reader *reader; /* only for a core */
    struct batch batch;
    bool is_held_back; /* `batch` has been read, but not applied */
    bool has_ended;
};

struct group {
    pthread_mutex_t lock; /* for the rest, but the tables may be read without it */
    uint32_t first, count;
    struct table **tables; /* each stream's checkpoints, then the frames; NULL before any use */
    struct stream_pass *passes;
    struct map latest;    /* by tid: the struct batch_id of the thread's latest batch */
    uint64_t new_records; /* since the tables were loaded or saved */
    bool may_save;
    struct error why_not_saved;
};

struct checkpoints {
    const struct trace *trace;
    const struct workspace *workspace;
    size_t group_count;
    struct group groups[];
};

/* One call's work on a group, under its lock. */
struct pass {
    struct checkpoints *checkpoints;
    struct group *group;
    const struct stack_query *query;
    struct batch_reader batch_reader;
    struct shadow_stack stack;
    struct batch_id stack_batch; /* the batch at whose end `stack` is */
    VECTOR(uint64_t) frame_rows; /* of the stack's frames when it was last stored or loaded */
};

static const struct batch_id no_batch = { 0, UNKNOWN };

struct checkpoints *checkpoints_new(const struct trace *trace, const struct workspace *workspace)
{
    bool has_cores = trace_has(trace, CAP_CORE_STREAMS);
    size_t count = has_cores ? 1 : trace->streams.count;
    struct checkpoints *checkpoints =
        memory_zeroed(1, sizeof *checkpoints + count * sizeof(struct group));
    *checkpoints = (struct checkpoints){ trace, workspace, count };
    for (uint32_t i = 0; i < count; i++) {
        struct group *group = &checkpoints->groups[i];
        pthread_mutex_init(&group->lock, NULL);
        group->first = i;
        group->count = has_cores ? (uint32_t)trace->streams.count : 1;
        group->latest.value_size = sizeof(struct batch_id);
    }
    return checkpoints;
}

static struct group *group_of(struct checkpoints *checkpoints, uint64_t stream)
{
    return &checkpoints->groups[checkpoints->group_count == 1 ? 0 : stream];
}

/* Returns a stream's checkpoints. A batch_id in a table counts streams from its group's first,
 * since a stream's number depends on which others are open. */
static struct table *table_of(const struct group *group, uint64_t stream)
{
    return group->tables[stream - group->first];
}

static struct table *frames_of(const struct group *group)
{
    return group->tables[group->count];
}

static struct checkpoint get(const struct group *group, struct batch_id id)
{
    struct checkpoint checkpoint = checkpoint_at(table_of(group, id.stream), id.row);
    checkpoint.previous.stream += group->first;
    checkpoint.next.stream += group->first;
    return checkpoint;
}

static void put(struct group *group, struct batch_id id, struct checkpoint checkpoint)
{
    checkpoint.previous.stream = sat_sub(checkpoint.previous.stream, group->first);
    checkpoint.next.stream = sat_sub(checkpoint.next.stream, group->first);
    table_write(table_of(group, id.stream), id.row, 1, &checkpoint);
}

struct checkpoint checkpoints_get(struct checkpoints *checkpoints, struct batch_id id)
{
    return get(group_of(checkpoints, id.stream), id);
}

static bool is_valid_id(const struct group *group, struct batch_id stored)
{
    return stored.row == UNKNOWN ||
           (stored.stream < group->count && stored.row < table_count(group->tables[stored.stream]));
}

/* Checks the tables that came from the cache, and finds each thread's latest batch in them. */
static bool adopt_tables(struct group *group)
{
    for (uint64_t row = 0; row < table_count(frames_of(group)); row++) {
        struct stored_frame stored = stored_frame_at(frames_of(group), row);
        if (stored.caller > row || stored.frame.stream >= group->count ||
            stored.frame.exit > FRAME_ENTERS_KERNEL)
            return false;
    }
    for (uint32_t i = 0; i < group->count; i++) {
        for (uint64_t row = 0; row < table_count(group->tables[i]); row++) {
            struct checkpoint stored = checkpoint_at(group->tables[i], row);
            if (!is_valid_id(group, stored.previous) || !is_valid_id(group, stored.next) ||
                stored.top_frame > table_count(frames_of(group)) ||
                max_u64(stored.state.gap, stored.gap_before) >= STACK_GAPS)
                return false;
            if (stored.tid != NO_ID && stored.next.row == UNKNOWN)
                *(struct batch_id *)map_get_or_add(&group->latest, (uint64_t)stored.tid, NULL) =
                    (struct batch_id){ group->first + i, row };
        }
    }
    return true;
}

static void open_group(const struct checkpoints *checkpoints, struct group *group)
{
    const struct trace *trace = checkpoints->trace;
    const struct scan_config *config = &checkpoints->workspace->scan_config;
    group->passes = memory_zeroed(group->count, sizeof *group->passes);
    group->tables = memory_zeroed(group->count + 1, sizeof(struct table *));
    for (uint32_t i = 0; i <= group->count; i++)
        group->tables[i] = table_new(config->pager, i < group->count ? sizeof(struct checkpoint)
                                                                     : sizeof(struct stored_frame));
    if (!cache_applies(&config->cache, trace))
        return;
    group->may_save = true;
    for (uint32_t i = 0; i < group->count && group->may_save; i++)
        group->may_save = cache_await_mtime_tick(trace, group->first + i, &group->why_not_saved);
    struct cached_tables cached = { group->first, group->count, group->tables, group->count + 1 };
    if (cache_load_tables(&config->cache, trace, cached) && adopt_tables(group))
        return;
    map_clear(&group->latest);
    for (uint32_t i = 0; i <= group->count; i++)
        table_truncate(group->tables[i], 0);
}

/* Locks a group, which another thread's pass may hold for long. Returns false if cancelled. */
static bool lock_group(const struct checkpoints *checkpoints, struct group *group,
                       struct progress_cb progress)
{
    struct timespec deadline = worker_deadline(LOCK_PATIENCE_MS);
    while (pthread_mutex_timedlock(&group->lock, &deadline) != 0) {
        if (!progress_report(progress, 0, 1))
            return false;
        deadline = worker_deadline(LOCK_PATIENCE_MS);
    }
    if (!group->tables)
        open_group(checkpoints, group);
    return true;
}

static bool save_group(const struct checkpoints *checkpoints, struct group *group,
                       struct error *error)
{
    if (group->new_records < MIN_CACHED_RECORDS ||
        !cache_applies(&checkpoints->workspace->scan_config.cache, checkpoints->trace))
        return true;
    group->new_records = 0;
    if (!group->may_save)
        return error_set(error, "%s", group->why_not_saved.message);
    struct cached_tables cached = { group->first, group->count, group->tables, group->count + 1 };
    return cache_save_tables(&checkpoints->workspace->scan_config.cache, checkpoints->trace, cached,
                             error);
}

bool checkpoints_save(struct checkpoints *checkpoints, uint32_t stream, struct error *error)
{
    struct group *group = group_of(checkpoints, stream);
    lock_group(checkpoints, group, NO_PROGRESS_CB);
    bool is_saved = save_group(checkpoints, group, error);
    pthread_mutex_unlock(&group->lock);
    return is_saved;
}

static void close_stream_pass(struct stream_pass *pass)
{
    reader_close(pass->reader);
    free(pass->batch.transfers.items);
    *pass = (struct stream_pass){ .has_ended = pass->has_ended };
}

void checkpoints_free(struct checkpoints *checkpoints)
{
    struct error ignored;
    for (size_t i = 0; i < checkpoints->group_count; i++) {
        struct group *group = &checkpoints->groups[i];
        save_group(checkpoints, group, &ignored);
        for (uint32_t k = 0; group->tables && k < group->count; k++)
            close_stream_pass(&group->passes[k]);
        for (uint32_t k = 0; group->tables && k <= group->count; k++)
            table_free(group->tables[k]);
        free((void *)group->tables);
        free(group->passes);
        map_clear(&group->latest);
        pthread_mutex_destroy(&group->lock);
    }
    free(checkpoints);
}

/* Sets a pass's stack to what it was after a batch, or for none to a thread's first state. */
static void load_stack(struct pass *pass, uint64_t stream, struct batch_id id)
{
    const struct group *group = pass->group;
    struct shadow_stack *stack = &pass->stack;
    struct checkpoint checkpoint =
        id.row != UNKNOWN ? get(group, id)
                          : (struct checkpoint){ .state = shadow_state_at_start(shard_of(
                                                     pass->checkpoints->trace, (uint32_t)stream)) };
    stack->state = checkpoint.state;
    stack->frames.count = pass->frame_rows.count = 0;
    for (uint64_t link = checkpoint.top_frame;
         link > 0 && stack->frames.count < MAX_SHADOW_FRAMES;) {
        struct stored_frame stored = stored_frame_at(frames_of(group), link - 1);
        stored.frame.stream += group->first;
        VECTOR_PUSH(&stack->frames, stored.frame);
        VECTOR_PUSH(&pass->frame_rows, link - 1);
        link = stored.caller;
    }
    for (size_t i = 0, k = stack->frames.count; i + 1 < k--; i++) {
        struct shadow_frame frame = stack->frames.items[i];
        uint64_t row = pass->frame_rows.items[i];
        stack->frames.items[i] = stack->frames.items[k];
        pass->frame_rows.items[i] = pass->frame_rows.items[k];
        stack->frames.items[k] = frame;
        pass->frame_rows.items[k] = row;
    }
    stack->unchanged = stack->frames.count;
}

/* Stores the frames that are new, and returns the link to the innermost. */
static uint64_t store_frames(struct pass *pass)
{
    struct table *frames = frames_of(pass->group);
    pass->frame_rows.count = pass->stack.unchanged;
    uint64_t link = pass->frame_rows.count > 0 ? VECTOR_LAST(&pass->frame_rows) + 1 : 0;
    for (size_t i = pass->stack.unchanged; i < pass->stack.frames.count; i++) {
        struct stored_frame stored = { pass->stack.frames.items[i], link };
        stored.frame.stream -= pass->group->first;
        VECTOR_PUSH(&pass->frame_rows, table_count(frames));
        table_append(frames, &stored);
        link = table_count(frames);
    }
    pass->stack.unchanged = pass->stack.frames.count;
    return link;
}

static uint64_t record_after(const struct table *table, uint64_t rows)
{
    return rows > 0 ? checkpoint_at(table, rows - 1).last_record + 1 : 1;
}

uint64_t checkpoints_restore(struct checkpoints *checkpoints, struct batch_id id,
                             struct shadow_stack *stack)
{
    struct pass pass = { checkpoints, group_of(checkpoints, id.stream), .stack = *stack };
    struct checkpoint checkpoint = get(pass.group, id);
    load_stack(&pass, id.stream, checkpoint.previous);
    free(pass.frame_rows.items);
    *stack = pass.stack;
    if (checkpoint.gap_before != STACK_GAP_NONE)
        shadow_stack_forget(stack, (enum stack_gap)checkpoint.gap_before);
    stack->unchanged = 0;
    return record_after(table_of(pass.group, id.stream), id.row);
}

static bool is_empty(const struct batch *batch)
{
    return batch->tid == NO_ID || batch_instruction_count(batch) + batch->transfers.count == 0;
}

static struct batch_id latest_batch(const struct group *group, int64_t tid)
{
    const struct batch_id *latest = map_find(&group->latest, (uint64_t)tid);
    return latest ? *latest : no_batch;
}

/* Applies a stream's batch, and adds its checkpoint. */
static void apply_batch(struct pass *pass, uint32_t stream, enum stack_gap gap_before)
{
    struct group *group = pass->group;
    struct stream_pass *own = &group->passes[stream - group->first];
    const struct batch *batch = &own->batch;
    struct batch_id id = { stream, table_count(table_of(group, stream)) };
    struct checkpoint checkpoint = { batch->records.last, batch->instructions.last, NO_ID, no_batch,
                                     .next = no_batch };
    own->is_held_back = false;
    group->new_records += batch->records.last + 1 - batch->records.first;
    if (is_empty(batch)) {
        put(group, id, checkpoint);
        return;
    }
    struct batch_id previous = latest_batch(group, batch->tid);
    if (previous.row == UNKNOWN || previous.row != pass->stack_batch.row ||
        previous.stream != pass->stack_batch.stream)
        load_stack(pass, stream, previous);
    if (gap_before != STACK_GAP_NONE)
        shadow_stack_forget(&pass->stack, gap_before);
    shadow_stack_begin_batch(&pass->stack, batch);
    for (size_t i = 0; i < batch->transfers.count; i++)
        shadow_stack_apply(&pass->stack, batch, i, stream);
    checkpoint.tid = batch->tid;
    checkpoint.previous = previous;
    checkpoint.gap_before = gap_before;
    checkpoint.lowest_level = pass->stack.lowest_level;
    checkpoint.state = pass->stack.state;
    checkpoint.top_frame = store_frames(pass);
    put(group, id, checkpoint);
    if (previous.row != UNKNOWN) {
        checkpoint = get(group, previous);
        checkpoint.next = id;
        put(group, previous, checkpoint);
    }
    *(struct batch_id *)map_get_or_add(&group->latest, (uint64_t)batch->tid, NULL) = id;
    pass->stack_batch = id;
}

/* Returns true if a core's batch is the next of its thread. Sets `gap` if it does not follow from
 * the thread's latest. */
static bool is_due(const struct pass *pass, uint32_t stream, const struct batch *batch,
                   enum stack_gap *gap)
{
    const struct snapshot *snapshot = pass->query->snapshot;
    if (!trace_has(pass->checkpoints->trace, CAP_CORE_STREAMS) || is_empty(batch))
        return true;
    struct location location = location_nowhere();
    location.stream = stream;
    location.record = batch->records.first;
    uint64_t row = snapshot_find_location(snapshot, &location);
    struct batch_id latest = latest_batch(pass->group, batch->tid);
    struct index_entry entry =
        row != UNKNOWN ? index_entry_at(snapshot->entries, row) : (struct index_entry){ 0 };
    if (row == UNKNOWN || entry.tid != batch->tid)
        return true;
    uint64_t passed = latest.row != UNKNOWN ? get(pass->group, latest).state.instructions : 0;
    if (entry.start + (batch->instructions.first - 1 - entry.instruction) > passed)
        return false;
    if (latest.row != UNKNOWN && entry.record == batch->records.first &&
        turns_may_skip_work(snapshot, row))
        *gap = STACK_GAP_DAMAGE;
    return true;
}

static enum batch_result read_batch(struct pass *pass, uint32_t stream)
{
    struct group *group = pass->group;
    struct stream_pass *own = &group->passes[stream - group->first];
    const struct table *table = table_of(group, stream);
    if (group->count > 1 && !own->reader)
        own->reader = reader_open(pass->checkpoints->trace, stream, 0);
    struct reader *reader =
        own->reader ? own->reader : readers_get_or_add(pass->query->readers, stream);
    enum batch_result result =
        batch_read(&pass->batch_reader, reader, record_after(table, table_count(table)),
                   pass->query->progress, &own->batch);
    /* A file that could not be read may be readable the next time. */
    if (reader_problem(reader) && group->may_save)
        group->may_save = error_set(&group->why_not_saved, "%s", reader_problem(reader));
    own->is_held_back = result == BATCH_READ;
    own->has_ended = result == BATCH_END;
    if (own->has_ended)
        close_stream_pass(own);
    return result;
}

/* Applies the next batch of some stream, if possible of the one at index `*turn` in the group. */
static enum batch_result advance(struct pass *pass, uint32_t *turn)
{
    struct group *group = pass->group;
    uint32_t held_back = NO_STREAM;
    for (uint32_t tried = 0; tried < group->count; tried++, *turn = (*turn + 1) % group->count) {
        struct stream_pass *own = &group->passes[*turn];
        uint32_t stream = group->first + *turn;
        enum stack_gap gap = STACK_GAP_NONE;
        if (!own->has_ended && !own->is_held_back && read_batch(pass, stream) == BATCH_CANCELLED)
            return BATCH_CANCELLED;
        if (own->has_ended)
            continue;
        if (is_due(pass, stream, &own->batch, &gap)) {
            apply_batch(pass, stream, gap);
            return BATCH_READ;
        }
        held_back = (uint32_t)min_u64(held_back, stream);
        if (*turn >= pass->checkpoints->workspace->reader_bytes / OPEN_READER_BYTES) {
            reader_close(own->reader);
            own->reader = NULL;
        }
    }
    if (held_back == NO_STREAM)
        return BATCH_END;
    /* The streams wait for each other, so the order of some turns is wrong. */
    apply_batch(pass, held_back, STACK_GAP_DAMAGE);
    return BATCH_READ;
}

static bool ends_before(const void *row, const void *key)
{
    const struct checkpoint *checkpoint = row;
    const struct seek_target *target = key;
    return (target->unit == SEEK_RECORD ? checkpoint->last_record : checkpoint->last_instruction) <
           target->ordinal;
}

/* What a pass runs for: the batch that has a target in a stream, or else the one after a batch. */
struct goal {
    uint32_t stream;
    struct seek_target target;
    struct batch_id after;
};

static struct batch_id find_goal(const struct group *group, const struct goal *goal)
{
    if (goal->after.row != UNKNOWN)
        return get(group, goal->after).next;
    const struct table *table = table_of(group, goal->stream);
    uint64_t count = table_count(table);
    struct checkpoint last = count > 0 ? checkpoint_at(table, count - 1) : (struct checkpoint){ 0 };
    if (count == 0 || ends_before(&last, &goal->target))
        return no_batch;
    return (struct batch_id){ goal->stream,
                              table_search(table, 0, count, ends_before, &goal->target) };
}

static bool report_progress(const struct pass *pass, const struct goal *goal)
{
    const struct table *table = table_of(pass->group, goal->stream);
    uint64_t count = table_count(table);
    struct checkpoint last = count > 0 ? checkpoint_at(table, count - 1) : (struct checkpoint){ 0 };
    if (goal->target.ordinal == UNKNOWN)
        return progress_report(
            pass->query->progress,
            pass->group->passes[goal->stream - pass->group->first].batch.file_offset,
            max_u64(pass->checkpoints->trace->streams.items[goal->stream].bytes, 1));
    return progress_report(pass->query->progress,
                           goal->target.unit == SEEK_RECORD ? last.last_record
                                                            : last.last_instruction,
                           max_u64(goal->target.ordinal, 1));
}

static enum batch_result reach(struct checkpoints *checkpoints, const struct stack_query *query,
                               struct goal goal, struct batch_id *id)
{
    struct group *group = group_of(checkpoints, goal.stream);
    if (!lock_group(checkpoints, group, query->progress))
        return BATCH_CANCELLED;
    struct pass pass = { checkpoints, group, query, .batch_reader.probe = NO_PROBE,
                         .stack_batch = no_batch };
    uint32_t turn = goal.stream - group->first;
    enum batch_result result = BATCH_READ;
    while (result == BATCH_READ && (*id = find_goal(group, &goal)).row == UNKNOWN)
        result = report_progress(&pass, &goal) ? advance(&pass, &turn) : BATCH_CANCELLED;
    if (group->count == 1)
        close_stream_pass(group->passes);
    pthread_mutex_unlock(&group->lock);
    batch_reader_clear(&pass.batch_reader);
    free(pass.stack.frames.items);
    free(pass.frame_rows.items);
    return result;
}

enum batch_result checkpoints_find(struct checkpoints *checkpoints, const struct stack_query *query,
                                   uint32_t stream, struct seek_target target, struct batch_id *id)
{
    return reach(checkpoints, query, (struct goal){ stream, target, no_batch }, id);
}

enum batch_result checkpoints_find_next(struct checkpoints *checkpoints,
                                        const struct stack_query *query, struct batch_id *id)
{
    return reach(checkpoints, query, (struct goal){ (uint32_t)id->stream, NO_PROBE, *id }, id);
}

bool checkpoints_complete(struct checkpoints *checkpoints, const struct stack_query *query,
                          uint32_t stream)
{
    struct batch_id none;
    return checkpoints_find(checkpoints, query, stream, NO_PROBE, &none) != BATCH_CANCELLED;
}
