#include "pile.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STOCK_BYTES = 16 << 20
};

struct stock stock_of(struct pager *pager)
{
    uint64_t bytes = lesser(pager_budget(pager) / 4, MOST_STOCK_BYTES);
    return (struct stock){ .pager = pager,
                           .blocks_left = bytes / (BATCH_EVENTS * sizeof(struct kernel_event)) };
}

void stock_clear(struct stock *stock)
{
    for (size_t i = 0; i < stock->spare_blocks.count; i++)
        free(stock->spare_blocks.items[i]);
    free(stock->spare_blocks.items);
}

static struct kernel_event *take_block(struct stock *stock)
{
    return stock->spare_blocks.count > 0
               ? stock->spare_blocks.items[--stock->spare_blocks.count]
               : memory_resize(NULL, BATCH_EVENTS, sizeof(struct kernel_event));
}

struct pile *pile_new(struct stock *stock)
{
    struct pile *pile = memory_zeroed(1, sizeof *pile);
    pile->stock = stock;
    pile->head = take_block(stock);
    pile->tail = take_block(stock);
    return pile;
}

void pile_free(struct pile *pile)
{
    for (size_t i = pile->first_batch; i < pile->batches.count; i++) {
        free(pile->batches.items[i].block);
        table_free(pile->batches.items[i].table);
    }
    free(pile->batches.items);
    free(pile->head);
    free(pile->tail);
    free(pile);
}

void pile_file_tail(struct pile *pile)
{
    struct batch batch = { NULL, NULL };
    if (pile->stock->blocks_left > 0) {
        pile->stock->blocks_left--;
        batch.block = pile->tail;
        pile->tail = take_block(pile->stock);
    } else {
        batch.table = table_new(pile->stock->pager, sizeof *pile->tail);
        table_write(batch.table, 0, BATCH_EVENTS, pile->tail);
    }
    VECTOR_PUSH(&pile->batches, batch);
    pile->tail_count = 0;
}

void pile_refill_head(struct pile *pile)
{
    pile->head_at = 0;
    if (pile->first_batch == pile->batches.count) {
        memcpy(pile->head, pile->tail, pile->tail_count * sizeof *pile->tail);
        pile->head_count = pile->tail_count;
        pile->tail_count = 0;
        return;
    }
    struct batch *batches = pile->batches.items;
    struct batch batch = batches[pile->first_batch++];
    if (batch.block) {
        pile->stock->blocks_left++;
        VECTOR_PUSH(&pile->stock->spare_blocks, pile->head);
        pile->head = batch.block;
    } else {
        table_read(batch.table, 0, BATCH_EVENTS, pile->head);
        table_free(batch.table);
    }
    pile->head_count = BATCH_EVENTS;
    if (pile->first_batch * 2 >= pile->batches.count) {
        pile->batches.count -= pile->first_batch;
        memmove(batches, batches + pile->first_batch, pile->batches.count * sizeof *batches);
        pile->first_batch = 0;
    }
}
