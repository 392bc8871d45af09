#include "event_queue.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_BLOCK_POOL_BYTES = 16 << 20
};

struct block_pool block_pool_of(struct pager *pager)
{
    uint64_t bytes = min_u64(pager_budget(pager) / 4, MAX_BLOCK_POOL_BYTES);
    return (struct block_pool){ .pager = pager,
                                .blocks_left =
                                    bytes / (BATCH_EVENTS * sizeof(struct kernel_event)) };
}

void block_pool_clear(struct block_pool *pool)
{
    for (size_t i = 0; i < pool->spare_blocks.count; i++)
        free(pool->spare_blocks.items[i]);
    free(pool->spare_blocks.items);
}

static struct kernel_event *take_block(struct block_pool *pool)
{
    return pool->spare_blocks.count > 0
               ? pool->spare_blocks.items[--pool->spare_blocks.count]
               : memory_resize(NULL, BATCH_EVENTS, sizeof(struct kernel_event));
}

struct event_queue *event_queue_new(struct block_pool *pool)
{
    struct event_queue *queue = memory_zeroed(1, sizeof *queue);
    queue->pool = pool;
    queue->head = take_block(pool);
    queue->tail = take_block(pool);
    return queue;
}

void event_queue_free(struct event_queue *queue)
{
    for (size_t i = queue->first_batch; i < queue->batches.count; i++) {
        free(queue->batches.items[i].block);
        table_free(queue->batches.items[i].table);
    }
    free(queue->batches.items);
    free(queue->head);
    free(queue->tail);
    free(queue);
}

void event_queue_file_tail(struct event_queue *queue)
{
    struct batch batch = { NULL, NULL };
    if (queue->pool->blocks_left > 0) {
        queue->pool->blocks_left--;
        batch.block = queue->tail;
        queue->tail = take_block(queue->pool);
    } else {
        batch.table = table_new(queue->pool->pager, sizeof *queue->tail);
        table_write(batch.table, 0, BATCH_EVENTS, queue->tail);
    }
    VECTOR_PUSH(&queue->batches, batch);
    queue->tail_count = 0;
}

void event_queue_refill_head(struct event_queue *queue)
{
    queue->head_at = 0;
    if (queue->first_batch == queue->batches.count) {
        memcpy(queue->head, queue->tail, queue->tail_count * sizeof *queue->tail);
        queue->head_count = queue->tail_count;
        queue->tail_count = 0;
        return;
    }
    struct batch *batches = queue->batches.items;
    struct batch batch = batches[queue->first_batch++];
    if (batch.block) {
        queue->pool->blocks_left++;
        VECTOR_PUSH(&queue->pool->spare_blocks, queue->head);
        queue->head = batch.block;
    } else {
        table_read(batch.table, 0, BATCH_EVENTS, queue->head);
        table_free(batch.table);
    }
    queue->head_count = BATCH_EVENTS;
    if (queue->first_batch * 2 >= queue->batches.count) {
        queue->batches.count -= queue->first_batch;
        memmove(batches, batches + queue->first_batch, queue->batches.count * sizeof *batches);
        queue->first_batch = 0;
    }
}
