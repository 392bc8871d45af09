/* A queue of events that may be larger than memory. */
#ifndef WEFT_KERNEL_EVENT_QUEUE_H
#define WEFT_KERNEL_EVENT_QUEUE_H

#include "event.h"
#include "weft/base/memory.h"
#include "weft/base/table.h"

enum {
    BATCH_EVENTS = 128
};

/* The memory that queues share. */
struct block_pool {
    struct pager *pager;
    VECTOR(struct kernel_event *) spare_blocks;
    uint64_t blocks_left; /* that batches may still take */
};

/* BATCH_EVENTS events, in a block while the stock lasts, and else in a table. */
struct batch {
    struct kernel_event *block;
    struct table *table;
};

/* `head`, then the batches from `first_batch` on, then `tail`. */
struct event_queue {
    uint64_t last_time;
    size_t head_at, head_count, tail_count;
    size_t first_batch;
    VECTOR(struct batch) batches;
    struct kernel_event *head, *tail; /* blocks */
    struct block_pool *pool;
};

struct block_pool block_pool_of(struct pager *pager);
void block_pool_clear(struct block_pool *pool);

struct event_queue *event_queue_new(struct block_pool *pool);
void event_queue_free(struct event_queue *queue);

/* For the inline functions. */
void event_queue_file_tail(struct event_queue *queue);
void event_queue_refill_head(struct event_queue *queue);

static inline void event_queue_push(struct event_queue *queue, const struct kernel_event *event,
                                    uint64_t arrival)
{
    queue->last_time = event->time;
    queue->tail[queue->tail_count] = *event;
    queue->tail[queue->tail_count++].arrival = arrival;
    if (queue->tail_count == BATCH_EVENTS)
        event_queue_file_tail(queue);
}

/* NULL if it is empty. */
static inline const struct kernel_event *event_queue_first(struct event_queue *queue)
{
    if (queue->head_at == queue->head_count)
        event_queue_refill_head(queue);
    return queue->head_count > 0 ? &queue->head[queue->head_at] : NULL;
}

/* The event that event_queue_first has shown. */
static inline struct kernel_event event_queue_pop(struct event_queue *queue)
{
    return queue->head[queue->head_at++];
}

#endif
