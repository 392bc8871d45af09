/* A queue of events that may be larger than memory. */
#ifndef WEFT_CAPTURE_PILE_H
#define WEFT_CAPTURE_PILE_H

#include "event.h"
#include "weft/memory.h"
#include "weft/table.h"

enum {
    BATCH_EVENTS = 128
};

/* The memory that piles share. */
struct stock {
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
struct pile {
    uint64_t last_time;
    size_t head_at, head_count, tail_count;
    size_t first_batch;
    VECTOR(struct batch) batches;
    struct kernel_event *head, *tail; /* blocks */
    struct stock *stock;
};

struct stock stock_of(struct pager *pager);
void stock_clear(struct stock *stock);

struct pile *pile_new(struct stock *stock);
void pile_free(struct pile *pile);

/* For the inline functions. */
void pile_file_tail(struct pile *pile);
void pile_refill_head(struct pile *pile);

static inline void pile_push(struct pile *pile, const struct kernel_event *event, uint64_t arrival)
{
    pile->last_time = event->time;
    pile->tail[pile->tail_count] = *event;
    pile->tail[pile->tail_count++].arrival = arrival;
    if (pile->tail_count == BATCH_EVENTS)
        pile_file_tail(pile);
}

/* NULL if it is empty. */
static inline const struct kernel_event *pile_first(struct pile *pile)
{
    if (pile->head_at == pile->head_count)
        pile_refill_head(pile);
    return pile->head_count > 0 ? &pile->head[pile->head_at] : NULL;
}

/* The event that pile_first has shown. */
static inline struct kernel_event pile_pop(struct pile *pile)
{
    return pile->head[pile->head_at++];
}

#endif
