/* How checkpoints are stored. A *group* is the streams that share threads: all of a replay's core
 * files, or else one stream. checkpoints.c keeps its tables, and checkpoint_pass.c fills them. */
#pragma once

#include <pthread.h>

#include "checkpoints.h"

TABLE_OF(checkpoint)

#define NO_BATCH ((struct batch_id){ 0, UNKNOWN })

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

/* A shadow stack, and the rows of its frames when it was last stored or loaded. */
struct stored_stack {
    struct shadow_stack shadow;
    VECTOR(uint64_t) frame_rows;
};

static inline struct group *group_of(struct checkpoints *checkpoints, uint64_t stream)
{
    return &checkpoints->groups[checkpoints->group_count == 1 ? 0 : stream];
}

static inline struct table *group_table(const struct group *group, uint64_t stream)
{
    return group->tables[stream - group->first];
}

/* Returns the record after the first `rows` batches of a stream. */
static inline uint64_t record_after(const struct table *table, uint64_t rows)
{
    return rows > 0 ? checkpoint_at(table, rows - 1).last_record + 1 : 1;
}

/* Locks a group, which another thread's pass may hold for long, and loads it on first use. Returns
 * false if cancelled. */
bool group_lock(const struct checkpoints *checkpoints, struct group *group,
                struct progress_cb progress);

struct checkpoint group_get(const struct group *group, struct batch_id id);
void group_put(struct group *group, struct batch_id id, struct checkpoint checkpoint);

/* Sets a stack to what it was after a batch, or for NO_BATCH to a thread's first state in a shard.
 */
void group_load_stack(const struct group *group, const struct shard *shard, struct batch_id id,
                      struct stored_stack *stored_stack);

/* Stores a stack's new frames, and returns the link to the innermost. */
uint64_t group_store_frames(struct group *group, struct stored_stack *stack);

void stream_pass_close(struct stream_pass *pass);
